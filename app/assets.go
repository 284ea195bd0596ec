package main

import (
	"net/http"
	"sync"

	"github.com/draftbox-dev/draftbox/frontend"
)

// The manager's port is not known when the page loads, and may change.
const managerSources = "http://127.0.0.1:* ws://127.0.0.1:*"

// assetTurn keeps responses apart from the start of a child. Wails sends each
// through a pipe that a child would inherit, and the page would wait for its end.
var assetTurn sync.RWMutex

// betweenAssets runs start, which must keep its child from the descriptors that are open already.
func betweenAssets(start func() error) error {
	assetTurn.Lock()
	defer assetTurn.Unlock()
	return start()
}

// guardAssets puts the page's policy on each static file.
func guardAssets(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assetTurn.RLock()
		defer assetTurn.RUnlock()
		w.Header().Set("Content-Security-Policy", frontend.Policy(managerSources))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		next.ServeHTTP(w, r)
	})
}
