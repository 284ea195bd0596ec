// Package lima is the machine in a Lima VM. It runs limactl and ssh, and treats
// all that they and the VM print as untrusted text.
package lima

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
	"github.com/draftbox-dev/draftbox/backend/paths"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

// Name is the machine's name.
const Name = api.MachineLima

// The codes of this machine's own errors.
const (
	// CodeToolMissing says that limactl, ssh or QEMU is not installed, or is too old.
	CodeToolMissing api.Code = "vm_tool_missing"
	// CodeNotIsolated says that Lima's settings would give the VM something of this computer.
	CodeNotIsolated api.Code = "vm_not_isolated"
	// CodeFailed says that the VM could not be made, started, stopped or deleted.
	CodeFailed api.Code = "vm_failed"
)

const hintMend = "Run `draftbox machine start lima`, which mends it and keeps its drafts."

// Driver makes, starts, stops and reaches the VM of one home.
type Driver struct {
	host host
	// The VM's files are not looked at until something asks about it.
	layout   func() layout
	record   *recordfile.File[record]
	guest    shell.Guest
	progress *steps.Tracker
	// Tests put this computer to sleep with these.
	now        func() time.Time
	clockEvery time.Duration

	mu sync.Mutex
	// busy is starting or stopping, while that lasts.
	busy api.MachineState
	// failure is why the last start failed.
	failure *api.Error
	// silent says that the VM runs, and did not answer when last asked.
	silent bool
}

var _ machine.Managed = (*Driver)(nil)

// New returns the driver of a home's VM, which need not exist.
func New(home paths.Home) *Driver { return newDriver(home, thisHost()) }

func newDriver(home paths.Home, h host) *Driver {
	d := &Driver{host: h, layout: sync.OnceValue(func() layout { return findLayout(home, h) }), now: time.Now, clockEvery: clockEvery}
	d.record = openRecord(d.layout)
	d.progress = steps.New(func() string { return d.layout().log() }, stepTitles)
	d.guest.Find = paths.GuestFor
	return d
}

// Log implements machine.Managed.
func (d *Driver) Log() []string { return d.progress.Lines() }

// Status implements machine.Managed. It starts no process.
func (d *Driver) Status(ctx context.Context) api.Machine {
	vmType := d.host.vmType()
	m := api.Machine{Kind: Name, VMType: vmType, Arch: d.arch(), MachineSize: d.size(), Resizable: vmType != limatemplates.WSL2}
	d.mu.Lock()
	busy, failure, silent := d.busy, d.failure, d.silent
	d.mu.Unlock()
	m.Steps = d.progress.Snapshot()

	var problem error
	if failure != nil {
		problem = failure
	}
	switch alive := busy == "" && d.alive(ctx); {
	case busy != "":
		m.State = busy
	case alive && d.ready() && !silent:
		m.State = api.MachineRunning
	case failure != nil && failure.Code != CodeToolMissing && failure.Code != api.CodeUnsupported:
		m.State = api.MachineBroken
	case alive && silent:
		m.State, problem = api.MachineBroken, api.Errorf(CodeFailed, "the VM does not answer").Hintf(hintMend)
	case alive:
		m.State, problem = api.MachineBroken, api.Errorf(CodeFailed, "the VM's last start did not finish").Hintf(hintMend)
	case d.exists():
		m.State = api.MachineStopped
	default:
		m.State = api.MachineAbsent
	}
	if busy == "" && m.State != api.MachineRunning {
		if _, err := d.usable(); err != nil {
			problem = err
		}
	}
	if problem != nil {
		m.Problem = machine.ProblemOf(problem)
	}
	return m
}

// usable returns the tools, unless something keeps this computer from having the VM.
func (d *Driver) usable() (tools, error) {
	if err := d.host.supported(); err != nil {
		return tools{}, err
	}
	if err := d.layout().check(); err != nil {
		return tools{}, err
	}
	if _, err := d.record.Get(); err != nil {
		return tools{}, err
	}
	return d.host.findTools()
}

func (d *Driver) exists() bool {
	_, err := os.Lstat(d.layout().instanceDir())
	return !errors.Is(err, os.ErrNotExist)
}

// alive reports whether Lima's host agent runs. Its socket tells, where its id may have passed to another process.
func (d *Driver) alive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	conn, err := paths.Dial(ctx, d.layout().file(agentSocket))
	if err != nil {
		// Silence, as on a computer that is very busy, is no proof that it has gone.
		timeout, ok := errors.AsType[interface {
			error
			Timeout() bool
		}](err)
		return ok && timeout.Timeout()
	}
	_ = conn.Close()
	return true
}

// ready reports whether a start has finished since the VM last booted.
func (d *Driver) ready() bool {
	r, _ := d.record.Get()
	return r.ReadyBoot != "" && r.ReadyBoot == d.layout().boot()
}

func (d *Driver) arch() string {
	if r, _ := d.record.Get(); r.Arch != "" {
		return r.Arch
	}
	return d.host.goarch
}

func (d *Driver) set(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}
