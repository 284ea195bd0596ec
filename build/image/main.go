// Command image lays the guest on a system's files, and writes both as an image
// that containerd, podman and crane take. image.sh runs it.
package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const guestPath = "/usr/local/bin/draftbox-guest"

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

func main() {
	system := flag.String("system", "", "the lower layer, a tar of this machine's architecture")
	guest := flag.String("guest", "", "the guest's program")
	tag := flag.String("name", "", "the image's name and tag")
	out := flag.String("o", "", "the file to write")
	flag.Parse()
	if err := write(*system, *guest, *tag, *out); err != nil {
		fmt.Fprintln(os.Stderr, "make the image:", err)
		os.Exit(1)
	}
}

func write(system, guest, tagName, out string) error {
	tag, err := name.NewTag(tagName)
	if err != nil {
		return fmt.Errorf("%w; set another VERSION", err)
	}
	upper, err := guestLayer(guest)
	if err != nil {
		return err
	}
	lower, err := tarball.LayerFromFile(system)
	if err != nil {
		return err
	}
	// It holds no time, so the same parts make the same image.
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: "1000:1000",
			Env:  []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/home/draftbox"},
			Cmd:  []string{guestPath, "hold", "/var/lib/draftbox/guest"},
		},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, lower, upper); err != nil {
		return err
	}
	if err := tarball.WriteToFile(out+".new", tag, image); err != nil {
		return errors.Join(err, os.Remove(out+".new"))
	}
	return os.Rename(out+".new", out)
}

func guestLayer(path string) (v1.Layer, error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The guest is PID 1 in other images too, which have no loader for it.
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || file.Machine != machines[runtime.GOARCH] ||
		slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s is not a static program for linux/%s; `make build` makes one", path, runtime.GOARCH)
	}
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	if err := w.WriteHeader(&tar.Header{Name: guestPath[1:], Mode: 0o755, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	if _, err := w.Write(program); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}
