package gitrepo

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Patterns is a list of gitignore patterns. The zero value matches nothing.
// It is safe for concurrent use.
type Patterns struct {
	list []pattern
	// anyCase is set by [ParseInAnyCase].
	anyCase bool
}

type pattern struct {
	globs    []glob
	anchored bool // matches the whole path, not just its last component
	negated  bool
	dirOnly  bool
}

// ParsePatterns reads lines in gitignore syntax. As in git, a malformed
// pattern matches nothing.
func ParsePatterns(lines []string) Patterns { return parsePatterns(lines, false) }

// ParseInAnyCase is [ParsePatterns] for a file system that ignores case, and perhaps Unicode form.
func ParseInAnyCase(lines []string) Patterns {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = foldAccented(line)
	}
	p := parsePatterns(lines, true)
	p.anyCase = true
	return p
}

// foldAccented composes and lowers all but ASCII, whose capitals a pattern may need.
func foldAccented(text string) string {
	if !utf8.ValidString(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return r
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(text))
}

func lowered(path string) string {
	folded := []byte(foldAccented(path))
	for n, b := range folded {
		folded[n] = lower(b)
	}
	return string(folded)
}

// parsePatterns with fold gives patterns for paths in lower case.
func parsePatterns(lines []string, fold bool) Patterns {
	var p Patterns
	for i, line := range lines {
		if i == 0 {
			line = strings.TrimPrefix(line, byteOrderMark)
		}
		line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
		if line = trimSpaces(line); line == "" || line[0] == '#' {
			continue
		}
		var pat pattern
		line, pat.negated = strings.CutPrefix(line, "!")
		line, pat.dirOnly = strings.CutSuffix(line, "/")
		pat.anchored = strings.Contains(line, "/")
		var ok bool
		if pat.globs, ok = parseGlobs(strings.TrimPrefix(line, "/"), fold); ok {
			p.list = append(p.list, pat)
		}
	}
	return p
}

// trimSpaces drops trailing spaces, but for one that a backslash escapes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	return line[:min(len(line), len(trimmed)+backslashes%2)]
}

// Match reports whether the last pattern that matches path is a positive one.
// It judges path itself, and not the folders above it.
func (p Patterns) Match(path string, isDir bool) bool {
	if p.anyCase {
		path = lowered(path)
	}
	matched, _ := p.Decide(path, isDir)
	return matched
}

// Decide is for patterns that others may overrule: it also tells whether any had a say.
func (p Patterns) Decide(path string, isDir bool) (matched, decided bool) {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(p.list) - 1; i >= 0 && name != ""; i-- {
		pat := &p.list[i]
		if pat.dirOnly && !isDir {
			continue
		}
		if pat.anchored && matchPath(pat.globs, path) || !pat.anchored && pat.globs[0].match(name) {
			return !pat.negated, true
		}
	}
	return false, false
}

// MayMatchBeneath is false if Match is false for every path beneath dir, so
// that a walk need not enter it. The root is "".
func (p Patterns) MayMatchBeneath(dir string) bool {
	if p.anyCase {
		dir = lowered(dir)
	}
	return slices.ContainsFunc(p.list, func(pat pattern) bool {
		return !pat.negated && (!pat.anchored || reachesBeneath(pat.globs, dir))
	})
}

func reachesBeneath(globs []glob, dir string) bool {
	for _, g := range globs {
		if g.deep || dir == "" {
			return true
		}
		var name string
		if name, dir, _ = strings.Cut(dir, "/"); !g.match(name) {
			return false
		}
	}
	return false
}
