//go:build linux

// Package harness runs Draftbox's real programs in scratch worlds, as root and
// as an ordinary user.
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//
//	func TestEcho(t *testing.T) {
//		harness.Each(t, func(t *testing.T, w *harness.World) {
//			if got := w.MustDraftbox("run", "--", "echo", "hi"); got != "hi\n" {
//				t.Errorf("got %q", got)
//			}
//		})
//	}
//
// Worlds share nothing but the programs and the user's account, so tests may
// run in parallel. Helpers fail the world's own test; see [World.For].
package harness

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Patience bounds each command and each wait, unless a test gives another time.
const Patience = 2 * time.Minute

// Who is the kind of user that a world belongs to.
type Who string

const (
	// Root exists only when the tests run as root.
	Root Who = "root"
	// User is an ordinary user: a new one if the tests run as root, else the caller.
	User Who = "user"
)

// suite is what the worlds of one test process share. Each part is made at first use.
var suite struct {
	dir      string
	programs func() (string, error)
	user     func() (account, error)
	// created is the name of the user to remove at the end.
	created string
}

// Main runs the tests, removes what they shared and exits. Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", ownName(""))
	if err == nil {
		// Sandboxes report paths without links.
		suite.dir, err = resolve(dir)
	}
	if err = errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		os.Exit(1)
	}
	suite.programs, suite.user = sync.OnceValues(programs), sync.OnceValues(ordinaryUser)
	sweepCgroups()
	code := m.Run()
	if err := errors.Join(RemoveAll(dir), removeUser(suite.created)); err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		code = 1
	}
	os.Exit(code)
}

// Everyone lists the kinds of user that these tests can be.
func Everyone() []Who {
	if os.Geteuid() == 0 {
		return []Who{Root, User}
	}
	return []Who{User}
}

// fullVar, when set, repeats every scenario as root.
const fullVar = "DRAFTBOX_TEST_FULL"

// sameForRoot matches long tests of the manager's own reasoning, whose mounts and files others try as root.
var sameForRoot = regexp.MustCompile(`^Test(DraftsAgreeWithAModel|Sync|ApplyMerges|AConflictChanges|Conflicts|Review|FrozenFrom|FrozenLayers|` +
	`WhatTheUserDoes|Rego|Policy|ProjectsDraftboxItself)`)

// Each runs a scenario as a subtest for each of [Everyone], in a new world.
func Each(t *testing.T, scenario func(t *testing.T, w *World), options ...Option) {
	t.Helper()
	for _, who := range Everyone() {
		// Lima refuses root.
		if who == Root && (placeOf(t) != nil || os.Getenv(fullVar) == "" && sameForRoot.MatchString(t.Name())) {
			continue
		}
		t.Run(string(who), func(t *testing.T) { scenario(t, New(t, who, options...)) })
	}
}

// Eventually waits until cond holds, and fails the test if [Patience] runs out first.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	if !poll(Patience, cond) {
		t.Fatalf("waited %v for this in vain: %s", Patience, what)
	}
}

func poll(limit time.Duration, cond func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

const namePrefix = "dbxtest-"

// ownName names a user, cgroup or folder so that a later run can tell whether its maker lives.
func ownName(suffix string) string { return namePrefix + strconv.Itoa(os.Getpid()) + "-" + suffix }

// abandoned reports whether name came from ownName in a process that is gone.
func abandoned(name string) bool {
	rest, ours := strings.CutPrefix(name, namePrefix)
	number, _, _ := strings.Cut(rest, "-")
	pid, err := strconv.Atoi(number)
	return ours && err == nil && pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH)
}
