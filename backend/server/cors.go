package server

import (
	"net/http"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// appOrigins are those of the desktop app's page. Any Wails program has them
// too, so they earn no trust: the token decides.
var appOrigins = []string{"wails://wails", "http://wails.localhost"}

func fromApp(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	return len(origins) == 1 && slices.Contains(appOrigins, origins[0]) && r.URL.Path != redeemPath
}

// allowApp lets the app's page read the answer, and reports whether the request is a preflight.
func allowApp(header http.Header, r *http.Request) (preflight bool) {
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	header.Set("Access-Control-Expose-Headers", "ETag, Retry-After")
	header.Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, If-Match, "+keyHeader+", "+api.PassiveHeader)
	header.Set("Access-Control-Max-Age", "7200")
	return true
}
