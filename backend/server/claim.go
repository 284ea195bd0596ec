package server

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// ErrRunning says that another manager serves the home.
var ErrRunning = api.Errorf(api.CodeConflict, "a manager is running already").Hintf("Use it, end it with `draftbox shutdown`, or take its place with `draftbox serve --replace any`.")

// Displace asks the manager that is running to make way, and reports whether it does.
type Displace func(ctx context.Context) (leaves bool, _ error)

// Claim makes this process the one manager of home, until release is called. Displace may be nil.
func Claim(ctx context.Context, home paths.Home, displace Displace) (release func(), _ error) {
	for _, dir := range []string{home.State, home.Config} {
		if err := paths.MakePrivate(dir); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// The clients of a manager that leaves start their own, which must not get ahead of the one that displaced it.
	next, lock := flock.New(home.NextLock()), flock.New(home.Lock())
	defer next.Close()
	// Whoever holds the lock is either about to listen or about to exit.
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		isNext, err := next.TryLock()
		if isNext {
			var locked bool
			if locked, err = lock.TryLock(); locked {
				return announce(home, lock), nil
			}
		}
		switch {
		case err != nil:
			return nil, err
		case !listens(ctx, home):
		case displace == nil:
			return nil, ErrRunning
		case isNext:
			switch leaves, err := displace(ctx); {
			case ctx.Err() != nil:
				// It hangs, which the error below tells better.
			case err != nil:
				return nil, err
			case !leaves:
				return nil, ErrRunning
			}
		}
	}
	return nil, api.Errorf(api.CodeUnavailable, "another manager holds %s and does not answer", home.Lock()).Hintf("End that draftboxd process, and try again.")
}

func listens(ctx context.Context, home paths.Home) bool {
	conn, err := paths.Dial(ctx, home.Socket())
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// announce tells clients this manager's version, which spares each command a request.
func announce(home paths.Home, lock *flock.Flock) (release func()) {
	if os.WriteFile(home.ManagerVersion(), []byte(api.Version), 0o600) != nil {
		// The disk may be full. Clients then ask.
		_ = os.Remove(home.ManagerVersion())
	}
	return func() {
		_ = os.Remove(home.ManagerVersion())
		_ = lock.Unlock()
	}
}
