// Package steps keeps the steps of a machine's start, and the log of what its starts have printed.
package steps

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxLogLines = 500

// Tracker holds the steps of the last start, and the end of what all starts have printed.
type Tracker struct {
	path   func() string
	titles map[string]string

	mu     sync.Mutex
	steps  []api.MachineStep
	log    []string
	loaded bool
}

// New returns a tracker of the steps that titles names. Its log is kept in the file
// that path names, which is not asked for until the log is used.
func New(path func() string, titles map[string]string) *Tracker {
	return &Tracker{path: path, titles: titles}
}

// Plan replaces the steps with ones that wait.
func (t *Tracker) Plan(names ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps = nil
	for _, name := range names {
		t.steps = append(t.steps, api.MachineStep{Name: name, Title: t.titles[name], State: api.StepWaiting})
	}
}

// Begin ends the steps before one, and has those after it wait again.
func (t *Tracker) Begin(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now().UTC()
	at := slices.IndexFunc(t.steps, func(s api.MachineStep) bool { return s.Name == name })
	for i := range t.steps {
		switch s := &t.steps[i]; {
		case i < at && s.State != api.StepDone:
			s.State, s.EndedAt, s.Detail = api.StepDone, &now, ""
			if s.StartedAt == nil {
				s.StartedAt = &now
			}
		case i == at && s.State != api.StepRunning:
			*s = api.MachineStep{Name: s.Name, Title: s.Title, State: api.StepRunning, StartedAt: &now}
			t.add(s.Title)
		case i > at:
			*s = api.MachineStep{Name: s.Name, Title: s.Title, State: api.StepWaiting}
		}
	}
}

// Change edits the step that is running, if one is.
func (t *Tracker) Change(edit func(*api.MachineStep)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.steps {
		if t.steps[i].State == api.StepRunning {
			edit(&t.steps[i])
		}
	}
}

// Fail logs why, and marks the step that is running as failed.
func (t *Tracker) Fail(why string) {
	t.Say(why)
	t.Change(func(s *api.MachineStep) { s.State, s.EndedAt = api.StepFailed, new(time.Now().UTC()) })
}

// Say logs a line, and shows it as the detail of the step that is running.
func (t *Tracker) Say(line string) {
	t.Note(line)
	t.Change(func(s *api.MachineStep) { s.Detail = api.Text(Clean(line)) })
}

// Note logs a line.
func (t *Tracker) Note(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(line)
}

func (t *Tracker) add(line string) {
	t.load()
	t.keep(fmt.Sprintf("%s %s", time.Now().Format(time.DateTime), line))
}

func (t *Tracker) keep(line string) {
	t.log = append(t.log, Clean(line))
	t.log = t.log[max(0, len(t.log)-maxLogLines):]
}

func (t *Tracker) load() {
	if !t.loaded {
		t.loaded = true
		data, _ := os.ReadFile(t.path())
		_, _ = (&LineWriter{Each: t.keep}).Write(data)
	}
}

// Save keeps the log for the next manager. A log is not worth failing for.
func (t *Tracker) Save() {
	_ = os.WriteFile(t.path(), []byte(strings.Join(t.Lines(), "\n")+"\n"), 0o600)
}

// Lines returns the log, oldest first.
func (t *Tracker) Lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.load()
	return slices.Clone(t.log)
}

// Snapshot returns the steps, and never nil.
func (t *Tracker) Snapshot() []api.MachineStep {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]api.MachineStep{}, t.steps...)
}
