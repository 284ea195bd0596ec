package mask

import (
	"regexp/syntax"
	"unicode/utf8"
)

// Package regexp cannot tell whether more text could complete a match, so this
// runs a pattern's program and looks at what is still under way at the end.

func mustCompile(pattern string) *syntax.Prog {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		panic(err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		panic(err)
	}
	return program
}

// attempt is a match under way, which began at from. Key is -1 until the key begins.
type attempt struct {
	step      uint32
	from, key int
}

// attempts are those at one place in the text, with the earliest for each step.
type attempts struct {
	program *syntax.Prog
	list    []attempt
	// taken holds, by step, one more than the last place at which it was reached.
	taken []int
}

// add follows a up to the steps that take a character.
func (all *attempts) add(a attempt, at int, around syntax.EmptyOp) {
	if all.taken[a.step] == at+1 {
		return
	}
	all.taken[a.step] = at + 1
	inst := &all.program.Inst[a.step]
	next := attempt{inst.Out, a.from, a.key}
	switch inst.Op {
	case syntax.InstMatch, syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		all.add(next, at, around)
		all.add(attempt{inst.Arg, a.from, a.key}, at, around)
	case syntax.InstEmptyWidth:
		if syntax.EmptyOp(inst.Arg)&^around == 0 {
			all.add(next, at, around)
		}
	case syntax.InstCapture, syntax.InstNop:
		if inst.Op == syntax.InstCapture && inst.Arg == 2 {
			next.key = at
		}
		all.add(next, at, around)
	default:
		all.list = append(all.list, a)
	}
}

// unfinished returns where the first match that more text could complete or
// lengthen begins, and where its key does. Either is len(text) if there is
// none. A match counts only once it has its clue, or each "s" would be one.
func (f *format) unfinished(text string) (from, key int) {
	all := attempts{program: f.program(), taken: make([]int, len(f.program().Inst))}
	var moved []attempt
	for at, last := 0, rune(-1); ; {
		char, size := utf8.DecodeRuneInString(text[at:])
		if size == 0 {
			char = -1
		}
		around := syntax.EmptyOpContext(last, char)
		all.list = all.list[:0]
		for _, a := range moved {
			all.add(a, at, around)
		}
		all.add(attempt{uint32(all.program.Start), at, -1}, at, around)
		if size == 0 {
			break
		}
		moved = moved[:0]
		for _, a := range all.list {
			if inst := &all.program.Inst[a.step]; inst.MatchRune(char) {
				moved = append(moved, attempt{inst.Out, a.from, a.key})
			}
		}
		at, last = at+size, char
	}
	from, key = len(text), len(text)
	for _, a := range all.list {
		if a.key >= 0 && a.key < key && f.hasClue(text[a.from:]) {
			from, key = min(from, a.from), a.key
		}
	}
	return from, key
}
