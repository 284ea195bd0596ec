//go:build linux

package harness

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/paths"
)

// SystemPath is the PATH of a user who installed nothing.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// The identity in each world's .gitconfig.
const (
	GitName  = "Test User"
	GitEmail = "test@example.com"
)

// A World is one user's scratch computer, with a Draftbox of its own. In its
// methods a relative path starts at Project.
type World struct {
	Who      Who
	Username string
	UID, GID int
	// Dir holds the three folders below, and has room for more. Anyone can enter it.
	Dir string
	// Home is HOME, with mode 700. Project is an empty folder in it.
	Home, Project string
	// State is DRAFTBOX_HOME.
	State string
	// Bin holds the programs, and is first on PATH.
	Bin string

	t testing.TB
	*scene
}

// scene is the part of a world that [World.For] shares.
type scene struct {
	cgroups     []string
	undelegated bool
	// On a small disk, enter starts each command, and the test finds the world's files beneath root.
	enter, root string
	// vm is nil unless the sandboxes are in a real VM.
	vm *vm
	// sshd is nil unless the world has an SSH host.
	sshd *SSHD
	// outpost is nil if the test sees the sandboxes' processes for itself.
	outpost outpost

	mu      sync.Mutex
	env     map[string]string
	started []*Process
}

// An Option changes a world while it is made.
type Option func(*World)

// WithoutCgroups leaves an ordinary user with no delegated cgroups, so that no limit can be enforced.
func WithoutCgroups() Option {
	return func(w *World) {
		if w.Who == Root {
			w.t.Fatal("cgroups cannot be kept from root: use WithoutCgroups with User")
		}
		w.undelegated = true
		// On v2 they come from the user's systemd, which is looked for here.
		w.Setenv("XDG_RUNTIME_DIR", w.Mkdir(filepath.Join(w.Dir, "run")))
	}
}

// New makes a world. When the test ends it shuts Draftbox down, and fails the
// test if a process or cgroup is left or the manager reported a data race.
func New(t testing.TB, who Who, options ...Option) *World {
	t.Helper()
	if elsewhere := placeOf(t); elsewhere != nil {
		return elsewhere(t, options)
	}
	return newWorld(t, who, options...)
}

func newWorld(t testing.TB, who Who, options ...Option) *World {
	t.Helper()
	if suite.dir == "" {
		t.Fatal("call harness.Main from TestMain")
	}
	if !slices.Contains(Everyone(), who) {
		t.Fatalf("these tests cannot act as %q: use harness.Each or harness.Everyone", who)
	}
	w := &World{Who: who, t: t, scene: new(scene)}
	owner, err := caller(), error(nil)
	if who == User {
		owner, err = suite.user()
		w.check(err)
	}
	w.Username, w.UID, w.GID = owner.name, owner.uid, owner.gid
	if racing(t.Name(), who) {
		w.Bin, err = suite.programs()
	} else {
		w.Bin, err = plainPrograms()
	}
	w.check(err)
	w.Dir, err = os.MkdirTemp(suite.dir, "w")
	w.check(err)
	w.Home, w.State = filepath.Join(w.Dir, "home"), filepath.Join(w.Dir, "state")
	w.Project = filepath.Join(w.Home, "project")
	w.env = map[string]string{
		"PATH": w.Bin + ":" + SystemPath, "HOME": w.Home, "USER": w.Username, "LOGNAME": w.Username,
		"SHELL": "/bin/sh", "LANG": "C.UTF-8", paths.HomeVar: w.State, "GIT_CONFIG_NOSYSTEM": "1",
	}
	if raceEnabled {
		// Without this the manager takes a second to exit.
		w.env["GORACE"] = "atexit_sleep_ms=0"
	}
	t.Cleanup(w.close)

	w.check(os.Chown(w.Dir, w.UID, w.GID))
	w.Chmod(w.Dir, 0o755)
	w.Mkdir(w.Project)
	w.Chmod(w.Home, 0o700)
	w.Chmod(w.Mkdir(w.State), 0o700)
	w.Write(filepath.Join(w.Home, ".gitconfig"),
		"[user]\n\tname = "+GitName+"\n\temail = "+GitEmail+"\n[init]\n\tdefaultBranch = main\n"+
			// Nothing may go on in the background after a commit.
			"[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n")
	for _, option := range options {
		option(w)
	}
	w.check(w.makeCgroups())
	return w
}

// For returns the same world with helpers that fail t, for use in a subtest.
func (w *World) For(t testing.TB) *World {
	view := *w
	view.t = t
	return &view
}

// Setenv sets a variable for the world's later commands.
func (w *World) Setenv(name, value string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.env[name] = value
}

// Getenv returns one of the world's variables.
func (w *World) Getenv(name string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.env[name]
}

// Environ returns the world's variables as NAME=VALUE.
func (w *World) Environ() (env []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(w.env)) {
		env = append(env, name+"="+w.env[name])
	}
	return env
}

// Paths names the files of the world's Draftbox.
func (w *World) Paths() paths.Home {
	return paths.Home{State: w.root + w.State, Config: w.root + w.State}
}

// Eventually is [Eventually] for the world's test.
func (w *World) Eventually(what string, cond func() bool) {
	w.t.Helper()
	Eventually(w.t, what, cond)
}

func (w *World) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
