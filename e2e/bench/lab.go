//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// A lab is a scratch DRAFTBOX_HOME, used with the caller's own PATH and toolchains.
type lab struct {
	dir, draftbox string
	home          paths.Home
	env           []string
	// output takes what commands print. Pipes would add the reader's time to each sample.
	output *os.File
}

// A project is a git repository with a sandbox that is running.
type project struct {
	dir, sandbox string
	files        int
}

func newLab() (*lab, error) {
	// Without links, as /proc shows it.
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temp, "draftbox-bench-")
	if err != nil {
		return nil, err
	}
	state := filepath.Join(dir, "state")
	bin, err := harness.Programs(filepath.Join(dir, "bin"))
	l := &lab{
		dir: dir, draftbox: filepath.Join(bin, "draftbox"), home: paths.Home{State: state, Config: state},
		env: append(os.Environ(), paths.HomeVar+"="+state),
	}
	if err == nil {
		l.output, err = os.OpenFile(filepath.Join(dir, "output"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, harness.RemoveAll(dir))
	}
	return l, nil
}

func (l *lab) close() error {
	_, err := l.time(context.Background(), "/", l.draftbox, "shutdown")
	return errors.Join(err, l.output.Close(), harness.RemoveAll(l.dir))
}

// time runs a command, which must succeed, and returns how long its process took.
func (l *lab) time(ctx context.Context, dir string, args ...string) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	if err := l.output.Truncate(0); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, l.env, l.output, l.output
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", cmd, err, l.printed())
	}
	return took, nil
}

func (l *lab) timer(ctx context.Context, dir string, args ...string) timer {
	return func() (time.Duration, error) { return l.time(ctx, dir, args...) }
}

// in is the command that runs another in a sandbox.
func (l *lab) in(sandbox string, command ...string) []string {
	return append([]string{l.draftbox, "exec", sandbox, "--"}, command...)
}

// printed is the output of the last command.
func (l *lab) printed() string {
	printed, _ := os.ReadFile(l.output.Name())
	return string(printed)
}

// token has the manager, which must be running, issue one.
func (l *lab) token(ctx context.Context, request api.CreateToken) (_ api.Info, secret string, _ error) {
	owner := client.IfRunning(l.home)
	defer owner.Close()
	info, err := owner.Info(ctx)
	if err != nil {
		return info, "", err
	}
	token, err := owner.CreateToken(ctx, request)
	return info, token.Secret, err
}

// runOver runs true in a sandbox, and waits for it.
func runOver(ctx context.Context, c *client.Client, sandbox string) error {
	run, err := c.CreateRun(ctx, sandbox, api.CreateRun{Command: []api.Text{"true"}, Wait: true})
	if err == nil && (run.ExitCode == nil || *run.ExitCode != 0) {
		err = fmt.Errorf("true failed (%s): %s", run.Reason, run.Stderr)
	}
	return err
}

func (l *lab) newProject(ctx context.Context, files int) (project, error) {
	dir, err := l.newTree(ctx, files, func(variant int) string { return strconv.Itoa(variant) + "\n" })
	p := project{dir: dir, sandbox: filepath.Base(dir), files: files}
	if err == nil {
		_, err = l.time(ctx, dir, l.draftbox, "create", "--name", p.sandbox)
	}
	return p, err
}

func sourcePath(i int) string {
	return filepath.Join("src", strconv.Itoa(i/2500), strconv.Itoa(i/50%50), strconv.Itoa(i)+".txt")
}

// sourceText has from 40 bytes to 8 KB.
func sourceText(variant int) string {
	return strings.Repeat(fmt.Sprintf("%39d\n", variant), 1+2*variant)
}

// newTree makes a git repository. Its files have one of 100 contents, which spares git from writing an object for each.
func (l *lab) newTree(ctx context.Context, files int, content func(variant int) string) (string, error) {
	dir, err := os.MkdirTemp(l.dir, "project-")
	if err != nil {
		return "", err
	}
	for i := range files {
		path := filepath.Join(dir, sourcePath(i))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(content(i%100)), 0o644); err != nil {
			return "", err
		}
	}
	const commit = `export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1; git init -q; git add -A
		git -c gc.auto=0 -c maintenance.auto=false -c user.name=Bench -c user.email=bench@example.com commit -q -m "Add files"`
	_, err = l.time(ctx, dir, "sh", "-ec", commit)
	return dir, err
}
