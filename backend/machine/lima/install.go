package lima

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

const provisionWithin = time.Hour

// provisioned names the file that says that the VM has finished this build's
// provisioning. The script's hash is its version, so no change can be forgotten.
var provisioned = sync.OnceValue(func() string { return "provisioned-" + fingerprint(limatemplates.Provision)[:16] })

func (d *Driver) provision(ctx context.Context, t tools) error {
	command := `sudo -n sh -s -- "$(id -un)" && rm -f provisioned-* && : >` + provisioned()
	return d.remote(ctx, t, provisionWithin, command, strings.NewReader(limatemplates.Provision))
}

func (d *Driver) installGuest(ctx context.Context, t tools) error {
	return d.guest.Install(d.arch(), true, func(script string, input io.Reader) error {
		return d.remote(ctx, t, shell.InstallWithin, script, input)
	})
}
