package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const (
	// logEvery is how often a log is told that a step goes on.
	logEvery = 30 * time.Second
	// liveWidth keeps the line that is redrawn from wrapping.
	liveWidth = 79
	// maxReasons bounds the lines that one start gives to a cluster's reasons.
	maxReasons = 20
)

// showStartOn is for a console that may be raw by then, where Ctrl-C could not end the wait.
func showStartOn(c *console, manager *client.Client) {
	manager.OnMachineWait(func(name string) (stop func()) {
		wasRaw := c.restore()
		stopShowing := showStart(manager, name)
		return func() {
			if stopShowing(); wasRaw {
				// It has worked before.
				_ = c.makeRaw()
			}
		}
	})
}

func showStart(manager *client.Client, name string) (stop func()) {
	view := &startView{out: os.Stderr, terminal: isTerminal(os.Stderr), began: time.Now(), told: map[string]string{}}
	view.line("starting machine " + name)
	answered, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		view.follow(manager, name, answered)
	}()
	return func() { close(answered); <-done }
}

// startView itemises the start of a machine: a line for each step that has
// ended, and for the one under way a line that a terminal redraws and a log repeats.
type startView struct {
	out      io.Writer
	terminal bool
	began    time.Time
	// told holds the last state that was shown of each step, and logged when a log last heard of one.
	told   map[string]string
	logged time.Time
	// steps are the last that were seen, since a start that went well leaves none.
	steps []api.MachineStep
	// reasons are those that have had their line.
	reasons []string
}

func (v *startView) follow(manager *client.Client, name string, answered <-chan struct{}) {
	defer v.redraw("")
	for last := false; ; {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		// The call that is waited for reports any failure.
		m, err := manager.Machine(ctx, name)
		if cancel(); err != nil || !v.show(m, time.Now()) || last {
			return
		}
		select {
		case <-answered:
			last = true
		case <-time.After(progressEvery):
		}
	}
}

// show reports whether the start goes on.
func (v *startView) show(m api.Machine, now time.Time) bool {
	if len(m.Steps) > 0 {
		v.steps = m.Steps
	}
	for _, step := range v.steps {
		if m.State == api.MachineRunning && step.State == api.StepRunning {
			step.State = api.StepDone
		}
		// The line that is redrawn would cut it short.
		reason := only(givesReason(step), string(step.Detail))
		if reason != "" {
			step.Detail = ""
		}
		line := "  " + describeStep(step, now)
		fresh := v.told[step.Name] != step.State
		switch v.told[step.Name] = step.State; {
		case step.State == api.StepWaiting:
		case step.State != api.StepRunning:
			if fresh {
				v.line(line)
			}
		case v.terminal:
			v.redraw(line)
		case fresh || now.Sub(v.logged) >= logEvery:
			v.logged = now
			v.line(line)
		}
		if reason != "" && len(v.reasons) < maxReasons && !slices.Contains(v.reasons, reason) {
			v.reasons = append(v.reasons, reason)
			v.line(fmt.Sprintf("  %-14s  %s", "pending", reason))
		}
	}
	if m.State == api.MachineRunning {
		v.line(fmt.Sprintf("machine %s is running, after %s", m.Name, formatSpan(now.Sub(v.began))))
	}
	return m.State == api.MachineStarting
}

// givesReason reports whether a step's detail is why a cluster keeps a pod pending.
func givesReason(step api.MachineStep) bool {
	return step.State == api.StepRunning && step.Detail != "" && slices.Contains([]string{"volume", "schedule", "pull"}, step.Name)
}

func describeStep(step api.MachineStep, now time.Time) string {
	if step.EndedAt != nil {
		now = *step.EndedAt
	}
	took := formatSpan(0)
	if step.StartedAt != nil {
		took = formatSpan(now.Sub(*step.StartedAt))
	}
	text := fmt.Sprintf("%-7s %6s  %s", step.State, took, step.Title)
	switch {
	case step.State == api.StepDone:
	case step.TotalBytes > 0:
		text += fmt.Sprintf(": %s of %s", formatSize(step.Bytes), formatSize(step.TotalBytes))
	case step.Bytes > 0:
		text += ": " + formatSize(step.Bytes)
	case step.Detail != "":
		text += ": " + string(step.Detail)
	}
	return text
}

func formatSpan(d time.Duration) string { return max(d, 0).Round(time.Second).String() }

func (v *startView) line(text string) {
	v.redraw("")
	say(v.out, "%s", text)
}

// redraw replaces a terminal's last line.
func (v *startView) redraw(text string) {
	if !v.terminal {
		return
	}
	if text != "" {
		text = "draftbox: " + visible(text)
	}
	_, _ = fmt.Fprintf(v.out, "\r\x1b[K%.*s", liveWidth, text)
}

// awaitMachine tells of the wait for a machine that cannot be reached. Meanwhile
// the console, unless it is nil, is not raw, so that Ctrl-C can end the wait.
func awaitMachine(c *console) func(cause error) (reached func()) {
	return func(cause error) func() {
		wasRaw := c != nil && c.restore()
		say(os.Stderr, "%v; waiting for it", cause)
		return func() {
			if say(os.Stderr, "the machine answers again"); wasRaw {
				// It has worked before.
				_ = c.makeRaw()
			}
		}
	}
}
