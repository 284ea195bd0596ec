//go:build unix

package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

const stagingName = ".staging"

// trial is a project, a plan that turns it into another folder, and a database.
type trial struct {
	*testing.T
	host
	dir, want string
	plan      Plan
	journal   []byte
	written   map[string]Written
}

// newTrial makes both folders by shell scripts.
func newTrial(t *testing.T, before, after string) *trial {
	t.Helper()
	x := &trial{T: t, host: thisHost, dir: t.TempDir(), want: t.TempDir()}
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", x.dir, x.want).Run() })
	x.sh(before + "\nfind . ! -type l -exec touch -t 202001020304 {} +")
	x.sh("cd " + x.want + "\n" + after)
	old, next := x.entries(x.dir), x.entries(x.want)
	all := maps.Clone(old)
	maps.Copy(all, next)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if x.describe(x.dir, old[path]) != x.describe(x.want, next[path]) {
			x.plan.Steps = append(x.plan.Steps, Step{path, old[path], next[path]})
		}
	}
	x.plan.Staging, x.plan.Barred = stagingName, func(path string, _ bool) bool { return path == ".env" }
	x.plan.Open = func(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
		return os.Open(filepath.Join(x.want, e.Path))
	}
	x.plan.Begin = func(journal []byte) error {
		x.journal = journal
		return nil
	}
	x.plan.Commit = func(written map[string]Written) error {
		err := x.at("commit")
		if err == nil {
			x.journal, x.written = nil, written
		}
		return err
	}
	return x
}

func (x *trial) sh(script string) string {
	x.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = x.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + x.want}
	out, err := cmd.CombinedOutput()
	if err != nil {
		x.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (x *trial) entries(dir string) map[string]tree.Entry {
	entries := map[string]tree.Entry{}
	if err := filepath.Walk(dir, func(full string, info fs.FileInfo, err error) error {
		if path, beneath := strings.CutPrefix(full, dir+"/"); beneath && err == nil {
			e := tree.FromInfo(path, info)
			e.Target, _ = os.Readlink(full)
			entries[path] = e
		}
		return err
	}); err != nil {
		x.Fatal(err)
	}
	return entries
}

func (x *trial) describe(dir string, e tree.Entry) string {
	var content []byte
	if e.Kind == tree.File {
		content, _ = os.ReadFile(filepath.Join(dir, e.Path))
	}
	return fmt.Sprintf("%q %d %o %q %q", e.Path, e.Kind, e.Perm, e.Target, content)
}

// state describes a folder, and if exact its inodes and mtimes too.
func (x *trial) state(dir string, exact bool) string {
	var lines []string
	for _, e := range x.entries(dir) {
		line := x.describe(dir, e)
		if exact {
			line += fmt.Sprint(" ", e.Inode, e.Modified)
		}
		lines = append(lines, line)
	}
	if info, err := os.Stat(dir); err == nil && exact {
		lines = append(lines, fmt.Sprint(info.ModTime()))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (x *trial) is(got, want string) {
	x.Helper()
	if got != want {
		x.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (x *trial) run() (map[string]tree.Entry, error) { return x.apply(x.Context(), x.dir, x.plan) }

func (x *trial) succeeds() {
	x.Helper()
	if _, err := x.run(); err != nil {
		x.Fatal(err)
	}
	x.is(x.state(x.dir, false), x.state(x.want, false))
}

// refuses wants an error that holds all the words, and nothing changed.
func (x *trial) refuses(words ...string) {
	x.Helper()
	old := x.state(x.dir, true)
	_, err := x.run()
	x.names(err, words...)
	x.is(x.state(x.dir, true), old)
	if x.journal != nil {
		x.Error("the apply began")
	}
}

func (x *trial) names(err error, words ...string) {
	x.Helper()
	if err == nil || errors.Is(err, ErrUnfinished) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		x.Fatalf("got %v, want an error with %q", err, words)
	}
}

// on does something at the first step with that label.
func (x *trial) on(label string, do func() error) {
	x.at = func(at string) error {
		if at != label || do == nil {
			return nil
		}
		once := do
		do = nil
		return once()
	}
}

type crash struct{}

// crashes runs do, and reports whether a panic with crash ended it.
func crashes(do func()) (crashed bool) {
	defer func() {
		cause := recover()
		if _, crashed = cause.(crash); cause != nil && !crashed {
			panic(cause)
		}
	}()
	do()
	return false
}

func (x *trial) pretend(can abilities) {
	x.probe = func(*os.Root) (abilities, error) { return can, nil }
}
