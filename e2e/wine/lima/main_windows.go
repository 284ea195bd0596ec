// Command lima stands in for limactl and ssh under Wine. It boots nothing: as
// ssh it relays its command to the test, which runs it on Linux.
package main

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

func main() {
	do := limactl
	if filepath.Base(os.Args[0]) == "ssh.exe" {
		do = ssh
	}
	if err := do(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func ssh(args []string) error {
	address, secret, _ := strings.Cut(os.Getenv("WINE_TEST_RELAY"), " ")
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintf(conn, "%q %q\n", secret, args[len(args)-1])
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	for frames := gob.NewDecoder(conn); ; {
		var frame struct {
			Stream, Code int
			Data         []byte
		}
		if err := frames.Decode(&frame); err != nil {
			return err
		} else if frame.Stream == 0 {
			os.Exit(frame.Code)
		}
		if _, err := []*os.File{os.Stdout, os.Stderr}[frame.Stream-1].Write(frame.Data); err != nil {
			return err
		}
	}
}

func limactl(args []string) error {
	has := func(word string) bool { return slices.Contains(args, word) }
	name := args[len(args)-1]
	if has("create") {
		name = strings.TrimPrefix(args[len(args)-2], "--name=")
	}
	dir := filepath.Join(os.Getenv("LIMA_HOME"), name)
	socket, pid := filepath.Join(dir, "ha.sock"), filepath.Join(dir, "ha.pid")
	alive := func() bool {
		conn, err := paths.Dial(context.Background(), socket)
		return err == nil && conn.Close() == nil
	}
	switch {
	case has("--version"):
		fmt.Println("limactl version 2.3.0")
	case has("create"):
		return errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "lima.yaml"), nil, 0o600))
	case has("list"):
		status := map[bool]string{true: "Running", false: "Stopped"}[alive()]
		fmt.Printf(`{"name": %q, "status": %q, "arch": "x86_64", "config": {"plain": true}}`+"\n", name, status)
	case has("start"):
		agent := exec.Command(os.Args[0], "hostagent", name)
		program.Detach(agent)
		if err := errors.Join(os.WriteFile(pid, nil, 0o600), agent.Start()); err != nil {
			return err
		}
		return await(alive)
	case has("hostagent"):
		return serveUntilGone(socket, pid)
	case has("stop"):
		_ = os.Remove(pid)
		return await(func() bool { return !alive() })
	case has("delete"):
		return os.RemoveAll(dir)
	default:
		return fmt.Errorf("the stand-in does not know %q", args)
	}
	return nil
}

func await(done func() bool) error {
	for end := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			return errors.New("the host agent does not obey")
		}
	}
	return nil
}

func serveUntilGone(socket, pid string) error {
	listener, err := paths.Listen(socket)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}()
		}
	}()
	for _, err := os.Stat(pid); err == nil; _, err = os.Stat(pid) {
		time.Sleep(100 * time.Millisecond)
	}
	return nil
}
