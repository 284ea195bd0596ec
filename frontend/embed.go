// Package frontend holds the built UI, for the manager and the app to serve.
package frontend

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var dist embed.FS

// Files returns index.html and assets/. It is empty unless `make ui` ran before the build.
func Files() fs.FS {
	files, _ := fs.Sub(dist, "dist/ui")
	return files
}

// Policy returns the page's Content-Security-Policy, where connect lists the
// sources by which it reaches the manager. Styles may be inline because the
// terminal writes its own. They can load nothing from outside.
func Policy(connect string) string {
	return "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
		"connect-src " + connect + "; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}
