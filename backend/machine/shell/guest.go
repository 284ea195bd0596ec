package shell

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"sync"
	"time"
)

const (
	// InstallWithin bounds the sending of the guest.
	InstallWithin = 10 * time.Minute
	// Installed is a shell pattern for the guests in Draftbox's folder on a machine.
	Installed = "bin/*/draftbox-guest"
)

// Guest is the guest that came with this manager.
type Guest struct {
	Find func(arch string) (string, error)

	// installing has one install wait for another.
	installing sync.Mutex
	mu         sync.Mutex
	// sum is the hash of the file that stamp describes.
	stamp, sum string
}

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func guestPath(sum string) string { return "bin/" + sum[:16] + "/draftbox-guest" }

// Path returns where the guest belongs in Draftbox's folder on a machine, which depends on its content.
func (g *Guest) Path(arch string) (string, error) {
	file, err := g.Find(arch)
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
		g.stamp, g.sum = stamp, hash(content)
	}
	return guestPath(g.sum), nil
}

// Install puts the guest in the folder that run's script starts in, whole or not at all, and
// removes the others. One that is running needs its file no more, and serves on.
func (g *Guest) Install(arch string, hasGzip bool, run func(script string, input io.Reader) error) error {
	g.installing.Lock()
	defer g.installing.Unlock()
	file, err := g.Find(arch)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	unpack, input := "cat", bytes.NewBuffer(content)
	if hasGzip {
		unpack, input = "gzip -dc", new(bytes.Buffer)
		// Neither the level nor a buffer can fail.
		packer, _ := gzip.NewWriterLevel(input, gzip.BestSpeed)
		_, _ = packer.Write(content)
		_ = packer.Close()
	}
	sum := hash(content)
	// ssh delivers bytes rightly or not at all, so the length suffices where there is no sha256sum.
	return run(fmt.Sprintf(`set -e; bin=%s; mkdir -p $bin; rm -f $bin/new.*; new=$bin/new.$$; %s >$new; `+
		`[ $(wc -c <$new) -eq %d ] || { echo "the guest came only in part" >&2; exit 1; }; `+
		`if command -v sha256sum >/dev/null; then echo "%s  $new" | sha256sum -c >/dev/null; fi; `+
		`chmod 755 $new; if command -v sync >/dev/null; then sync $new; fi; mv $new $bin/draftbox-guest; `+
		`for old in bin/*; do [ "$old" = $bin ] || rm -rf "$old"; done`, path.Dir(guestPath(sum)), unpack, len(content), sum), input)
}
