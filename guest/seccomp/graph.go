//go:build linux

package seccomp

import (
	"math"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. Both architectures are little-endian.
const (
	numberWord = 0
	archWord   = 4
	argsWord   = 16
)

// A word is 32 bits of seccomp_data, under a mask.
type word struct{ offset, mask uint32 }

func wordAt(offset uint32) word { return word{offset, math.MaxUint32} }

// low is all that the kernel reads of an int argument, so all that a filter may compare.
func low(arg uint32) word  { return wordAt(argsWord + 8*arg) }
func high(arg uint32) word { return wordAt(argsWord + 8*arg + 4) }

func (w word) masked(mask uint32) word { return word{w.offset, mask} }

// A node is a comparison of a word with k or, when yes is nil, the action k.
type node struct {
	word    word
	jump    uint16
	k       uint32
	yes, no *node
}

// A graph makes nodes. Equal nodes are one node, so that they are assembled once.
type graph map[node]*node

func (g graph) intern(n node) *node {
	if g[n] == nil {
		g[n] = &n
	}
	return g[n]
}

func (g graph) allow() *node  { return g.intern(node{k: unix.SECCOMP_RET_ALLOW}) }
func (g graph) notify() *node { return g.intern(node{k: unix.SECCOMP_RET_USER_NOTIF}) }

func (g graph) fail(errno unix.Errno) *node {
	return g.intern(node{k: unix.SECCOMP_RET_ERRNO | uint32(errno)})
}

func (g graph) compare(w word, jump uint16, k uint32, yes, no *node) *node {
	if yes == no {
		return yes
	}
	return g.intern(node{w, jump, k, yes, no})
}

func (g graph) equal(w word, k uint32, yes, no *node) *node {
	return g.compare(w, unix.BPF_JEQ, k, yes, no)
}

func (g graph) anyBit(w word, bits uint32, yes, no *node) *node {
	return g.compare(w, unix.BPF_JSET, bits, yes, no)
}

func (g graph) oneOf(w word, values []uint32, yes, no *node) *node {
	for _, k := range values {
		no = g.equal(w, k, yes, no)
	}
	return no
}

// A span is a range of call numbers with one outcome, but for a few exceptions. A lone number
// costs one comparison as an exception, and two as a range of its own.
type span struct {
	first      int
	outcome    *node
	exceptions []int
}

// maxExceptions bounds the linear part of a search.
const maxExceptions = 6

// dispatch searches outcomes by call number. The last one also holds for all higher numbers.
func (g graph) dispatch(outcomes []*node) *node {
	spans := []span{{outcome: outcomes[0]}}
	for number, outcome := range outcomes {
		last := &spans[len(spans)-1]
		lone := number+1 < len(outcomes) && outcomes[number+1] != outcome
		switch {
		case outcome == last.outcome:
		case lone && len(last.exceptions) < maxExceptions:
			last.exceptions = append(last.exceptions, number)
		default:
			spans = append(spans, span{first: number, outcome: outcome})
		}
	}
	return g.search(spans, outcomes)
}

func (g graph) search(spans []span, outcomes []*node) *node {
	if half := len(spans) / 2; half > 0 {
		above, below := g.search(spans[half:], outcomes), g.search(spans[:half], outcomes)
		return g.compare(wordAt(numberWord), unix.BPF_JGE, uint32(spans[half].first), above, below)
	}
	next := spans[0].outcome
	for _, number := range spans[0].exceptions {
		next = g.equal(wordAt(numberWord), uint32(number), outcomes[number], next)
	}
	return next
}
