package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const format = 1

// record is a server's file. It holds the last list of tools, so that no sandbox waits for a server's start.
type record struct {
	Format int `json:"v"`
	spec
	CreatedAt time.Time  `json:"created_at"`
	ListedAt  time.Time  `json:"listed_at"`
	Tools     []api.Tool `json:"tools"`
	// unreadable marks one that is only listed, so that it can be removed.
	unreadable *api.Error
}

func readRecords(dir string) map[string]record {
	records := map[string]record{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".json")
		if parsed, _ := parseName(name); ok && name != "" && parsed == name {
			records[name] = readRecord(name, filepath.Join(dir, entry.Name()))
		}
	}
	return records
}

func readRecord(name, path string) (r record) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	switch {
	case r.Format > format:
		return record{unreadable: api.Errorf("newer_data", "the tool server %s is in format %d, and this Draftbox knows only %d", name, r.Format, format).
			Hintf("Upgrade Draftbox. Nothing was changed.")}
	case err != nil || r.Format != format || len(r.Command) == 0 && r.URL == "" || r.Timeout <= 0:
		return record{unreadable: api.Errorf(api.CodeToolServerFailed, "the record of the tool server %s cannot be read", name).
			Hintf("Remove it with `draftbox tool rm %s`, and add it again.", name)}
	}
	return r
}

func (s *server) file() string { return filepath.Join(s.registry.parts.Home.Tools(), s.name+".json") }

func (s *server) folder() string { return filepath.Join(s.registry.parts.Home.ToolFolders(), s.name) }

// removeFolder leaves whatever the server has stored there.
func (s *server) removeFolder() { _ = os.Remove(s.folder()) }

// save needs the lock.
func (s *server) save() error {
	data, err := json.Marshal(record{Format: format, spec: s.spec, CreatedAt: s.createdAt, ListedAt: s.listedAt, Tools: s.tools})
	if err == nil {
		err = paths.Replace(s.file(), append(data, '\n'), nil)
	}
	if err != nil {
		return fmt.Errorf("store the tool server %s: %w", s.name, err)
	}
	return nil
}

// keep registers a server that has started once.
func (s *server) keep() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.save()
	s.kept.Store(err == nil)
	return err
}

func (s *server) discard() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.Remove(s.file()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove the tool server %s: %w", s.name, err)
	}
	s.kept.Store(false)
	return nil
}

func (s *server) setTools(tools []api.Tool) {
	s.mu.Lock()
	if reflect.DeepEqual(tools, s.tools) && !s.listedAt.IsZero() {
		s.mu.Unlock()
		return
	}
	s.tools, s.listedAt = tools, time.Now().UTC()
	what := fmt.Sprintf("changed its tools, and has %d now", len(tools))
	if s.kept.Load() {
		if err := s.save(); err != nil {
			what += ", but this failed: " + err.Error()
		}
	}
	s.mu.Unlock()
	s.registry.changes.Add(1)
	s.tell(what)
}

func (s *server) tell(what string) {
	if s.kept.Load() {
		s.registry.parts.Changed(s.name, what)
	}
}

func (s *server) api() api.ToolServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := api.ToolServer{
		Name: s.name, Command: s.shown.Command, URL: s.shown.URL, Env: s.Env, Secrets: s.Secrets, Headers: s.Headers, TimeoutSeconds: s.Timeout.Seconds(),
		CreatedAt: s.createdAt, State: api.ToolServerIdle, ToolCount: len(s.tools), Tools: s.tools, ListedAt: s.listedAt, Sandboxes: []string{},
	}
	switch {
	case s.session != nil:
		if shown.State = api.ToolServerRunning; s.session.process != nil {
			shown.PID = s.session.process.cmd.Process.Pid
		}
	case s.change != nil && s.change.starts:
		shown.State = api.ToolServerStarting
	case s.problem != nil:
		shown.State, shown.Problem = api.ToolServerFailed, &api.Warning{Code: string(s.problem.Code), Message: s.problem.Detail, Hint: s.problem.Hint}
	}
	return shown
}
