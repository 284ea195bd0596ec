package paths

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// maxSocketPath is the least that the platforms allow.
const maxSocketPath = 103

// Dial connects to a unix socket, on Linux however long its path is.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	return withShortPath(path, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

// Listen makes a unix socket that only its owner can open, in place of any old one.
func Listen(path string) (net.Listener, error) {
	_ = os.Remove(path)
	listener, err := withShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, err
	}
	// The short path may name something else by then.
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(path, 0o600)
}

func withShortPath[T any](path string, use func(string) (T, error)) (none T, _ error) {
	if len(path) <= maxSocketPath || runtime.GOOS != "linux" {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return none, err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}
