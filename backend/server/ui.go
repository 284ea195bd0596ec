package server

import (
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/frontend"
)

const assetsPrefix = "/assets/"

// mediaTypes are fixed, since those in Windows' registry can be wrong.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml", ".png": "image/png", ".woff2": "font/woff2",
}

// isUI reports whether a request is for one of the UI's files, which hold no secret.
func isUI(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) &&
		(r.URL.Path == "/" || r.URL.Path == "/icon.svg" || strings.HasPrefix(r.URL.Path, assetsPrefix))
}

// serveUI needs a request whose Host has been checked.
func serveUI(c echo.Context, files fs.FS) error {
	r := c.Request()
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	data, err := fs.ReadFile(files, name)
	if err != nil && r.URL.Path == "/" {
		return api.Errorf(api.CodeNotFound, "this draftboxd was built without the UI").Hintf("Run `make build`, and then `draftbox restart`.")
	} else if err != nil {
		return api.Errorf(api.CodeNotFound, "the UI has no such file").Hintf("Reload the page.")
	}
	header := c.Response().Header()
	header.Set("Content-Security-Policy", frontend.Policy("'self' ws://"+strings.ToLower(r.Host)))
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	if strings.HasPrefix(r.URL.Path, assetsPrefix) {
		// Their names hold a hash of their content.
		header.Set("Cache-Control", "max-age=31536000, immutable")
	}
	mediaType, known := mediaTypes[path.Ext(name)]
	if !known {
		mediaType = octetStream
	}
	return c.Blob(http.StatusOK, mediaType, data)
}
