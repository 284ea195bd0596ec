package paths

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

// On Windows a socket is a named pipe, which has an owner and rights of its own
// and no limit on its home's path. The file at the socket's path names it.
const pipePrefix = `\\.\pipe\draftbox-`

// Dial connects to a socket of this user's, or to a unix socket such as Lima makes.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		if err := checkFolderOwner(filepath.Dir(path)); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	name, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if id, ok := strings.CutPrefix(string(name), pipePrefix); !ok || strings.ContainsAny(id, `\/`) {
		return nil, fmt.Errorf("%s names no pipe", path)
	}
	conn, err := winio.DialPipeContext(ctx, string(name))
	if err != nil {
		return nil, err
	}
	// After a crash the name is free for any user to take.
	if err := checkOwner(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func checkOwner(conn net.Conn) error {
	user, userErr := thisUser()
	rights, err := windows.GetSecurityInfo(windows.Handle(conn.(interface{ Fd() uintptr }).Fd()), windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err = cmp.Or(userErr, err); err != nil {
		return err
	}
	owner, _, err := rights.Owner()
	if err == nil && (owner == nil || owner.String() != user) {
		err = errors.New("the pipe belongs to another user")
	}
	return err
}

// Listen makes a socket that only its owner can open, in place of any old one.
func Listen(path string) (net.Listener, error) {
	user, err := thisUser()
	if err != nil {
		return nil, err
	}
	const buffer = 64 << 10
	name := pipePrefix + rand.Text()
	listener, err := winio.ListenPipe(name, &winio.PipeConfig{
		SecurityDescriptor: "O:" + user + "D:P(A;;GA;;;" + user + ")", InputBufferSize: buffer, OutputBufferSize: buffer,
	})
	if err != nil {
		return nil, err
	}
	// Wine would give the first client the instance that only reserves the name. Windows says that it is busy.
	if first, err := os.OpenFile(name, os.O_RDWR, 0); err == nil {
		_ = first.Close()
	}
	// A rename would fail while a client reads it. One who reads half of it finds no pipe.
	if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
