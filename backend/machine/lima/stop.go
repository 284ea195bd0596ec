package lima

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

const (
	syncWithin = 2 * time.Minute
	stopWithin = 2 * time.Minute
	// agentListensWithin is how long after writing its id a host agent may still lack its socket.
	agentListensWithin = time.Minute
	agentExitsWithin   = 20 * time.Second
)

// Stop implements machine.Managed.
func (d *Driver) Stop(ctx context.Context) error {
	return explain("stopped", d.turnOff(ctx, d.halt))
}

// Delete implements machine.Managed. Lima's overrides and its cache of images stay.
func (d *Driver) Delete(ctx context.Context) error {
	err := d.turnOff(ctx, d.destroy)
	if err == nil {
		err = d.record.Update(func(r *record) { *r = record{} })
	}
	return explain("deleted", err)
}

func (d *Driver) turnOff(ctx context.Context, how func(context.Context, tools) error) error {
	d.progress.Plan()
	d.set(func() { d.failure = nil })
	if !d.exists() {
		return nil
	}
	d.set(func() { d.busy = api.MachineStopping })
	defer d.set(func() { d.busy, d.silent = "", false })
	defer d.progress.Save()
	t, err := d.usable()
	if err != nil {
		return err
	}
	return how(ctx, t)
}

// halt stops whatever runs of the VM: gently if it answers, and else by force.
func (d *Driver) halt(ctx context.Context, t tools) error {
	alive := d.alive(ctx)
	reachable := alive
	if !alive {
		if !d.configured() {
			return nil
		}
		i, err := d.inspect(ctx, t)
		if err != nil || i.stopped() || i.Config == nil {
			return err
		}
		d.progress.Say("Clearing what is left of the VM's last boot")
		// QEMU can outlive the host agent.
		reachable = i.DriverPID > 0 && d.host.vmType() == limatemplates.QEMU
	}
	// Drafts are not synced as they are written, and force would lose the latest.
	answers := reachable && d.remote(ctx, t, syncWithin, "sync", strings.NewReader("")) == nil
	// On Windows limactl can signal only a host agent that shares its console.
	if answers && alive && d.host.goos != "windows" {
		if _, err := d.limactl(ctx, t, stopWithin, d.logged, "stop", d.layout().instance); err == nil {
			return nil
		}
	}
	return d.kill(ctx, t)
}

func (d *Driver) logged(e entry) { d.progress.Note(e.Msg) }

// configured reports whether Lima takes the folder for an instance.
func (d *Driver) configured() bool {
	_, err := os.Stat(d.layout().file(configFile))
	return !errors.Is(err, os.ErrNotExist)
}

// kill is a power cut.
func (d *Driver) kill(ctx context.Context, t tools) error {
	l := d.layout()
	if d.alive(ctx) {
		// Without them limactl would find no process to kill, and then forget that there is one.
		if _, err := d.settings(ctx, t); err != nil {
			return err
		}
		if d.host.goos == "windows" {
			defer awaitExit(l.file(agentPID))()
		}
	} else if info, err := os.Stat(l.file(agentPID)); err == nil && time.Since(info.ModTime()) > agentListensWithin {
		// The id may be a stranger's by now, and limactl would kill them. vz runs within the host agent.
		_, _ = os.Remove(l.file(agentPID)), os.Remove(l.file(vzPID))
	}
	if _, err := d.limactl(ctx, t, quickWithin, d.logged, "stop", "--force", l.instance); err != nil {
		return err
	}
	if wsl := find(t.path, "wsl"); d.host.vmType() == limatemplates.WSL2 && wsl != "" {
		// WSL runs the VM itself, so the end of Lima's processes is not its end. This fails if it is not running.
		ctx, cancel := context.WithTimeout(ctx, quickWithin)
		defer cancel()
		_ = shell.Run(d.command(ctx, t, wsl, "--terminate", "lima-"+l.instance))
	}
	return nil
}

// awaitExit opens the process that a file names, and returns what waits for it or else ends it. On Windows
// limactl does neither, and a host agent that lingers holds the VM's files and would stop its next boot.
func awaitExit(pidFile string) (wait func()) {
	text, _ := os.ReadFile(pidFile)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	agent, err := os.FindProcess(pid)
	if pid <= 0 || err != nil {
		return func() {}
	}
	return func() {
		defer time.AfterFunc(agentExitsWithin, func() { _ = agent.Kill() }).Stop()
		_, _ = agent.Wait()
	}
}

func (d *Driver) destroy(ctx context.Context, t tools) error {
	l := d.layout()
	if d.configured() || d.alive(ctx) {
		if err := d.kill(ctx, t); err != nil {
			return err
		}
		if _, err := d.limactl(ctx, t, stopWithin, d.logged, "delete", "--force", l.instance); err != nil {
			return err
		}
	}
	// limactl leaves a folder that has no settings.
	return os.RemoveAll(l.instanceDir())
}
