// Package local is the machine that the manager itself runs on.
package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Name is the machine's name.
const Name = api.MachineLocal

// Driver runs the guest that keeps its state in Dir.
type Driver struct{ Dir string }

// Dial implements machine.Driver.
func (d Driver) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if runtime.GOOS != "linux" {
		return nil, api.Errorf(api.CodeUnsupported, "sandboxes need Linux, and this is %s", runtime.GOOS).Hintf("Run Draftbox on a Linux machine.")
	}
	socket := filepath.Join(d.Dir, wire.SocketName)
	if conn, err := paths.Dial(ctx, socket); err == nil {
		return conn, nil
	}
	program, err := paths.Program("draftbox-guest")
	if err != nil {
		return nil, err
	}
	// Not bound to ctx: a launch that is cut short could leave cgroups unrecorded.
	said, err := exec.Command(program, "start", d.Dir).Output()
	if err == nil {
		return paths.Dial(ctx, socket)
	}
	failure := wire.Errorf(wire.CodeFailed, "the guest did not start: %v", err).Hintf("See its log in %s.", d.Dir)
	if f, err := wire.ReadFrame(bytes.NewReader(said), new([]byte)); err == nil && f.Kind == wire.Failure {
		return nil, errors.Join(wire.Unmarshal(f.Payload, failure), failure)
	}
	return nil, failure
}
