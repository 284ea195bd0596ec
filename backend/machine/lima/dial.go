package lima

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

func errOff(why string) error {
	return api.Errorf(api.CodeMachineOff, "%s", why).Hintf("Run `draftbox machine start lima`.")
}

// Dial implements machine.Driver. It installs this build's guest if the VM has another.
func (d *Driver) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if !d.alive(ctx) || !d.ready() {
		return nil, errOff("the VM is not running")
	}
	t, err := d.usable()
	if err != nil {
		return nil, err
	}
	for installed := false; ; installed = true {
		program, err := d.guest.Path(d.arch())
		if err != nil {
			return nil, explain("reached", err)
		}
		s, files, err := d.open(ctx, t, `exec "$PWD/`+program+`" connect "$PWD/guest"`, d.progress.Note)
		if ctx.Err() != nil && err != nil {
			return nil, ctx.Err()
		}
		d.set(func() { d.silent = err != nil })
		if err != nil {
			return nil, errOff("the VM cannot be reached: " + err.Error())
		}
		if slices.Contains(files, program) {
			return d.watched(s, t), nil
		}
		_ = s.Close()
		if installed {
			return nil, explain("reached", errors.New("the guest is gone as soon as it is installed"))
		}
		if err := d.installGuest(ctx, t); err != nil {
			return nil, explain("given this version's guest", err)
		}
	}
}

// link is a session with the guest. While it is open, the VM's clock follows this computer's.
type link struct {
	*shell.Session
	stop func()
}

func (l link) Close() error {
	l.stop()
	return l.Session.Close()
}

func (d *Driver) watched(s *shell.Session, t tools) link {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		_ = s.Wait()
		cancel()
	}()
	// Round drops the monotonic reading, which on some systems rests during sleep.
	last := d.now().Round(0)
	go func() {
		defer close(done)
		for wrong := false; sleep(ctx, d.clockEvery) == nil; {
			now := d.now().Round(0)
			wrong, last = wrong || (now.Sub(last)-d.clockEvery).Abs() > maxSkew, now
			if wrong {
				_, err := d.probe(ctx, t)
				// The time that this took is no jump.
				wrong, last = err != nil, d.now().Round(0)
			}
		}
	}()
	return link{s, func() { cancel(); <-done }}
}

// clockEvery is how often this computer's clock is looked at for a jump, as after a sleep.
const clockEvery = 5 * time.Second
