// Package report gathers what a bug report needs, with what is private taken out. It needs no manager, and sends nothing away.
package report

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

const (
	format = 1
	// patience is for each answer of a manager, which may be the very thing that hangs.
	patience = 40 * time.Second
)

// Report is a bug report. Its texts may hold any character.
type Report struct {
	Format   int         `json:"format"`
	Programs []Fact      `json:"programs"`
	System   []Fact      `json:"system"`
	Checks   []api.Check `json:"checks"`
	Machines []Fact      `json:"machines"`
	// Sandboxes counts them by state. It is nil where the manager did not say.
	Sandboxes map[api.State]int `json:"sandboxes"`
	Logs      []Log             `json:"logs"`
	// Notes say what is missing, and why.
	Notes []string `json:"notes"`
}

// Fact is one named value.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Source is what a report is made from.
type Source struct {
	// Home is the zero value where there is none.
	Home paths.Home
	// Manager is nil where it does not answer.
	Manager *client.Client
	Checks  []api.Check
	// Finder keeps a project's programs from being run.
	Finder program.Finder
}

// Gather cannot fail: what is out of reach is noted.
func Gather(ctx context.Context, from Source) Report {
	r := Report{Format: format, Programs: programs(ctx), System: system(ctx, from.Finder), Checks: from.Checks}
	if from.Home.State != "" {
		r.Logs = []Log{readLog("manager.log", from.Home.Log()), readLog("guest/log", filepath.Join(from.Home.Guest(), "log"))}
	}
	if from.Manager == nil {
		r.Notes = append(r.Notes, "The manager did not answer, so machines and sandboxes are missing.")
	} else if err := r.ask(ctx, from.Manager); err != nil {
		r.Notes = append(r.Notes, "The manager did not list everything: "+err.Error())
	}
	r.conceal(ctx, from.Manager)
	return r
}

func (r *Report) ask(ctx context.Context, manager *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := manager.Info(ctx)
	if err != nil {
		return err
	}
	r.Programs = append(r.Programs, Fact{"running manager", info.Version})
	sandboxes, err := manager.Sandboxes(ctx)
	if err != nil {
		return err
	}
	r.Sandboxes = map[api.State]int{}
	for _, s := range sandboxes {
		r.Sandboxes[s.State]++
	}
	machines, err := manager.Machines(ctx)
	for _, m := range machines {
		r.Machines = append(r.Machines, Fact{m.Name, describe(m)})
		if m.Default && m.Managed && m.State != api.MachineAbsent {
			log, err := manager.MachineLog(ctx, m.Name)
			r.Logs = append(r.Logs, logOf("the default machine's starts", api.Strings(log.Lines), err))
		}
	}
	return err
}

// describe leaves out where a machine is.
func describe(m api.Machine) string {
	text := fmt.Sprintf("%s, %s", m.Kind, m.State)
	for _, part := range []string{m.VMType, m.Arch} {
		if part != "" {
			text += ", " + part
		}
	}
	if m.CPUs > 0 {
		text += fmt.Sprintf(", %d CPUs, %d MiB", m.CPUs, m.MemoryBytes>>20)
	}
	if m.Default {
		text += ", the default"
	}
	if m.Problem != nil {
		text += ": " + m.Problem.Message
	}
	return text
}
