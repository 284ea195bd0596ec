package tool

import (
	"fmt"
	"slices"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/tool/stubs"
)

// maxShown bounds what one sandbox is told of its tools, as a list and as modules.
const maxShown = 8 << 20

// Reached is a server with those of its tools that a sandbox may call.
type Reached struct {
	Name  string     `json:"name"`
	Tools []api.Tool `json:"tools"`
}

// Reaches reports whether rules let a sandbox see a tool.
func Reaches(rules profile.Tools, server, tool string) bool {
	list, _ := rules.Judge(server + "." + tool)
	return list != "deny"
}

// Reach returns what rules name, by the last lists. It starts no server.
func (r *Registry) Reach(rules profile.Tools) ([]Reached, error) {
	reached, size := []Reached{}, 0
	for _, s := range r.List() {
		tools := slices.DeleteFunc(slices.Clone(s.Tools), func(t api.Tool) bool { return !Reaches(rules, s.Name, t.Name) })
		for _, t := range tools {
			size += len(t.Name) + len(t.Description) + len(t.Input) + len(t.Output)
		}
		if len(tools) > 0 {
			reached = append(reached, Reached{s.Name, tools})
		}
	}
	if size > maxShown {
		return nil, errTooMany()
	}
	return reached, nil
}

func errTooMany() error {
	return api.Errorf(api.CodeTooLarge, "the tools in reach take over %d MiB to describe", maxShown>>20).Hintf("Name fewer in the profile.")
}

// moduleCache keeps the last modules, since sandboxes come in rows of one profile.
type moduleCache struct {
	mu    sync.Mutex
	key   string
	files map[string][]byte
}

// Modules returns the code for what rules name, which the caller must not change.
func (r *Registry) Modules(rules profile.Tools) (map[string][]byte, error) {
	cache := &r.modules
	cache.mu.Lock()
	defer cache.mu.Unlock()
	key := fmt.Sprintf("%d %q", r.changes.Load(), rules)
	if key == cache.key {
		return cache.files, nil
	}
	reached, err := r.Reach(rules)
	if err != nil {
		return nil, err
	}
	servers := make([]stubs.Server, len(reached))
	for i, s := range reached {
		servers[i].Name = s.Name
		for _, t := range s.Tools {
			servers[i].Tools = append(servers[i].Tools, stubs.Tool(t))
		}
	}
	files, err := stubs.Generate(servers)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, content := range files {
		size += len(content)
	}
	if size > maxShown {
		return nil, errTooMany()
	}
	cache.key, cache.files = key, files
	return files, nil
}
