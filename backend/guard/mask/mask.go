// Package mask hides keys of known formats in text. It knows them by their
// shape, so a secret of no particular shape passes.
package mask

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode"
)

// Mark stands in the place of a key.
const Mark = "[masked]"

// Span is the bytes of a key, from Start up to End.
type Span struct{ Start, End int }

// Find returns the keys in text, in order and without overlaps.
func Find(text string) []Span { return merged(find(text, suspects(text), true)) }

// find leaves out, unless it is eager, a guess that reads like a name or a number.
func find(text string, suspects []suspect, eager bool) (found []Span) {
	for _, s := range suspects {
		for _, at := range s.pattern().FindAllStringSubmatchIndex(text[s.Start:s.End], -1) {
			key := Span{s.Start + at[2], s.Start + at[3]}
			if key.Start < key.End && (eager || !s.guess || mixed(text[key.Start:key.End])) {
				found = append(found, key)
			}
		}
	}
	return found
}

func mixed(word string) bool {
	return strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
}

func merged(found []Span) []Span {
	slices.SortFunc(found, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var spans []Span
	for _, span := range found {
		if last := len(spans) - 1; last >= 0 && span.Start <= spans[last].End {
			spans[last].End = max(spans[last].End, span.End)
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

// Text replaces each key with [Mark], and leaves every other byte as it is.
func Text(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range Find(text) {
		out.WriteString(text[done:span.Start])
		out.WriteString(Mark)
		done = span.End
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// Args is [Text] for a command's arguments, where one may name what the next is.
func Args(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	// No argument holds a NUL, and no key does.
	return strings.Split(Text(strings.Join(args, "\x00")), "\x00")
}

// Attr is a [slog.HandlerOptions.ReplaceAttr] that masks messages and values.
func Attr(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		text := fmt.Sprint(attr.Value.Any())
		if raw, ok := attr.Value.Any().([]byte); ok {
			text = string(raw)
		}
		if masked := Text(text); masked != text {
			attr.Value = slog.StringValue(masked)
		}
	}
	return attr
}
