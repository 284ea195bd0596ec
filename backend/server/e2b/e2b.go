// Package e2b is the manager's face for programs that were written for E2B's
// SDK. It translates, and leaves every decision to package sandbox.
package e2b

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

const (
	// envdVersion is that of E2B's daemon in a sandbox. The SDK looks at it before it uses a feature.
	envdVersion = "0.6.4"
	// signedPath is where the SDK's signed URLs lead, whatever it was told.
	signedPath = "/files"
)

// Parts are what the face needs of the listener.
type Parts struct {
	Service *sandbox.Service
	// Ctx ends when the manager begins to stop.
	Ctx context.Context
	// Port is the manager's.
	Port string
	// CheckSource refuses a Host or an Origin that is not the manager's.
	CheckSource func(*http.Request) error
	// Public returns what the caller is told of a failure.
	Public func(context.Context, error) *api.Error
}

type face struct {
	Parts
	mux *http.ServeMux
	// configs holds, by run id, what a live command was started with.
	configs              sync.Map
	streams, connections slots
}

// Takes reports whether a request to the manager's port is for this face.
func Takes(r *http.Request, port string) bool {
	_, forPort := parseHost(r.Host, port)
	return forPort || strings.HasPrefix(r.URL.Path, api.E2BPath+"/") || r.URL.Path == signedPath
}

// New returns the handler. It checks each request's source and key itself, since the SDK reads errors of its own shapes.
func New(parts Parts) http.Handler {
	f := &face{Parts: parts, mux: http.NewServeMux()}
	f.streams.limit, f.connections.limit = maxStreams, maxConnections
	f.routes(api.E2BPath, (*call).admitKey, map[string]func(*call) error{
		"POST /v2/sandboxes":              (*call).create,
		"POST /sandboxes":                 (*call).create,
		"GET /v2/sandboxes":               (*call).list,
		"GET /sandboxes/{id}":             (*call).describe,
		"DELETE /sandboxes/{id}":          (*call).kill,
		"POST /v2/sandboxes/{id}/connect": (*call).resume,
		"POST /sandboxes/{id}/connect":    (*call).resume,
		"POST /sandboxes/{id}/timeout":    (*call).setTimeout,
		"POST /sandboxes/{id}/pause":      (*call).pause,
		"GET /sandboxes/{id}/metrics":     (*call).metrics,
	})
	f.routes(api.E2BSandboxPath, (*call).admitPass, map[string]func(*call) error{
		"GET /health":                          func(c *call) error { return c.reply(http.StatusNoContent, nil) },
		"GET /files":                           (*call).download,
		"POST /files":                          (*call).upload,
		"POST /filesystem.Filesystem/Stat":     unary((*call).stat),
		"POST /filesystem.Filesystem/ListDir":  unary((*call).listDir),
		"POST /filesystem.Filesystem/MakeDir":  unary((*call).makeDir),
		"POST /filesystem.Filesystem/Move":     unary((*call).move),
		"POST /filesystem.Filesystem/Remove":   unary((*call).remove),
		"POST /filesystem.Filesystem/WatchDir": streaming((*call).watchDir),
		"POST /process.Process/Start":          streaming((*call).start),
		"POST /process.Process/Connect":        streaming((*call).attach),
		"POST /process.Process/List":           unary((*call).processes),
		"POST /process.Process/SendInput":      unary((*call).sendInput),
		"POST /process.Process/CloseStdin":     unary((*call).closeStdin),
		"POST /process.Process/SendSignal":     unary((*call).sendSignal),
		"POST /process.Process/Update":         unary((*call).resize),
	})
	f.mux.Handle(signedPath, f.handler(func(*call) error { return errUnsupported("signed URLs") }, nil))
	return f
}

func (f *face) routes(prefix string, admit func(*call) error, handlers map[string]func(*call) error) {
	for pattern, handle := range handlers {
		method, path, _ := strings.Cut(pattern, " ")
		f.mux.Handle(method+" "+prefix+path, f.handler(admit, handle))
	}
	f.mux.Handle(prefix+"/", f.handler(admit, (*call).refuse))
}

func (f *face) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if to, forPort := parseHost(r.Host, f.Port); forPort {
		f.servePort(w, r, to)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if err := f.CheckSource(r); err != nil {
		f.newCall(w, r).fail(err)
		return
	}
	f.mux.ServeHTTP(w, r)
}

// slots counts what each sandbox has open.
type slots struct {
	limit int
	mu    sync.Mutex
	taken map[string]int
}

func (s *slots) take(sandbox, what string) (release func(), _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[sandbox] >= s.limit {
		return nil, api.Errorf(api.CodeRateLimited, "the sandbox has %d %s open already", s.limit, what).Hintf("Close some first.")
	}
	if s.taken == nil {
		s.taken = map[string]int{}
	}
	s.taken[sandbox]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.taken[sandbox]--; s.taken[sandbox] == 0 {
			delete(s.taken, sandbox)
		}
	}, nil
}
