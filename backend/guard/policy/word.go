package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// word is an argument. If only the running shell can tell its value, text is how it was written.
type word struct {
	text  string
	known bool
	// glob marks one that is unknown only for being a pattern.
	glob bool
	// implied marks the push of git-push.
	implied bool
}

func literal(text string) word { return word{text: text, known: true} }

func allKnown(words []word) bool {
	return !slices.ContainsFunc(words, func(w word) bool { return !w.known })
}

var (
	globPattern  = regexp.MustCompile(`[*?]|\[.+\]`)
	bracePattern = regexp.MustCompile(`\{.*(,|\.\.).*\}`)
	plainPattern = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)
)

// wordOf takes the quotes off a word of source.
func wordOf(w *syntax.Word, source string) word {
	// bare is what the shell may expand, with _ for all that is quoted.
	var text, bare strings.Builder
	known := true
	unknown := func(part syntax.Node) {
		known = false
		text.WriteString(written(part, source))
	}
	for _, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unescape(&text, &bare, part.Value, "")
			continue
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				unknown(part)
			} else {
				text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					unescape(&text, new(strings.Builder), lit.Value, "$`\"\\")
				} else {
					unknown(inner)
				}
			}
		default:
			unknown(part)
		}
		bare.WriteByte('_')
	}
	known = known && !strings.HasPrefix(bare.String(), "~") && !bracePattern.MatchString(bare.String())
	glob := known && globPattern.MatchString(bare.String())
	return word{text: text.String(), known: known && !glob, glob: glob}
}

// unescape drops each backslash that comes before one of only, or before anything if that is "".
func unescape(text, bare *strings.Builder, s, only string) {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (only == "" || strings.IndexByte(only, s[i+1]) >= 0) {
			i++
			bare.WriteByte('_')
		} else {
			bare.WriteByte(s[i])
		}
		text.WriteByte(s[i])
	}
}

func written(n syntax.Node, source string) string {
	from, to := n.Pos().Offset(), n.End().Offset()
	if from > to || to > uint(len(source)) {
		return "…"
	}
	return source[from:to]
}

// Quote writes a command as one line for a shell.
func Quote(argv []string) string { return quote(literals(argv)) }

func literals(argv []string) []word {
	words := make([]word, len(argv))
	for i, arg := range argv {
		words[i] = literal(arg)
	}
	return words
}

func quote(argv []word) string {
	quoted := make([]string, len(argv))
	for i, w := range argv {
		switch {
		case !utf8.ValidString(w.text) || strings.ContainsFunc(w.text, unicode.IsControl):
			escaped := strconv.Quote(w.text)
			quoted[i] = "$'" + strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\'`) + "'"
		case !w.known || plainPattern.MatchString(w.text):
			quoted[i] = w.text
		default:
			quoted[i] = "'" + strings.ReplaceAll(w.text, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
