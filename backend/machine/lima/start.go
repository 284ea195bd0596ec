package lima

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

const (
	// bootWithin is how long limactl waits for a boot, and then how long the driver does.
	bootWithin = 10 * time.Minute
	// A VM that was ready hangs if it does not answer for this long, or so many attempts in a row time out.
	hangWithin   = 90 * time.Second
	hangTimeouts = 3
)

// The steps of a start, in order.
const (
	stepDownload  = "download"
	stepBoot      = "boot"
	stepProvision = "provision"
	stepGuest     = "guest"
)

var stepTitles = map[string]string{
	stepDownload:  "Download Linux",
	stepBoot:      "Boot the VM",
	stepProvision: "Install tools",
	stepGuest:     "Install the guest",
}

// stepFailures words the failure of each step.
var stepFailures = map[string]struct{ undone, hint string }{
	stepDownload:  {"made", "Check the network and the free disk space, then run `draftbox machine start lima` again."},
	stepBoot:      {"booted", "Check that this computer can run VMs and has the memory free, then run `draftbox machine start lima` again."},
	stepProvision: {"provisioned", "Check that the network reaches the package servers without a proxy. The next start tries again."},
	stepGuest:     {"given the guest", "Check that the VM's disk has room, then run `draftbox machine start lima` again."},
}

// Start implements machine.Managed. If ctx ends, a VM that is booting goes on, and the next start takes it up.
func (d *Driver) Start(ctx context.Context) error {
	if r, _ := d.record.Get(); r.Disposable || !d.exists() {
		d.progress.Plan(stepDownload, stepBoot, stepProvision, stepGuest)
	} else {
		d.progress.Plan(stepBoot, stepProvision, stepGuest)
	}
	d.set(func() { d.busy, d.failure = api.MachineStarting, nil })
	defer d.set(func() { d.busy = "" })
	defer d.progress.Save()

	t, err := d.prepare(ctx)
	if err != nil {
		d.progress.Plan()
		return d.failed(ctx, explain("started", err))
	}
	if err = d.bringUp(ctx, t); err == nil {
		d.progress.Note("The VM is ready")
		d.progress.Plan()
		d.set(func() { d.silent = false })
		return nil
	}
	err = d.failed(ctx, err)
	// It is of no use, and nothing else would stop it.
	if ctx.Err() == nil && d.alive(ctx) && !d.ready() {
		if err := d.halt(ctx, t); err != nil {
			d.progress.Note(err.Error())
		}
	}
	return err
}

// failed words an error by the step that was running, and keeps it for Status.
func (d *Driver) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		d.progress.Note("The start was cut short")
		d.progress.Plan()
		return ctx.Err()
	}
	failure, known := errors.AsType[*api.Error](err)
	if !known {
		words := stepFailures[stepBoot]
		d.progress.Change(func(s *api.MachineStep) { words = stepFailures[s.Name] })
		failure = api.Errorf(CodeFailed, "the VM could not be %s: %v", words.undone, err).Hintf("%s", words.hint)
	}
	d.progress.Fail(failure.Detail)
	d.set(func() { d.failure = failure })
	return failure
}

// prepare finds what would fail a start, before anything is downloaded.
func (d *Driver) prepare(ctx context.Context) (tools, error) {
	t, err := d.usable()
	if err != nil {
		return t, err
	}
	if _, err := d.guest.Find(d.arch()); err != nil {
		return t, err
	}
	if err := d.layout().make(); err != nil {
		return t, err
	}
	said, err := d.limactl(ctx, t, quickWithin, ignore, "--version")
	if err != nil {
		return t, err
	}
	return t, d.host.checkVersion(t.limactl, string(said))
}

func (d *Driver) bringUp(ctx context.Context, t tools) error {
	files, err := d.reach(ctx, t)
	if err != nil {
		return err
	}
	if err := d.record.Update(func(r *record) { r.Disposable = false }); err != nil {
		return err
	}
	d.progress.Begin(stepProvision)
	if !slices.Contains(files, provisioned()) {
		if err := d.provision(ctx, t); err != nil {
			return err
		}
	}
	d.progress.Begin(stepGuest)
	program, err := d.guest.Path(d.arch())
	if err == nil && !slices.Contains(files, program) {
		err = d.installGuest(ctx, t)
	}
	if err != nil {
		return err
	}
	return d.record.Update(func(r *record) { r.ReadyBoot = d.layout().boot() })
}

// reach gets the VM to answer, from whatever state it is in, and returns what is installed there.
func (d *Driver) reach(ctx context.Context, t tools) ([]string, error) {
	if d.alive(ctx) {
		d.progress.Begin(stepBoot)
		if err := d.vet(ctx, t); err != nil {
			return nil, err
		}
		files, err := d.await(ctx, t, !d.ready())
		if err == nil || ctx.Err() != nil {
			return files, err
		}
		d.progress.Say("Restarting the VM by force: " + err.Error())
		if err := d.kill(ctx, t); err != nil {
			return nil, err
		}
	}
	if err := d.mend(ctx, t); err != nil {
		return nil, err
	}
	if !d.exists() {
		if err := d.create(ctx, t); err != nil {
			return nil, err
		}
	}
	d.progress.Begin(stepBoot)
	if err := d.vet(ctx, t); err != nil {
		return nil, err
	}
	_, err := d.limactl(ctx, t, 2*bootWithin, d.show, "start", "--timeout="+bootWithin.String(), d.layout().instance)
	if err != nil && (ctx.Err() != nil || !d.alive(ctx)) {
		return nil, err
	}
	// A boot that limactl gave up on goes on, and may yet succeed.
	files, silence := d.await(ctx, t, true)
	if silence != nil && err != nil {
		return nil, fmt.Errorf("%w; then %w", err, silence)
	}
	return files, silence
}

// mend readies an instance that is not running for a boot. One that never answered is deleted, to be made again.
func (d *Driver) mend(ctx context.Context, t tools) error {
	if !d.exists() {
		return nil
	}
	r, _ := d.record.Get()
	if r.Disposable {
		d.progress.Begin(stepDownload)
		d.progress.Say("Deleting a VM that was left half made")
		return d.destroy(ctx, t)
	}
	d.progress.Begin(stepBoot)
	if r.Arch == "" {
		// The record was lost, and the default size could be smaller than the disk.
		if i, err := d.inspect(ctx, t); err == nil {
			if err := d.remember(i); err != nil {
				return err
			}
		}
	}
	// This applies a new size or a newer template, and repairs a damaged file.
	if err := d.writeTemplate(d.layout().file(configFile)); err != nil {
		return err
	}
	return d.halt(ctx, t)
}

func (d *Driver) writeTemplate(path string) error {
	size := d.size()
	text, err := limatemplates.Render(d.host.vmType(), size.CPUs, size.MemoryBytes, size.DiskBytes)
	if old, _ := os.ReadFile(path); err != nil || slices.Equal(old, text) {
		return err
	}
	return recordfile.Replace(path, text)
}

// await asks a running VM until it answers. One that is booting gets more time.
func (d *Driver) await(ctx context.Context, t tools, booting bool) ([]string, error) {
	left := hangWithin
	if booting {
		left = bootWithin
	}
	for pause, timeouts := 50*time.Millisecond, 0; ; pause = min(2*pause, 2*time.Second) {
		began := time.Now()
		files, err := d.probe(ctx, t)
		if err == nil || ctx.Err() != nil {
			return files, err
		}
		if timeouts++; !errors.Is(err, shell.ErrTimedOut) {
			timeouts = 0
		}
		// No attempt takes longer, unless this computer slept, which is not the VM's fault.
		left -= min(time.Since(began), shell.GreetWithin) + pause
		if left <= 0 || !booting && timeouts == hangTimeouts || !d.alive(ctx) {
			return nil, err
		}
		d.progress.Change(func(s *api.MachineStep) { s.Detail = api.Text("Waiting for the VM: " + err.Error()) })
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}
