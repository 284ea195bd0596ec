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
func Text(text string) string { return marked(text, Find(text)) }

// Likely is [Text] for a file that must go on working. It spares words such as
// your-key-here, and in source code all that is only guessed from a name.
func Likely(text string, code bool) string {
	list := slices.DeleteFunc(suspects(text), func(s suspect) bool { return code && s.guess })
	keys := slices.DeleteFunc(find(text, list, false), func(key Span) bool { return !mixed(text[key.Start:key.End]) })
	return marked(text, merged(keys))
}

func marked(text string, keys []Span) string {
	if len(keys) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, key := range keys {
		out.WriteString(text[done:key.Start])
		out.WriteString(Mark)
		done = key.End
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
