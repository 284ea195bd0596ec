// Package tool keeps the user's MCP servers: it starts them on the host when
// they are called, gives them their keys, and keeps those out of all that comes
// back. It checks no rights and no rules: its caller does.
package tool

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const maxServers = 64

// Parts are what a [Registry] works with.
type Parts struct {
	Home  paths.Home
	Vault *secret.Vault
	// Untrusted lists the folders from which no server's program may come.
	Untrusted func() []string
	// Changed hears, in words, of a change to a server's state or tools.
	Changed func(server, what string)
	// Used hears that a server was given a secret.
	Used func(server, secret string)
}

// Registry holds the servers of one home. It is safe for concurrent use.
type Registry struct {
	parts Parts
	// idle is how long a server stays with no call, and probe how long it has to show that it lives.
	idle, probe time.Duration
	// changes counts those to the lists of tools.
	changes atomic.Int64
	modules moduleCache

	mu sync.Mutex
	// servers is nil until its first use. It includes those that are being added.
	servers map[string]*server
	closed  bool
}

// New reads nothing yet.
func New(parts Parts) *Registry {
	return &Registry{parts: parts, idle: 5 * time.Minute, probe: 2 * time.Second}
}

// load needs the lock.
func (r *Registry) load() {
	if r.servers == nil {
		r.servers = map[string]*server{}
		for name, stored := range readRecords(r.parts.Home.Tools()) {
			r.servers[name] = newServer(r, name, stored)
			r.servers[name].kept.Store(true)
		}
	}
}

// all returns the registered servers, by name.
func (r *Registry) all() []*server {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.load()
	list := slices.SortedFunc(maps.Values(r.servers), func(a, b *server) int { return strings.Compare(a.name, b.name) })
	return slices.DeleteFunc(list, func(s *server) bool { return !s.kept.Load() })
}

func (r *Registry) find(name string) (*server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errClosed()
	}
	r.load()
	if s := r.servers[strings.ToLower(name)]; s != nil && s.kept.Load() {
		return s, nil
	}
	return nil, api.Errorf(api.CodeNotFound, "there is no tool server %.80q", name).Hintf("See `draftbox tool ls` on the host.")
}

func errClosed() error {
	return api.Errorf(api.CodeUnavailable, "the manager is shutting down").Hintf("Try again in a moment.")
}

// Add starts a server, lists its tools and registers it. If that fails, nothing is left.
func (r *Registry) Add(ctx context.Context, request api.AddToolServer) (api.ToolServer, error) {
	name, err := parseName(request.Name)
	if err != nil {
		return api.ToolServer{}, err
	}
	checked, err := parseSpec(request)
	if err != nil {
		return api.ToolServer{}, err
	}
	s := newServer(r, name, record{Format: format, spec: checked, CreatedAt: time.Now().UTC()})
	if err := r.reserve(s); err != nil {
		return api.ToolServer{}, err
	}
	if err = s.restart(ctx); err == nil {
		err = s.keep()
	}
	if err != nil {
		r.forget(s)
		return api.ToolServer{}, err
	}
	r.changes.Add(1)
	return s.api(), nil
}

func (r *Registry) reserve(s *server) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.load(); {
	case r.closed:
		return errClosed()
	case r.servers[s.name] != nil:
		return api.Errorf(api.CodeNameTaken, "there is a tool server named %s already", s.name).Hintf("Choose another name, or remove it with `draftbox tool rm %s`.", s.name)
	case len(r.servers) >= maxServers:
		return api.Errorf(api.CodeTooLarge, "there are %d tool servers already", maxServers).Hintf("Remove some with `draftbox tool rm`.")
	}
	r.servers[s.name] = s
	return nil
}

func (r *Registry) forget(s *server) {
	s.close()
	s.removeFolder()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.servers[s.name] == s {
		delete(r.servers, s.name)
	}
}

// Remove stops a server and forgets it.
func (r *Registry) Remove(name string) error {
	s, err := r.find(name)
	if err == nil {
		err = s.discard()
	}
	if err == nil {
		r.changes.Add(1)
		r.forget(s)
	}
	return err
}

// List returns the servers by name, without their sandboxes.
func (r *Registry) List() []api.ToolServer {
	list := []api.ToolServer{}
	for _, s := range r.all() {
		list = append(list, s.api())
	}
	return list
}

// Get returns one server, without its sandboxes.
func (r *Registry) Get(name string) (api.ToolServer, error) {
	s, err := r.find(name)
	if err != nil {
		return api.ToolServer{}, err
	}
	return s.api(), nil
}

// Restart starts a server anew, whatever its failures, and lists its tools again.
func (r *Registry) Restart(ctx context.Context, name string) (api.ToolServer, error) {
	s, err := r.find(name)
	if err == nil {
		err = s.restart(ctx)
	}
	if err != nil {
		return api.ToolServer{}, err
	}
	return s.api(), nil
}

// Has returns nil if a server last listed a tool. It starts nothing.
func (r *Registry) Has(server, tool string) error {
	s, err := r.find(server)
	if err == nil && !slices.ContainsFunc(s.api().Tools, func(t api.Tool) bool { return t.Name == tool }) {
		return api.Errorf(api.CodeNotFound, "the server %s has no tool %q", s.name, tool).Hintf("See `draftbox-tool list`.")
	}
	return err
}

// Call sends a call at most once.
func (r *Registry) Call(ctx context.Context, server, tool string, arguments json.RawMessage) (Result, error) {
	s, err := r.find(server)
	if err != nil {
		return Result{}, err
	}
	return s.call(ctx, tool, arguments)
}

// ReviewSecrets stops each server that holds a secret which has since been replaced, removed or found expired.
func (r *Registry) ReviewSecrets() { r.each((*server).reviewSecrets) }

// Close returns when every server has stopped. It can be repeated.
func (r *Registry) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.each((*server).close)
}

func (r *Registry) each(do func(*server)) {
	r.mu.Lock()
	servers := slices.Collect(maps.Values(r.servers))
	r.mu.Unlock()
	var all sync.WaitGroup
	for _, s := range servers {
		all.Go(func() { do(s) })
	}
	all.Wait()
}
