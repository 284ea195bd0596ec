//go:build unix

package project

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Between them, these hold every kind of step.
const (
	everyBefore = `echo old | tee edit gone to-dir to-link >same; ln edit twin; ln -s same link
mkdir -p tree/in to-file shut mode; echo old | tee tree/in/f to-file/f >shut/f; chmod 555 shut tree/in`
	everyAfter = `echo old | tee same >twin; ln -s edit link; ln -s same to-link
mkdir -p to-dir new/in shut mode; echo new | tee edit to-file to-dir/f new/in/f >shut/f; chmod 555 shut new/in; chmod 500 mode`
)

// nth does something at the nth step after staging, which runs on other goroutines.
func (x *trial) nth(n int, do func() error) {
	x.at = func(label string) error {
		if label == "apply.staging" {
			return nil
		}
		if n--; n == -1 {
			return do()
		}
		return nil
	}
}

func eachWay(t *testing.T, test func(x *trial)) {
	for _, exchanges := range []bool{true, false} {
		t.Run(fmt.Sprint("exchanges=", exchanges), func(t *testing.T) {
			t.Parallel()
			x := newTrial(t, everyBefore, everyAfter)
			if !exchanges {
				x.pretend(abilities{})
			}
			test(x)
		})
	}
}

// follow takes the identities that a rollback reports, as the next plan would.
func (x *trial) follow(restored map[string]tree.Entry) {
	for i, s := range x.plan.Steps {
		if e, ok := restored[s.Path]; ok {
			x.plan.Steps[i].Before = e
		}
	}
	x.journal = nil
}

func TestAFailureAtAnyStepRestoresTheOldState(t *testing.T) {
	eachWay(t, func(x *trial) {
		old := x.state(x.dir, true)
		for n := 0; ; n++ {
			x.nth(n, func() error { return syscall.ENOSPC })
			restored, err := x.run()
			if err == nil {
				if n < len(x.plan.Steps) {
					x.Fatalf("only %d steps could fail", n)
				}
				break
			}
			x.names(err, "no space")
			x.is(x.state(x.dir, true), old)
			x.follow(restored)
		}
		x.is(x.state(x.dir, false), x.state(x.want, false))
		now := x.entries(x.dir)
		for _, s := range x.plan.Steps {
			if w, ok := x.written[s.Path]; !ok || w.Kind != s.After.Kind || isLeaf(w.Entry) && w.Entry != now[s.Path] {
				x.Errorf("%s was reported as %+v, and is %+v", s.Path, w, now[s.Path])
			}
		}
	})
}

func TestACrashAtAnyStepIsRolledBack(t *testing.T) {
	eachWay(t, func(x *trial) {
		old := x.state(x.dir, true)
		for n := 0; ; n++ {
			x.nth(n, func() error { panic(crash{}) })
			if !crashes(func() { _, _ = x.run() }) {
				x.Fatal("the apply ended")
			}
			began := x.journal != nil
			var restored map[string]tree.Entry
			var err error
			// The recovery crashes too, a little later each time, and is then repeated.
			for m, done := n%3, 0; done < 2; m += 3 {
				x.nth(m, func() error { panic(crash{}) })
				if !crashes(func() { restored, err = x.recover(x.dir, stagingName, x.journal) }) {
					done++
				}
				if err != nil {
					x.Fatal(err)
				}
			}
			if x.written != nil {
				break
			}
			if !began {
				x.sh("touch -t 202001020304 .")
			}
			x.is(x.state(x.dir, true), old)
			x.follow(restored)
		}
		x.is(x.state(x.dir, false), x.state(x.want, false))
	})
}

func (x *trial) crashAtCommit() {
	const label = "commit"
	x.on(label, func() error { panic(crash{}) })
	if !crashes(func() { _, _ = x.run() }) {
		x.Fatalf("no step is labelled %s", label)
	}
}

func TestRecoveryKeepsWhatTheUserWroteSince(t *testing.T) {
	eachWay(t, func(x *trial) {
		x.crashAtCommit()
		// One edit keeps the size and the time.
		x.sh(`touch -r edit stamp; echo own >edit; touch -r stamp edit; rm stamp
echo own | tee gone tree new/mine to-dir/f; chmod 755 shut; rm -r shut; chmod 711 mode`)
		_, err := Recover(x.dir, stagingName, x.journal)
		x.names(err, `"edit.before-apply"`, `"gone.before-apply"`, `"to-dir.before-apply"`, `"to-dir/f"`, `"new"`, `"shut/f"`, `"tree/in/f"`)
		x.is(x.sh("cat edit gone tree new/mine to-dir/f"), strings.Repeat("own\n", 5))
		x.is(x.sh("cat edit.before-apply gone.before-apply to-dir.before-apply f.before-apply f.2.before-apply to-file/f"), strings.Repeat("old\n", 6))
		x.is(x.sh("ls new; ls -ld mode | cut -c1-10"), "mine\ndrwx--x--x\n")
		state := x.state(x.dir, true)
		if restored, err := Recover(x.dir, stagingName, x.journal); err != nil || restored["edit"].Kind != 0 {
			x.Errorf("again: got %v, %v", restored, err)
		}
		x.is(x.state(x.dir, true), state)
	})
}

func TestASaveDuringAnApplyIsKept(t *testing.T) {
	for name, c := range map[string]struct{ label, save, path string }{
		"in place":              {"apply.begun", "echo own >edit", "edit"},
		"by renaming":           {"apply.begun", "echo own >x; mv x gone", "gone"},
		"at a new path":         {"apply.begun", "echo own >new", "new"},
		"in a folder that goes": {"apply.begun", "echo own >tree/mine", "tree/mine"},
		"to the old inode":      {"apply.moved", "echo own >twin", "edit"},
		"into a moved folder":   {"apply.moved", `for d in .staging/*.old; do [ ! -d $d ] || echo own >$d/mine; done`, "tree/mine"},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(x *trial) {
				x.on(c.label, func() error {
					x.sh("chmod -R u+w .staging; " + c.save)
					return nil
				})
				restored, err := x.run()
				x.names(err, "changed on the host")
				x.is(x.sh("cat "+c.path+" shut/f to-dir; test ! -e .staging"), "own\nold\nold\n")
				if _, ok := restored[c.path]; ok {
					x.Errorf("the user's %s is reported as restored", c.path)
				}
			})
		})
	}
}

func TestARollbackThatCannotBeDoneKeepsTheOldFiles(t *testing.T) {
	x := newTrial(t, "echo old >f", "echo new >f")
	old := x.state(x.dir, true)
	x.crashAtCommit()
	for name, journal := range map[string][]byte{"damaged": x.journal[:9], "newer": {0xa1, 1, 2}} {
		if _, err := Recover(x.dir, stagingName, journal); !errors.Is(err, ErrUnfinished) || !strings.Contains(err.Error(), name) {
			t.Errorf("a %s journal: got %v", name, err)
		} else if e, _ := errors.AsType[*api.Error](err); strings.HasPrefix(e.Hint, "Upgrade") != (name == "newer") {
			t.Errorf("a %s journal has the hint %q", name, e.Hint)
		}
	}
	moved := x.want + "/moved"
	if err := os.Rename(x.dir, moved); err != nil {
		t.Fatal(err)
	}
	if _, err := Recover(x.dir, stagingName, x.journal); !errors.Is(err, ErrUnfinished) {
		t.Errorf("a missing project: got %v", err)
	}
	if _, err := Recover(moved, stagingName, x.journal); err != nil {
		t.Fatal(err)
	}
	x.is(x.state(moved, true), old)
}

func TestRecoveryWithoutTheStagingFolderDeletesNothing(t *testing.T) {
	x := newTrial(t, "echo old >f", "echo new >f")
	x.crashAtCommit()
	x.sh("rm -r " + stagingName)
	_, err := Recover(x.dir, stagingName, x.journal)
	x.names(err, `"f" stays as applied`)
	x.is(x.sh("cat f"), "new\n")
}

func TestGitDoesNotSeeTheStagingFolder(t *testing.T) {
	x := newTrial(t, "echo old >f", "echo new >f")
	x.sh("git init -q")
	x.crashAtCommit()
	x.is(x.sh("test -d "+stagingName+"; git status --porcelain -uall"), "?? f\n")
}
