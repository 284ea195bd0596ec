package launch

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestOnlyWebLinksAreOpened(t *testing.T) {
	for link, want := range map[string]string{
		"https://example.com/a?b=c&d#e":                "https://example.com/a?b=c&d#e",
		"HTTP://127.0.0.1:7717/#signin=x&next=%2Fa%3F": "http://127.0.0.1:7717/#signin=x&next=%2Fa%3F",
		`https://example.com/a b?c=" --flag`:           "https://example.com/a%20b?c=%22%20--flag",
	} {
		if got, err := webLink(link); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", link, got, err, want)
		}
	}
	for _, link := range []string{
		"", "example.com", "//example.com", "/etc/passwd", "--help", "file:///etc/passwd", "javascript:alert(1)",
		"data:text/html,hi", "wails://wails/", "ssh://example.com", "http:example.com", "http://", "http://:80",
		" https://example.com", "https://example.com/\n", "https://example.com/" + strings.Repeat("a", 16<<10),
	} {
		if got, err := webLink(link); !api.IsCode(err, api.CodeInvalidRequest) {
			t.Errorf("%.50q: got %.50q, %v", link, got, err)
		}
	}
}
