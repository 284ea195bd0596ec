package lima

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// The steps of a start, in order.
const (
	stepDownload  = "download"
	stepBoot      = "boot"
	stepProvision = "provision"
	stepGuest     = "guest"
)

var stepTitles = map[string]string{
	stepDownload:  "Download Linux",
	stepBoot:      "Boot the VM",
	stepProvision: "Install tools",
	stepGuest:     "Install the guest",
}

const maxLogLines = 500

// progress holds the steps of the last start, and the end of what all starts have printed.
type progress struct {
	path func() string

	mu     sync.Mutex
	steps  []api.MachineStep
	log    []string
	loaded bool
}

// plan replaces the steps with ones that wait.
func (p *progress) plan(names ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = nil
	for _, name := range names {
		p.steps = append(p.steps, api.MachineStep{Name: name, Title: stepTitles[name], State: api.StepWaiting})
	}
}

// begin ends the steps before one, and has those after it wait again.
func (p *progress) begin(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now().UTC()
	at := slices.IndexFunc(p.steps, func(s api.MachineStep) bool { return s.Name == name })
	for i := range p.steps {
		switch s := &p.steps[i]; {
		case i < at && s.State != api.StepDone:
			s.State, s.EndedAt, s.Detail = api.StepDone, &now, ""
			if s.StartedAt == nil {
				s.StartedAt = &now
			}
		case i == at && s.State != api.StepRunning:
			*s = api.MachineStep{Name: s.Name, Title: s.Title, State: api.StepRunning, StartedAt: &now}
			p.add(s.Title)
		case i > at:
			*s = api.MachineStep{Name: s.Name, Title: s.Title, State: api.StepWaiting}
		}
	}
}

// change edits the step that is running, if one is.
func (p *progress) change(edit func(*api.MachineStep)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.steps {
		if p.steps[i].State == api.StepRunning {
			edit(&p.steps[i])
		}
	}
}

func (p *progress) fail(why string) {
	p.say(why)
	p.change(func(s *api.MachineStep) { s.State, s.EndedAt = api.StepFailed, new(time.Now().UTC()) })
}

// say logs a line, and shows it as the detail of the step that is running.
func (p *progress) say(line string) {
	p.note(line)
	p.change(func(s *api.MachineStep) { s.Detail = api.Text(clean(line)) })
}

func (p *progress) note(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(line)
}

func (p *progress) add(line string) {
	p.load()
	p.keep(fmt.Sprintf("%s %s", time.Now().Format(time.DateTime), line))
}

func (p *progress) keep(line string) {
	p.log = append(p.log, clean(line))
	p.log = p.log[max(0, len(p.log)-maxLogLines):]
}

func (p *progress) load() {
	if !p.loaded {
		p.loaded = true
		data, _ := os.ReadFile(p.path())
		_, _ = (&lineWriter{each: p.keep}).Write(data)
	}
}

// save keeps the log for the next manager. A log is not worth failing for.
func (p *progress) save() {
	_ = os.WriteFile(p.path(), []byte(strings.Join(p.lines(), "\n")+"\n"), 0o600)
}

func (p *progress) lines() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.load()
	return slices.Clone(p.log)
}

func (p *progress) snapshot() []api.MachineStep {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]api.MachineStep{}, p.steps...)
}
