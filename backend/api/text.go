package api

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Text is a string of any bytes: a path, an argument or a variable. In JSON a
// byte that is not UTF-8 is the lone surrogate U+DC80 to U+DCFF, as Python's
// surrogateescape has it, so that it comes back as it was.
type Text string

// MarshalJSON implements [json.Marshaler].
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	out := []byte{'"'}
	for s := string(t); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\udc%02x`, s[0])
		case r < ' ' || r == '"' || r == '\\':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return append(out, '"'), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	var out strings.Builder
	decode := func(quoted string) error {
		var piece string
		err := json.Unmarshal([]byte(quoted), &piece)
		out.WriteString(piece)
		return err
	}
	s, open := string(data), ""
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' {
			continue
		}
		switch unit := escapedUnit(s[i:]); {
		case unit >= 0xdc80 && unit <= 0xdcff:
			if err := decode(open + s[:i] + `"`); err != nil {
				return err
			}
			out.WriteByte(byte(unit))
			s, open, i = s[i+6:], `"`, -1
		case unit >= 0xd800 && unit <= 0xdbff && escapedUnit(s[i+6:])&0xfc00 == 0xdc00:
			i += 11
		default:
			i++
		}
	}
	err := decode(open + s)
	*t = Text(out.String())
	return err
}

// escapedUnit returns the value of a \uXXXX at the start of s, or 0.
func escapedUnit(s string) uint64 {
	if len(s) < 6 || s[:2] != `\u` {
		return 0
	}
	unit, _ := strconv.ParseUint(s[2:6], 16, 16)
	return unit
}

// Texts converts strings for a request.
func Texts(list []string) []Text { return convert[Text](list) }

// Strings undoes [Texts].
func Strings(list []Text) []string { return convert[string](list) }

func convert[To, From ~string](list []From) []To {
	out := make([]To, len(list))
	for i, s := range list {
		out[i] = To(s)
	}
	return out
}
