package client

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// Upgrading is [Local], but before its first request it has an older manager replaced by the one
// beside this program. If that would lose something, or fails, it calls kept and uses the one that runs.
func Upgrading(home paths.Home, kept func(why error)) *Client {
	var once sync.Once
	return overSocket(func(ctx context.Context) (net.Conn, error) {
		once.Do(func() {
			if err := upgrade(ctx, home); err != nil && ctx.Err() == nil {
				kept(err)
			}
		})
		return dialOrStart(ctx, home, startManager)
	})
}

// upgrade costs one read of a file where the manager is up to date.
func upgrade(ctx context.Context, home paths.Home) error {
	// The first release has no such file.
	if running, _ := os.ReadFile(home.ManagerVersion()); !api.Supersedes(api.Version, string(running)) {
		return nil
	}
	conn, err := paths.Dial(ctx, home.Socket())
	if err != nil {
		return nil
	}
	_ = conn.Close()
	return startReplacing(ctx, home, "older")
}

// Restart starts the manager beside this program, in place of any that is not newer. Runs go on.
func Restart(ctx context.Context, home paths.Home) error {
	return startReplacing(ctx, home, "any")
}

// StepAside ends the manager, and leaves its sandboxes running for the next one.
// Without force it fails with [api.CodeWrongState] if that would lose something.
func (c *Client) StepAside(ctx context.Context, force bool) error {
	return c.do(ctx, http.MethodPost, "/v1/step-aside?force="+strconv.FormatBool(force), nil)
}

// Displace is for a manager that finds another in its home. It has that one step aside if it is
// older and would lose nothing, or with force unless it is newer.
func Displace(ctx context.Context, home paths.Home, force bool) (leaves bool, _ error) {
	running := IfRunning(home)
	defer running.Close()
	info, err := running.Info(ctx)
	switch {
	case err != nil:
	case api.Supersedes(info.Version, api.Version):
		if force {
			return false, api.Errorf(api.CodeWrongState, "the manager is version %s, and newer than this %s", info.Version, api.Version).
				Hintf("Use the newer draftbox. To go back to this one, run `draftbox shutdown`.")
		}
		return false, nil
	case info.StepsAside && (force || api.Supersedes(api.Version, info.Version)):
		err = running.StepAside(ctx, force)
	case force:
		err = terminate(info.PID)
	case !info.StepsAside && api.Supersedes(api.Version, ""):
		err = api.Errorf(api.CodeWrongState, "it is too old to tell whether it is busy")
	default:
		return false, nil
	}
	switch {
	case err == nil || errors.Is(err, ErrNotRunning) || api.IsCode(err, api.CodeUnavailable):
		// One that stopped answering is on its way out.
		return true, nil
	case api.IsCode(err, api.CodeWrongState):
		return false, api.Errorf(api.CodeWrongState, "the manager is still version %s and not %s, since %v", info.Version, api.Version, err).
			Hintf("`draftbox restart` replaces it, and runs go on.")
	}
	return false, err
}

// terminate ends a manager that cannot step aside. Its runs outlast a signal, and on Windows a kill.
func terminate(pid int) error {
	// Seen from another PID namespace, the number is not the manager's.
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
	process, err := os.FindProcess(pid)
	switch {
	case err != nil:
	case pid <= 0 || pid == os.Getpid() || runtime.GOOS == "linux" && string(name) != "draftboxd\n":
		err = errors.New("no draftboxd has that number here")
	case runtime.GOOS == "windows":
		err = cmp.Or(process.Kill(), process.Release())
	default:
		err = process.Signal(syscall.SIGTERM)
	}
	if err != nil && !errors.Is(err, os.ErrProcessDone) {
		return api.Errorf(api.CodeConflict, "the manager, process %d, cannot be ended: %v", pid, err).Hintf("End that draftboxd yourself, and try again. Runs go on.")
	}
	return nil
}
