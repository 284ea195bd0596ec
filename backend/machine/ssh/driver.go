package ssh

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

// WarningNoLinger is the code of a warning that systemd may end the guest when the link is down.
const WarningNoLinger = "no_linger"

// driver turns the guest of one host on and off, and reaches it.
type driver struct {
	spec     machine.Spec
	address  api.SSHAddress
	record   *recordfile.File[record]
	guest    shell.Guest
	progress *steps.Tracker

	mu sync.Mutex
	// busy is starting or stopping, while that lasts.
	busy api.MachineState
	// failure is that of the last start, stop or dial.
	failure *api.Error
}

func (d *driver) set(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *driver) Log() []string { return d.progress.Lines() }

func (*driver) CheckSize(api.MachineSize) error               { return errSize() }
func (*driver) Resize(context.Context, api.MachineSize) error { return errSize() }

func (d *driver) Status(context.Context) api.Machine {
	d.mu.Lock()
	busy, failure := d.busy, d.failure
	d.mu.Unlock()
	// Second, since a start or a stop writes it before it ends.
	r, err := d.record.Get()
	if unread, ok := errors.AsType[*api.Error](err); ok {
		failure = unread
	}
	m := api.Machine{
		Kind: api.MachineSSH, Arch: r.Arch, MachineSize: r.Size, Steps: d.progress.Snapshot(),
		MachineAddress: api.MachineAddress{SSH: new(d.address)}, Where: api.Text(d.address.Host),
	}
	switch {
	case busy != "":
		m.State = busy
	case failure != nil && r.On, err != nil:
		m.State = api.MachineUnreachable
	case failure != nil:
		m.State = api.MachineBroken
	case r.On:
		m.State = api.MachineRunning
	case r.Arch != "":
		m.State = api.MachineStopped
	default:
		m.State = api.MachineAbsent
	}
	if failure != nil && busy == "" {
		m.Problem = machine.ProblemOf(failure)
	}
	if r.WentOff != "" {
		m.Warnings = append(m.Warnings, api.Warning{Code: api.WarningWentOff, Message: r.WentOff, Hint: "The machine starts again when it is needed."})
	}
	if r.NoLinger {
		m.Warnings = append(m.Warnings, api.Warning{
			Code: WarningNoLinger, Message: "systemd may end the runs on the host once you have no connection to it, as when this computer sleeps",
			Hint: "Run `loginctl enable-linger` there.",
		})
	}
	return m
}

// settle keeps an outcome for Status, and logs it if it is news.
func (d *driver) settle(ctx context.Context, err error) error {
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	failure, known := errors.AsType[*api.Error](err)
	if err != nil && !known {
		failure = api.Errorf(CodeFailed, "%v", err).Hintf("Try again.")
	}
	var old *api.Error
	d.set(func() { old, d.failure = d.failure, failure })
	switch {
	case failure == nil:
		return nil
	case old == nil || old.Detail != failure.Detail:
		d.progress.Note(failure.Detail)
	}
	return failure
}

// Dial installs this build's guest if the host has another.
func (d *driver) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	s, err := d.dial(ctx)
	if api.IsCode(err, api.CodeMachineOff) {
		return nil, err
	}
	// Whatever kept the manager from the guest, its runs may be alive.
	if e, ok := errors.AsType[*api.Error](err); ok {
		err = unreachable("%s", e.Detail).Hintf("%s", e.Hint)
	}
	if err := d.settle(ctx, err); err != nil {
		return nil, err
	}
	return s, nil
}

func (d *driver) dial(ctx context.Context) (*shell.Session, error) {
	r, err := d.record.Get()
	if err != nil {
		return nil, err
	} else if !r.On {
		return nil, d.errOff("it is stopped")
	}
	for installed := false; ; installed = true {
		v, err := open(ctx, d.spec, "", func(string) {})
		if err != nil {
			return nil, err
		}
		program, err := d.stillOn(v, r)
		switch {
		case err != nil:
		case v.has(program):
			// An AppArmor profile goes by the path, so the guest runs from one that outlasts upgrades.
			err = send(v, enter+`[ draftbox-guest -ef `+program+` ] || ln -f `+program+` draftbox-guest || exit 1; exec "$PWD/draftbox-guest" takeover guest`)
			if err == nil {
				return v.Session, nil
			}
			err = explain(d.address, "", err)
		case installed:
			err = unfit("the guest is gone from %s as soon as it is installed", d.address.Host).Hintf("Check what cleans its folder %s.", d.address.Dir)
		default:
			err = d.install(ctx, v)
		}
		if _ = v.Close(); err != nil {
			return nil, err
		}
	}
}

// stillOn is [facts.program], unless the host has lost its guest for certain.
func (d *driver) stillOn(v visit, r record) (program string, err error) {
	var why string
	switch {
	case v.facts["folder"] == "":
		why = "its folder is gone from the host"
	case r.Boot != "" && r.Boot != v.text("boot"):
		why = "the host was restarted"
	default:
		if program, err = v.program(d.address.Host, &d.guest); err == nil {
			// These facts are not worth failing for.
			_ = d.record.Update(v.note)
		}
		return program, err
	}
	if err := d.record.Update(func(r *record) { r.On, r.WentOff = false, why }); err != nil {
		return "", err
	}
	d.set(func() { d.failure = nil })
	d.progress.Note("The machine is off: " + why)
	return "", d.errOff(why)
}

func (d *driver) errOff(why string) error {
	return api.Errorf(api.CodeMachineOff, "machine %s is not running: %s", d.spec.Name, why).Hintf("Start it with `draftbox machine start %s`.", d.spec.Name)
}

func (f facts) has(program string) bool {
	return slices.Contains(strings.Fields(f["installed"]), program)
}

func (f facts) note(r *record) {
	r.Arch, r.Size, r.Boot, r.NoLinger = f.arch(), f.size(), f.text("boot"), f["lingers"] == "no"
}
