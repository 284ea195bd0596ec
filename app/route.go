package main

import (
	"strings"
	"sync"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const longestRoute = 16 << 10

// routeOf returns the route on a command line, or "".
func routeOf(args []string) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	if len(args) > 1 || !isRoute(args[0]) {
		return "", api.Errorf(api.CodeInvalidRequest, "%.200q is not a route", strings.Join(args, " ")).
			Hintf("Give nothing, or one route such as /sandboxes/NAME. `draftbox app NAME` does that for you.")
	}
	return args[0], nil
}

// isRoute refuses what a webview would take for another site.
func isRoute(route string) bool {
	return strings.HasPrefix(route, "/") && !strings.HasPrefix(route, "//") && len(route) <= longestRoute &&
		!strings.Contains(route, `\`) && !strings.ContainsFunc(route, unicode.IsControl)
}

// firstRoute holds a route until the page has loaded and asks for it.
type firstRoute struct {
	mu    sync.Mutex
	route string
	taken bool
}

func (f *firstRoute) take() (route string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	route, f.route, f.taken = f.route, "", true
	return route
}

// replace reports whether the page has yet to ask.
func (f *firstRoute) replace(route string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.taken {
		f.route = route
	}
	return !f.taken
}
