//go:build linux

package seccomp

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// instructionSize is the size of struct sock_filter.
const instructionSize = 8

// An assembler lays a graph out from the end, so that every jump's target is already placed.
// It uses only instructions that the kernel can evaluate when loading, which lets the kernel skip
// the filter altogether for calls that are always allowed.
type assembler struct {
	reversed []unix.SockFilter
	placed   map[entry]int
}

// An entry is a way into a node: with its word already in the accumulator, or not.
type entry struct {
	node   *node
	loaded bool
}

func assemble(root *node) ([]byte, error) {
	a := assembler{placed: map[entry]int{}}
	a.place(entry{node: root})
	if len(a.reversed) > unix.BPF_MAXINSNS {
		return nil, fmt.Errorf("the filter needs %d instructions and the kernel takes %d; use fewer args conditions",
			len(a.reversed), unix.BPF_MAXINSNS)
	}
	program := make([]byte, 0, len(a.reversed)*instructionSize)
	for _, in := range slices.Backward(a.reversed) {
		program = appendInstruction(program, in)
	}
	return program, nil
}

func appendInstruction(program []byte, in unix.SockFilter) []byte {
	program = binary.LittleEndian.AppendUint16(program, in.Code)
	return binary.LittleEndian.AppendUint32(append(program, in.Jt, in.Jf), in.K)
}

func (a *assembler) place(e entry) {
	if _, done := a.placed[e]; done {
		return
	}
	n := e.node
	if n.yes == nil {
		a.emit(e, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: n.k})
		return
	}
	yes := entry{n.yes, n.yes.word == n.word}
	no := entry{n.no, n.no.word == n.word}
	a.place(yes)
	a.place(no)
	a.bringNear(yes)
	a.bringNear(no)
	a.emit(e, unix.SockFilter{Code: unix.BPF_JMP | n.jump, Jt: uint8(a.distance(yes)), Jf: uint8(a.distance(no)), K: n.k})
	if e.loaded {
		return
	}
	if n.word.mask != math.MaxUint32 {
		a.emit(e, unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: n.word.mask})
	}
	a.emit(e, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: n.word.offset})
}

// bringNear adds a long jump to e if a comparison's 8-bit offset might not reach it, leaving room
// for the long jump that the other branch may need.
func (a *assembler) bringNear(e entry) {
	if d := a.distance(e); d >= math.MaxUint8 {
		a.emit(e, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(d)})
	}
}

// distance is how many instructions the next one emitted must skip to reach e.
func (a *assembler) distance(e entry) int { return len(a.reversed) - a.placed[e] }

// emit puts an instruction in front of the program and makes it the start of e.
func (a *assembler) emit(e entry, in unix.SockFilter) {
	a.reversed = append(a.reversed, in)
	a.placed[e] = len(a.reversed)
}
