package phrase

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	for _, test := range [][2]string{
		{Count(1, "path"), "1 path"},
		{Count(0, "path"), "0 paths"},
		{SomeOf([]string{".env"}), `".env"`},
		{SomeOf(strings.Fields("a b c d e")), `"a", "b", "c", "d", "e"`},
		{SomeOf(strings.Fields("a b c d e f g")), `"a", "b", "c", "d", "e" and 2 more`},
		{FirstOf([]string{"a"}, 3), `"a" and 2 more`},
		{All([]string{"a\x1b\n", strings.Repeat("b", 1000)}), `"a\x1b\n", "` + strings.Repeat("b", 300) + `"`},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}
