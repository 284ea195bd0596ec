package lima

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

const (
	provisionWithin = time.Hour
	installWithin   = 10 * time.Minute
)

// provisioned names the file that says that the VM has finished this build's
// provisioning. The script's hash is its version, so no change can be forgotten.
var provisioned = sync.OnceValue(func() string { return "provisioned-" + fingerprint(limatemplates.Provision)[:16] })

func (d *Driver) provision(ctx context.Context, t tools) error {
	command := `sudo -n sh -s -- "$(id -un)" && rm -f provisioned-* && : >` + provisioned()
	return d.remote(ctx, t, provisionWithin, command, strings.NewReader(limatemplates.Provision))
}

// guestProgram is the guest that came with this manager.
type guestProgram struct {
	find func(arch string) (string, error)

	// installing has one install wait for another.
	installing sync.Mutex
	mu         sync.Mutex
	// sum is the hash of the file that stamp describes.
	stamp, sum string
}

func guestPath(sum string) string { return "bin/" + sum[:16] + "/draftbox-guest" }

// path returns where the guest belongs in the VM, which depends on its content.
func (g *guestProgram) path(arch string) (string, error) {
	file, err := g.find(arch)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if stamp := fmt.Sprint(file, info.Size(), info.ModTime()); stamp != g.stamp {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		g.stamp, g.sum = stamp, fingerprint(content)
	}
	return guestPath(g.sum), nil
}

// installGuest puts the guest in the VM, whole or not at all, and removes the
// others. One that is running needs its file no more, and serves on.
func (d *Driver) installGuest(ctx context.Context, t tools) error {
	d.guest.installing.Lock()
	defer d.guest.installing.Unlock()
	file, err := d.guest.find(d.arch())
	if err != nil {
		return err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// Neither the level nor a buffer can fail.
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = packer.Write(content)
	_ = packer.Close()

	sum := fingerprint(content)
	command := fmt.Sprintf(`set -e; dir=%s; mkdir -p $dir; rm -f $dir/new.*; new=$dir/new.$$; gzip -dc >$new; `+
		`echo "%s  $new" | sha256sum -c --quiet; chmod 755 $new; sync $new; mv $new $dir/draftbox-guest; `+
		`for old in bin/*; do [ "$old" = $dir ] || rm -rf "$old"; done`, path.Dir(guestPath(sum)), sum)
	return d.remote(ctx, t, installWithin, command, &packed)
}
