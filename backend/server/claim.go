package server

import (
	"context"
	"time"

	"github.com/gofrs/flock"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// ErrRunning says that another manager serves the home.
var ErrRunning = api.Errorf(api.CodeConflict, "a manager is running already").Hintf("Use it, or end it with `draftbox shutdown`.")

// Claim makes this process the one manager of home, until release is called.
func Claim(ctx context.Context, home paths.Home) (release func(), _ error) {
	for _, dir := range []string{home.State, home.Config} {
		if err := paths.MakePrivate(dir); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(home.Lock())
	// Whoever holds the lock is either about to listen or about to exit.
	for ctx.Err() == nil {
		if locked, err := lock.TryLock(); err != nil || locked {
			return func() { _ = lock.Unlock() }, err
		}
		if conn, err := paths.Dial(ctx, home.Socket()); err == nil {
			_ = conn.Close()
			return nil, ErrRunning
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil, api.Errorf(api.CodeUnavailable, "another manager holds %s and does not answer", home.Lock()).Hintf("End that draftboxd process, and try again.")
}
