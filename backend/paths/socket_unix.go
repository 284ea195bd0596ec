//go:build unix

package paths

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// maxSocketPath is the least that the platforms allow.
const maxSocketPath = 103

// Dial connects to a unix socket, however long its path is.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	return withShortPath(path, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

// Listen makes a unix socket that only its owner can open, in place of any old one.
func Listen(path string) (net.Listener, error) {
	// Made in a folder that nobody else can enter, since its mode can be set only afterwards.
	private, err := os.MkdirTemp(filepath.Dir(path), "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	fresh := filepath.Join(private, "s")
	listener, err := withShortPath(fresh, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, err
	}
	// The short path may name something else by then.
	listener.SetUnlinkOnClose(false)
	if err := cmp.Or(os.Chmod(fresh, 0o600), os.Rename(fresh, path)); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

func withShortPath[T any](path string, use func(string) (T, error)) (none T, _ error) {
	if len(path) <= maxSocketPath {
		return use(path)
	} else if runtime.GOOS != "linux" {
		return throughLink(path, use)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return none, err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}

// throughLink reaches a socket's folder by a link that only this user can replace.
func throughLink[T any](path string, use func(string) (T, error)) (none T, _ error) {
	// A Mac's TMPDIR takes half of the limit by itself.
	private, err := os.MkdirTemp("/tmp", "draftbox-")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
