// Package textedit replaces text in a file, and keeps the file's line ends.
package textedit

import (
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// MaxFile is the size of the largest file to edit.
const MaxFile = 8 << 20

// Edit replaces text, whose line ends need not be the file's.
type Edit struct {
	Old, New string
	// All replaces each match. Otherwise there must be exactly one.
	All bool
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Apply leaves every byte outside the matches as it is, and ends new lines as the first match's line ends.
func (e Edit) Apply(file string) (edited []byte, replaced int, _ error) {
	text, old, fresh := withLF(file), withLF(e.Old), withLF(e.New)
	first := strings.Index(text, old)
	switch {
	case old == "" || old == fresh:
		return nil, 0, api.Errorf(api.CodeInvalidRequest, "the old text is empty, or the same as the new").Hintf("Give the text to replace, or write the whole file.")
	case strings.Contains(file, "\x00"):
		return nil, 0, api.Errorf(api.CodeInvalidRequest, "the file is binary or UTF-16").Hintf("Write the whole file, or use a command in the sandbox.")
	case first < 0:
		return nil, 0, api.Errorf(api.CodeNotFound, "the file does not hold the old text").Hintf("Read the file again, and copy the text exactly, with its tabs and spaces.")
	case !e.All && strings.Contains(text[first+1:], old):
		return nil, 0, api.Errorf(api.CodeConflict, "the file holds the old text more than once, first at line %d", 1+strings.Count(text[:first], "\n")).
			Hintf("Add lines around it until it is unique, or replace all.")
	}
	// take returns the next bytes of the file that count as n of text.
	rest := file
	take := func(n int) (taken string) {
		i := 0
		for ; n > 0; n, i = n-1, i+1 {
			if strings.HasPrefix(rest[i:], "\r\n") {
				i++
			}
		}
		taken, rest = rest[:i], rest[i:]
		return taken
	}
	for at := first; at >= 0; at, replaced = strings.Index(text, old), replaced+1 {
		edited = append(edited, take(at)...)
		if replaced == 0 && endsInCRLF(file, len(file)-len(rest)) {
			fresh = strings.ReplaceAll(fresh, "\n", "\r\n")
		}
		take(len(old))
		if edited, text = append(edited, fresh...), text[at+len(old):]; len(edited) > 2*MaxFile {
			return nil, 0, api.Errorf(api.CodeTooLarge, "the edit would make the file over %d MiB", 2*MaxFile>>20).Hintf("Use a command in the sandbox.")
		}
	}
	return append(edited, rest...), replaced, nil
}

// endsInCRLF judges the line at an offset, or the one before if that has no end.
func endsInCRLF(file string, offset int) bool {
	end := strings.LastIndexByte(file, '\n')
	if next := strings.IndexByte(file[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	return end > 0 && file[end-1] == '\r'
}
