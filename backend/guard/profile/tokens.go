package profile

import (
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The YAML parser recurses, and keeps the whole path of keys for every value,
// so these are checked before it runs.
const (
	maxNesting   = 16
	maxTokens    = 30000
	maxKeyLength = 256
)

// tokenize returns the tokens of the one document in text, or nil if there is
// none or r has been told why not.
func tokenize(text string, r *report) token.Tokens {
	var (
		body      token.Tokens
		depth     nesting
		ended     bool
		directive int // The line of a %YAML directive.
	)
	for _, t := range lexer.Tokenize(text) {
		line := t.Position.Line
		switch {
		case t.Type == token.CommentType || line == directive:
			continue
		case t.Type == token.DirectiveType && len(body) == 0:
			directive = line
			continue
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			ended = len(body) > 0
			continue
		case ended:
			r.addf(line, "a second YAML document starts here; keep one profile in a file")
		case len(body) == maxTokens:
			r.addf(line, "the file has more than %d YAML tokens; shorten its lists", maxTokens)
		case t.Type == token.MappingValueType && len(body) > 0 && len(body[len(body)-1].Value) > maxKeyLength:
			r.addf(line, "a key is longer than %d bytes; shorten it", maxKeyLength)
		case depth.after(t) > maxNesting:
			r.addf(line, "values are nested more than %d deep; a profile needs only three levels", maxNesting)
		default:
			body = append(body, t)
			continue
		}
		return nil
	}
	return body
}

// nesting follows how deep a stream of tokens is, by brackets and by columns.
type nesting struct {
	brackets int
	columns  []int
}

func (n *nesting) after(t *token.Token) int {
	switch {
	case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
		n.brackets++
	case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
		n.brackets = max(0, n.brackets-1)
	case t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType,
		n.brackets == 0 && t.NextType() == token.MappingValueType:
		for len(n.columns) > 0 && n.columns[len(n.columns)-1] >= t.Position.Column {
			n.columns = n.columns[:len(n.columns)-1]
		}
		n.columns = append(n.columns, t.Position.Column)
	}
	return n.brackets + len(n.columns)
}
