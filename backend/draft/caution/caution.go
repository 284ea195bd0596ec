// Package caution points out the changes that deserve a closer look: files that
// a program on the host will act on, and links that lead where they should not.
//
// It is a guard rail and no wall: any source file runs once someone builds it.
package caution

import (
	"path"
	"strings"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// The codes of a flag.
const (
	RunsOnHost = "runs_on_host"
	LinkLeaves = "link_leaves"
)

// Change is one path of a draft. Before or After may have no Kind.
type Change struct {
	Path          string
	Before, After tree.Entry
	// Read returns a side's content. It is called only for small files of a few
	// names, and one that cannot be read is flagged.
	Read func(after bool) ([]byte, error)
	// Link returns the target of the link at a path, once the change is applied.
	Link func(path string) (target string, ok bool)
}

// Of returns the flags of a change. Deletions and folders have none.
func Of(c Change) (flags []api.Flag) {
	if c.After.Kind != tree.File && c.After.Kind != tree.Link {
		return nil
	}
	if why := c.runs(); why != "" {
		flags = append(flags, api.Flag{Code: RunsOnHost, Message: why})
	}
	if c.After.Kind == tree.Link {
		if why := c.leaves(); why != "" {
			flags = append(flags, api.Flag{Code: LinkLeaves, Message: why})
		}
	}
	return flags
}

func (c Change) runs() string {
	names := strings.Split(c.Path, "/")
	for i, name := range names {
		names[i] = fold(name)
	}
	link := c.After.Kind == tree.Link
	for _, r := range rules {
		for _, p := range r.patterns {
			if p.matches(names, link) && (r.when == nil || link || r.when(c)) {
				return r.why
			}
		}
	}
	return ""
}

// fold spells a name as the most lenient host reads it: in any case, without
// invisible characters, and without the dots and spaces that Windows drops.
func fold(name string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name), ". ")
}

// pattern matches the last names of a path, at any depth.
type pattern struct {
	names []string
	// beneath makes it a folder, and matches all that this holds.
	beneath bool
}

// patterns parses a list in which a slash at the end marks a folder.
func patterns(list string) (parsed []pattern) {
	for text := range strings.FieldsSeq(list) {
		text, beneath := strings.CutSuffix(text, "/")
		parsed = append(parsed, pattern{strings.Split(text, "/"), beneath})
	}
	return parsed
}

func (p pattern) matches(names []string, link bool) bool {
	// A link in the place of one of the pattern's folders decides what that holds.
	for n := 1; link && n <= len(p.names); n++ {
		if endsWith(names, p.names[:n]) {
			return true
		}
	}
	if !p.beneath {
		return endsWith(names, p.names)
	}
	for n := len(p.names); n < len(names); n++ {
		if endsWith(names[:n], p.names) {
			return true
		}
	}
	return false
}

func endsWith(names, globs []string) bool {
	if len(names) < len(globs) {
		return false
	}
	for i, name := range names[len(names)-len(globs):] {
		if name == globs[i] {
			continue
		}
		if !strings.Contains(globs[i], "*") {
			return false
		}
		if ok, _ := path.Match(globs[i], name); !ok {
			return false
		}
	}
	return true
}
