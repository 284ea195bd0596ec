package cli

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// misleads reports whether a character can drive a terminal or reorder a line.
func misleads(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// rewrite replaces each misleading character, and each byte that is not UTF-8.
func rewrite(s string, replace func(char string) string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if misleads(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(s[done:i])
			out.WriteString(replace(s[i : i+size]))
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// letterEscape returns C's short escape for a character, or "".
func letterEscape(char string) string {
	if i := strings.Index("\a\b\t\n\v\f\r", char); i >= 0 {
		return `\` + "abtnvfr"[i:i+1]
	}
	return ""
}

// visible makes text from a sandbox or a file name safe to print on one line.
func visible(s string) string { return rewrite(s, escapeChar) }

func escapeChar(char string) string {
	if short := letterEscape(char); short != "" {
		return short
	}
	if len(char) == 1 {
		return fmt.Sprintf(`\x%02x`, char[0])
	}
	r, _ := utf8.DecodeRuneInString(char)
	return fmt.Sprintf(`\u%04x`, r)
}

// quotePath writes a path as git does with core.quotePath off, so that a
// script can get its exact bytes back.
func quotePath(path string) string {
	quoted := strings.ReplaceAll(strings.ReplaceAll(path, `\`, `\\`), `"`, `\"`)
	quoted = rewrite(quoted, func(char string) string {
		escape := letterEscape(char)
		if escape == "" {
			for _, b := range []byte(char) {
				escape += fmt.Sprintf(`\%03o`, b)
			}
		}
		return escape
	})
	if quoted == path {
		return path
	}
	return `"` + quoted + `"`
}

// commandLine shows an argv with the bounds of its words.
func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if words[i] = word; word == "" || strings.ContainsAny(word, " \t\n'\"\\$`;&|<>()*?") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
