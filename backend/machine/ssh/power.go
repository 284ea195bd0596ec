package ssh

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

// The steps of a start, in order.
const (
	stepConnect = "connect"
	stepGuest   = "guest"
)

var stepTitles = map[string]string{stepConnect: "Connect", stepGuest: "Install the guest"}

const (
	stopWithin   = 3 * time.Minute
	deleteWithin = 30 * time.Minute

	// Any guest that ran has left its lock.
	stopScript = enter + `[ ! -e guest/lock ] || for program in ` + shell.Installed + ` draftbox-guest; do ` +
		`[ ! -x "$program" ] || { "./$program" stop guest || exit 1; break; }; done; `
	// Overlays leave folders of mode 000, and a sandbox can make more. Neither command follows a link in them.
	deleteScript = stopScript + `cd /; rm -rf "$dir" 2>/dev/null || { chmod -R u+rwx "$dir"; rm -rf "$dir"; }`
)

// Start connects and installs. The guest itself starts with the first dial.
func (d *driver) Start(ctx context.Context) error {
	d.progress.Plan(stepConnect, stepGuest)
	d.set(func() { d.busy, d.failure = api.MachineStarting, nil })
	defer d.set(func() { d.busy = "" })
	defer d.progress.Save()
	err := d.settle(ctx, d.start(ctx))
	if err == nil || ctx.Err() != nil {
		d.progress.Plan()
	} else {
		d.progress.Change(func(s *api.MachineStep) {
			s.State, s.EndedAt, s.Detail = api.StepFailed, new(time.Now().UTC()), api.Text(err.Error())
		})
	}
	return err
}

func (d *driver) start(ctx context.Context) error {
	if _, err := d.record.Get(); err != nil {
		return err
	}
	d.progress.Begin(stepConnect)
	v, err := open(ctx, d.spec, "", d.progress.Note)
	if err != nil {
		return err
	}
	defer v.Close()
	program, err := v.program(d.address.Host, &d.guest)
	if err != nil {
		return err
	}
	d.progress.Begin(stepGuest)
	if !v.has(program) {
		if err := d.install(ctx, v); err != nil {
			return err
		}
	}
	return d.record.Update(func(r *record) {
		v.note(r)
		r.On, r.WentOff = true, ""
	})
}

// install uses up the visit.
func (d *driver) install(ctx context.Context, v visit) error {
	return d.guest.Install(v.arch(), !v.lacks("gzip"), func(script string, input io.Reader) error {
		return d.finish(ctx, v, shell.InstallWithin, "the guest could not be installed", enter+script, input)
	})
}

// finish runs a visit's last script. Its shell never reads on, or it would take the input for scripts.
func (d *driver) finish(ctx context.Context, v visit, within time.Duration, undone, script string, input io.Reader) error {
	err := v.Finish(ctx, within, io.MultiReader(strings.NewReader(script+"; exit\n"), input), d.progress.Note)
	return explain(d.address, undone, err)
}

// Stop ends the guest, if the manager could not ask it to leave. The host stays on.
func (d *driver) Stop(ctx context.Context) error {
	r, err := d.record.Get()
	if err == nil && r.On {
		err = d.turnOff(ctx, stopWithin, "the guest could not be stopped", stopScript+"true")
	}
	if err == nil {
		d.progress.Plan()
		err = d.record.Update(func(r *record) { r.On, r.WentOff = false, "" })
	}
	return d.settle(ctx, err)
}

// Delete removes the machine's own folder from the host, and leaves the one around it.
func (d *driver) Delete(ctx context.Context) error {
	_, err := d.record.Get()
	if err == nil {
		err = d.turnOff(ctx, deleteWithin, "the machine's folder could not be deleted", deleteScript)
	}
	if err == nil {
		d.progress.Plan()
		err = d.record.Update(func(r *record) { *r = record{} })
	}
	return d.settle(ctx, err)
}

func (d *driver) turnOff(ctx context.Context, within time.Duration, undone, script string) error {
	d.set(func() { d.busy = api.MachineStopping })
	defer d.set(func() { d.busy = "" })
	defer d.progress.Save()
	v, err := open(ctx, d.spec, "", func(string) {})
	if err != nil {
		return err
	}
	defer v.Close()
	if err := v.owned(d.address.Host); err != nil || v.facts["folder"] == "" {
		return err
	}
	return d.finish(ctx, v, within, undone, script, strings.NewReader(""))
}
