package lima

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

// quickWithin bounds a command of limactl's that waits for nothing.
const quickWithin = time.Minute

// entry is a line of limactl's log.
type entry struct {
	Level, Msg string
	// Location and Digest come with each attempt at a download.
	Location, Digest string
}

func parseEntry(line string) (e entry) {
	if json.Unmarshal([]byte(line), &e) != nil || e.Msg == "" {
		return entry{Msg: line}
	}
	return e
}

// limactl runs a command and returns its stdout. heard gets each line of its log.
func (d *Driver) limactl(ctx context.Context, t tools, within time.Duration, heard func(entry), args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, within, fmt.Errorf("limactl %s took longer than %v", args[0], within))
	defer cancel()
	var stdout shell.Capped
	var last string
	stderr := &steps.LineWriter{Each: func(line string) {
		e := parseEntry(line)
		last = e.Msg
		heard(e)
	}}
	cmd := d.command(ctx, t, t.limactl, append([]string{"--log-format=json", "--tty=false"}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, stderr
	err := shell.Run(cmd)
	stderr.Flush()
	switch {
	case err == nil || cmd.ProcessState != nil && cmd.ProcessState.Success():
		return stdout.Data, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case strings.Contains(last, "must not run as the root user"):
		return nil, errRoot()
	}
	return nil, errors.New(steps.Clean(cmp.Or(last, "limactl: "+err.Error())))
}

func (d *Driver) show(e entry) { d.progress.Say(e.Msg) }

func ignore(entry) {}

// instance is what `limactl list` says of the VM. Config is its template with all of Lima's overrides.
type instance struct {
	Name, Status, Arch string
	CPUs               int
	Memory, Disk       int64
	DriverPID          int
	Config             *struct {
		Plain                bool
		Mounts, PortForwards []json.RawMessage
		SSH                  struct{ ForwardAgent bool }
	}
}

func (i instance) stopped() bool { return i.Status == "Stopped" || i.Status == "Uninitialized" }

func (d *Driver) inspect(ctx context.Context, t tools) (instance, error) {
	said, err := d.limactl(ctx, t, quickWithin, ignore, "list", "--json", d.layout().instance)
	if err != nil {
		return instance{}, err
	}
	for line := range bytes.Lines(said) {
		var i instance
		if json.Unmarshal(line, &i) == nil && i.Name == d.layout().instance {
			return i, nil
		}
	}
	return instance{}, errors.New("limactl does not list it")
}

// settings is inspect for an instance whose settings Lima must be able to read. It repairs those that are the driver's.
func (d *Driver) settings(ctx context.Context, t tools) (instance, error) {
	i, err := d.inspect(ctx, t)
	if err != nil || i.Config != nil {
		return i, err
	}
	if err := d.writeTemplate(d.layout().file(configFile)); err != nil {
		return i, err
	}
	if i, err = d.inspect(ctx, t); err != nil || i.Config != nil {
		return i, err
	}
	// Its list gives no reason.
	return i, api.Errorf(CodeFailed, "Lima cannot read the VM's settings").
		Hintf("Correct or remove the YAML files in %s.", filepath.Join(d.layout().home, "_config"))
}

// vet refuses a VM that Lima's settings would open to this computer, and records what it has.
func (d *Driver) vet(ctx context.Context, t tools) error {
	i, err := d.settings(ctx, t)
	if err != nil {
		return err
	}
	var opening string
	switch c := i.Config; {
	case len(c.Mounts) > 0:
		opening = "mount folders of this computer in the VM"
	case !c.Plain || len(c.PortForwards) > 0:
		opening = "forward the VM's ports to this computer"
	case c.SSH.ForwardAgent:
		opening = "give the VM your SSH agent"
	default:
		return d.remember(i)
	}
	return api.Errorf(CodeNotIsolated, "Lima's settings would %s", opening).
		Hintf("Take that out of %s, run `draftbox machine stop lima`, and start again.", filepath.Join(d.layout().home, "_config"))
}

func (d *Driver) remember(i instance) error {
	return d.record.Update(func(r *record) {
		r.Size = overlay(api.MachineSize{CPUs: i.CPUs, MemoryBytes: i.Memory, DiskBytes: i.Disk}, r.Size)
		r.Arch = cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[i.Arch], r.Arch)
	})
}

// explain gives a code and a hint to an error that has none.
func explain(undone string, err error) error {
	if _, known := errors.AsType[*api.Error](err); err == nil || known || errors.Is(err, context.Canceled) {
		return err
	}
	return api.Errorf(CodeFailed, "the VM could not be %s: %v", undone, err).Hintf("Try again. If that fails too, run `draftbox doctor`.")
}
