//go:build linux

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// faultyPrograms obey the orders of package fault, as those that [BinVar] names may not.
var faultyPrograms = sync.OnceValues(func() (string, error) {
	if os.Getenv(BinVar) == "" {
		return plainPrograms()
	}
	dir := filepath.Join(suite.dir, "faulty-bin")
	err := build(dir, "0", cliPackage, managerPackage, guestPackage)
	if err == nil {
		_, err = output(exec.Command("chmod", "-R", "a+rX", dir))
	}
	return dir, err
})

// WithFaults lets a test kill the manager or the guest, or fill the disk, at a labelled step.
func WithFaults() Option {
	return func(w *World) {
		var err error
		w.Bin, err = faultyPrograms()
		w.check(err)
		w.Setenv("PATH", w.Bin+":"+SystemPath)
	}
}

// A Step is a label of package fault in one of the two programs.
type Step struct {
	InGuest bool
	Label   string
}

func (s Step) String() string {
	if s.InGuest {
		return "guest " + s.Label
	}
	return "manager " + s.Label
}

func (w *World) faultFile(inGuest bool, name string) string {
	if inGuest {
		return filepath.Join(w.Paths().Guest(), "faults", name)
	}
	return filepath.Join(w.State, "faults", name)
}

// StepsOf returns the steps that the programs pass during do, each once. The guest must have run before.
func (w *World) StepsOf(do func()) (steps []Step) {
	w.t.Helper()
	for _, inGuest := range []bool{false, true} {
		w.Write(w.faultFile(inGuest, "seen"), "")
	}
	do()
	for _, inGuest := range []bool{false, true} {
		for label := range strings.FieldsSeq(w.Read(w.faultFile(inGuest, "seen"))) {
			if step := (Step{inGuest, label}); !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// Times returns how often a step came during the last [World.StepsOf].
func (w *World) Times(step Step) int {
	w.t.Helper()
	seen := strings.Fields(w.Read(w.faultFile(step.InGuest, "seen")))
	return len(slices.DeleteFunc(seen, func(label string) bool { return label != step.Label }))
}

// KillAt has a running program die at a step during do, and waits until it is gone.
func (w *World) KillAt(step Step, do func()) {
	w.t.Helper()
	w.KillAfter(0, step, do)
}

// KillAfter is [World.KillAt] for a step that first passes so many times.
func (w *World) KillAfter(passes int, step Step, do func()) {
	w.t.Helper()
	find := w.ManagerPID
	if step.InGuest {
		find = w.GuestPID
	}
	pid := find()
	w.withOrder(step, ".kill", strconv.Itoa(passes), do)
	w.Eventually("the kill at "+step.String(), func() bool { return !Alive(pid) })
}

// FillAt has the disk be full at a step, each time that it comes during do.
func (w *World) FillAt(step Step, do func()) {
	w.t.Helper()
	w.withOrder(step, ".full", "", do)
}

func (w *World) withOrder(step Step, order, content string, do func()) {
	w.t.Helper()
	defer os.Remove(w.Write(w.faultFile(step.InGuest, step.Label+order), content))
	if seen := w.StepsOf(do); !slices.Contains(seen, step) {
		w.t.Fatalf("%s was not reached, only %q", step, seen)
	}
}
