package patch

import "bytes"

// endings is the set of line endings that a text uses.
type endings int

const (
	lf endings = 1 << iota
	crlf
)

func endingsOf(text []byte) (e endings) {
	returns := bytes.Count(text, []byte("\r\n"))
	if returns > 0 {
		e |= crlf
	}
	if bytes.Count(text, []byte("\n")) > returns {
		e |= lf
	}
	return e
}

func toLF(text []byte) []byte   { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
func toCRLF(text []byte) []byte { return bytes.ReplaceAll(toLF(text), []byte("\n"), []byte("\r\n")) }

// onlyConverted reports whether side is base with all its lines ending one way.
func onlyConverted(base, side []byte) bool {
	return endingsOf(side) != lf|crlf && bytes.Equal(toLF(base), toLF(side))
}

// matchEndings returns base and draft with the project's line endings, where
// theirs come from a conversion or a checkout and are no part of an edit.
func matchEndings(base, project, draft []byte) (newBase, newDraft []byte) {
	switch wanted := endingsOf(project); {
	case onlyConverted(base, draft):
		return base, base
	case wanted == crlf:
		return toCRLF(base), toCRLF(draft)
	case wanted == lf && (endingsOf(base) == crlf || endingsOf(base) != lf && onlyConverted(base, project)):
		return toLF(base), toLF(draft)
	}
	return base, draft
}
