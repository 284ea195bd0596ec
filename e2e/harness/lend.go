//go:build linux

package harness

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// A lender has subtests take turns at one Draftbox, whose machine is costly to make.
type lender struct {
	world *World
	// lent is set while a subtest has the world, and loans counts them.
	lent  atomic.Bool
	loans int
}

// share gives the worlds of t's subtests this world's Draftbox and outpost, one at a time.
func (w *World) share(t *testing.T) { place(t, (&lender{world: w}).lend) }

// lend returns a world with an empty home, which loses its sandboxes when t ends.
func (l *lender) lend(t testing.TB, options []Option) *World {
	t.Helper()
	w := l.world
	if len(options) > 0 || !l.lent.CompareAndSwap(false, true) {
		t.Fatal("a scenario on a shared machine has one world at a time, without options")
	}
	loan := w.For(t)
	loan.scene = &scene{cgroups: w.cgroups, env: maps.Clone(w.env), vm: w.vm, sshd: w.sshd, outpost: w.outpost}
	entries, err := os.ReadDir(w.Home)
	loan.check(err)
	for _, entry := range entries {
		if path := filepath.Join(w.Home, entry.Name()); entry.Name() != ".gitconfig" && path != w.Project {
			loan.Remove(path)
		}
	}
	l.loans++
	loan.Project = loan.Mkdir(w.Project + strconv.Itoa(l.loans))
	t.Cleanup(func() {
		defer l.lent.Store(false)
		loan.giveBack()
	})
	return loan
}

func (w *World) giveBack() {
	for _, p := range w.started {
		_ = p.cmd.Process.Kill()
		<-p.done
	}
	if w.t.Failed() {
		log := w.GuestLog()
		if w.outpost != nil {
			log = w.OnMachine("cat " + w.outpost.guestDir() + "/log").In("/").Run().Stdout
		}
		w.t.Logf("--- the manager's log\n%s\n--- the guest's log\n%s", tail(w.ManagerLog()), tail(log))
	}
	w.RemoveSandboxes()
}

// RemoveSandboxes removes every sandbox, whatever it holds.
func (w *World) RemoveSandboxes() {
	w.t.Helper()
	var list []api.Sandbox
	w.CLI("ls", "--json").In("/").JSON(&list)
	for _, sandbox := range list {
		// That of a killed `run` may be going by itself.
		w.CLI("rm", "-f", sandbox.ID).In("/").Run()
	}
	if w.CLI("ls", "--json").In("/").JSON(&list); len(list) > 0 {
		w.t.Errorf("sandboxes cannot be removed: %+v", list)
	}
}
