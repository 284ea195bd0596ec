package policy

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScript bounds all the scripts of a command together. Linux takes 128 KiB in one argument.
	maxScript = 512 << 10
	maxDepth  = 100
	maxParts  = 10000
	// maxFrames is far more stack than the parser takes for maxDepth.
	maxFrames = 5000
)

var errTooDeep = errors.New("the script is nested too deeply")

// exceed holds up a command that is not read to its end.
func (j *judgement) exceed(argv []word, why string) {
	j.note(max(Ask, j.rules.fallback), RuleLimit, why+", so it cannot be judged", argv)
}

// enter reports whether one more level may be judged. If so, leave must follow.
func (j *judgement) enter(argv []word) bool {
	switch {
	case j.depth >= maxDepth:
		j.exceed(argv, errTooDeep.Error())
	case j.parts >= maxParts:
		j.exceed(argv, fmt.Sprintf("the script has more than %d commands", maxParts))
	default:
		j.depth++
		return true
	}
	return false
}

func (j *judgement) leave() { j.depth-- }

// parse returns nil for a script that it cannot read.
func (j *judgement) parse(shell, source string, argv []word) *syntax.File {
	if j.parsed += len(source); j.parsed > maxScript {
		j.exceed(argv, fmt.Sprintf("the script is longer than %d KiB", maxScript>>10))
		return nil
	}
	dialects := []syntax.LangVariant{syntax.LangPOSIX, syntax.LangBash}
	switch shell {
	case "bash":
		dialects = dialects[1:]
	case "zsh":
		dialects[0] = syntax.LangZsh
	case "ksh", "mksh":
		dialects[0] = syntax.LangMirBSDKorn
	}
	for _, dialect := range dialects {
		file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(shallow{strings.NewReader(source)}, "")
		if err == nil {
			return file
		}
		if errors.Is(err, errTooDeep) {
			j.exceed(argv, err.Error())
			break
		}
		// The shell may read it otherwise than the next dialect does.
		j.unvetted = true
	}
	return nil
}

// shallow stops the parser, which has no limit of its own, before its recursion fills the stack.
type shallow struct{ io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.Reader.Read(p)
}
