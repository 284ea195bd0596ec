package stubs

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

const maxDoc = 4096

// quote writes a string in printable ASCII. The languages differ only in how they write a character beyond 16 bits.
func quote(text string, wide func(rune) string) string {
	var out strings.Builder
	var last rune
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r > 0xffff:
			out.WriteString(wide(r))
		// Node finds "//# sourceMappingURL" even within a string.
		case r < ' ' || r > '~' || (r == '#' || r == '@') && (last == '/' || last == '*'):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		last = r
	}
	return `"` + out.String() + `"`
}

func jsString(text string) string {
	return quote(text, func(r rune) string {
		high, low := utf16.EncodeRune(r)
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	})
}

func pythonString(text string) string {
	return quote(text, func(r rune) string { return fmt.Sprintf(`\U%08x`, r) })
}

// readable cuts a description short, and leaves it only characters that show, spaces and line feeds.
func readable(text string) string {
	if len(text) > maxDoc {
		text = strings.ToValidUTF8(text[:maxDoc], "") + "..."
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || unicode.IsPrint(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, text))
}

// jsComment writes readable text as JSDoc that has no tag or directive.
func jsComment(text, indent string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "*/", `*\/`), "@", `\@`)
	switch {
	case text == "":
		return ""
	case !strings.Contains(text, "\n"):
		return indent + "/** " + text + " */\n"
	}
	return indent + "/**\n" + prefixed(text, indent+" * ") + indent + " */\n"
}

// docstring writes readable text as the first statement of a body. It holds nothing that doctest would run.
func docstring(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"""`, `\"\"\"`)
	for range 2 {
		text = strings.ReplaceAll(text, ">>>", "> > >")
	}
	if !strings.Contains(text, "\n") && !strings.HasSuffix(text, `"`) {
		return `    """` + text + `"""` + "\n"
	}
	return prefixed(`"""`+text+"\n"+`"""`, "    ")
}

func prefixed(text, prefix string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString(strings.TrimRight(prefix+line, " ") + "\n")
	}
	return out.String()
}
