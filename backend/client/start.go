package client

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

func dialOrStart(ctx context.Context, home paths.Home, start func(context.Context, paths.Home) error) (net.Conn, error) {
	for tries := 0; ; tries++ {
		// The manager that a start finds may step aside a moment later.
		conn, err := paths.Dial(ctx, home.Socket())
		if err == nil || tries == 2 {
			return conn, err
		}
		if err := start(ctx, home); err != nil {
			return nil, err
		}
	}
}

// startManager returns once a manager listens in home. Of several that are
// started at once, one stays.
func startManager(ctx context.Context, home paths.Home) error { return startReplacing(ctx, home, "") }

// startReplacing is startManager with a value for --replace, or "".
func startReplacing(ctx context.Context, home paths.Home, replace string) error {
	manager, err := paths.Program("draftboxd")
	if err != nil {
		return err
	}
	failed := func(err error) error {
		return api.Errorf(api.CodeUnavailable, "the manager did not start: %v", err).
			Hintf("Check that you own %s and can write to it, and see %s.", home.State, filepath.Base(home.Log()))
	}
	if err := os.MkdirAll(home.State, 0o700); err != nil {
		return failed(err)
	}
	log, err := os.OpenFile(home.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return failed(err)
	}
	defer log.Close()
	report, reportEnd, err := os.Pipe()
	if err != nil {
		return failed(err)
	}
	defer report.Close()

	cmd := exec.Command(manager, "--on-demand", "--state", home.State, "--config", home.Config)
	if replace != "" {
		cmd.Args = append(cmd.Args, "--replace", replace)
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = home.State, reportEnd, log
	cmd.Env = append(os.Environ(), "PATH="+pathOutside(currentProject(), os.Getenv("PATH")))
	program.Detach(cmd)
	err = cmd.Start()
	_ = reportEnd.Close()
	if err != nil {
		return failed(err)
	}
	go func() { _ = cmd.Wait() }()
	defer context.AfterFunc(ctx, func() { _ = report.Close() })()

	// The manager writes one line: null, or why it gives up.
	var failure *api.Error
	if err := json.NewDecoder(io.LimitReader(report, 1<<20)).Decode(&failure); err != nil {
		return failed(err)
	}
	if failure != nil {
		return failure
	}
	return nil
}

// currentProject returns the git root above the current folder, or else that
// folder, or "" where it is the home folder or above it.
func currentProject() string {
	dir, _ := os.Getwd()
	dir, _ = hostpath.Real(dir)
	home, _ := os.UserHomeDir()
	home, _ = hostpath.Real(home)
	for root := dir; root != filepath.Dir(root) && !holds(root, home); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root
		}
	}
	if holds(dir, home) || holds("/usr", dir) {
		return ""
	}
	return dir
}

func holds(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && dir != "" && filepath.IsLocal(rest)
}

// pathOutside drops a project's own folders from a PATH. The manager outlives
// this command, and must never take a program from them.
func pathOutside(project, path string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool {
		resolved, _ := hostpath.Real(dir)
		return !filepath.IsAbs(dir) || holds(project, dir) || holds(project, resolved)
	}), string(filepath.ListSeparator))
}
