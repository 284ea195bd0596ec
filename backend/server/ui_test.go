package server

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestUIFilesHaveTheirHeaders(t *testing.T) {
	files := fstest.MapFS{"index.html": {}, "icon.svg": {}, "assets/a-1.js": {}, "assets/a-1.css": {}, "assets/odd.bin": {}}
	get := func(path string) (http.Header, error) {
		answer := httptest.NewRecorder()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost:7717"+path, nil)
		return answer.Header(), serveUI(echo.New().NewContext(request, answer), files)
	}
	for path, kind := range map[string]string{
		"/": "text/html", "/icon.svg": "image/svg+xml", "/assets/a-1.js": "text/javascript", "/assets/a-1.css": "text/css", "/assets/odd.bin": octetStream,
	} {
		header, err := get(path)
		if err != nil || strings.Contains(header.Get("Cache-Control"), "immutable") != strings.HasPrefix(path, assetsPrefix) {
			t.Errorf("%s: %v, %v", path, header, err)
		}
		for name, want := range map[string]string{
			"Content-Type": kind, "Content-Security-Policy": "connect-src 'self' ws://localhost:7717;", "Referrer-Policy": "no-referrer",
			"X-Frame-Options": "DENY", "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			if !strings.Contains(header.Get(name), want) {
				t.Errorf("%s has %s: %s", path, name, header.Get(name))
			}
		}
	}
	if _, err := get(assetsPrefix); !api.IsCode(err, api.CodeNotFound) {
		t.Errorf("a folder: %v", err)
	}
	clear(files)
	_, err := get("/")
	if problem, ok := errors.AsType[*api.Error](err); !ok || !strings.Contains(problem.Hint, "make build") {
		t.Errorf("without a build: %v", err)
	}
}
