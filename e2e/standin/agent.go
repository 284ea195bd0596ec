//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// hostAgent is the VM: it runs while this does.
func (v vm) hostAgent() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	defer v.tidy()
	err := errors.Join(
		os.WriteFile(v.file("ha.pid"), []byte(strconv.Itoa(os.Getpid())+"\n"), 0o644),
		os.WriteFile(v.file("ssh.config"), []byte("Host lima-"+v+"\n"), 0o600))
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", v.file("ha.sock"))
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			// Each ssh keeps one open, to learn of the VM's end.
			go func() {
				_, _ = io.Copy(io.Discard, conn)
				conn.Close()
			}()
		}
	}()
	for booted := false; ctx.Err() == nil && exists(v.file("lima.yaml")); time.Sleep(pollEvery) {
		if booted || on("hold-boot") {
			continue
		}
		if on("fail-boot") || !exists(v.file("disk")) {
			return errors.New("the driver stopped")
		}
		booted = os.WriteFile(v.file("booted.tmp"), nil, 0o644) == nil
	}
	v.endGuest(syscall.SIGTERM)
	return nil
}

// agent returns the id in ha.pid, or 0 if no process has it.
func (v vm) agent() (int, error) {
	if !exists(v.file("ha.pid")) {
		return 0, nil
	}
	pid, err := strconv.Atoi(read(v.file("ha.pid")))
	if err != nil || pid <= 1 || gone(pid, 0) {
		return 0, err
	}
	return pid, nil
}

func (v vm) listening() bool { return listenerOf(v.file("ha.sock")) != 0 }

// listenerOf returns the process that listens on a socket, or 0.
func listenerOf(socket string) (pid int) {
	conn, err := paths.Dial(context.Background(), socket)
	if err != nil {
		return 0
	}
	defer conn.Close()
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}

// kill is a forced stop. Like Lima's, it trusts ha.pid.
func (v vm) kill() {
	if pid, _ := v.agent(); pid != 0 {
		info("Sending SIGKILL to the host agent process %d", pid)
		end(pid, syscall.SIGKILL)
		os.Remove(switchFile("hang"))
	}
	v.endGuest(syscall.SIGKILL)
	v.tidy()
}

func (v vm) tidy() {
	for _, name := range []string{"booted.tmp", "ha.sock", "ha.pid"} {
		os.Remove(v.file(name))
	}
}

// endGuest ends the guest with its sandboxes, and removes the cgroups that a real VM would take with it.
func (v vm) endGuest(how syscall.Signal) {
	dir := v.file("disk/.draftbox/guest")
	if pid := listenerOf(filepath.Join(dir, wire.SocketName)); pid != 0 {
		end(pid, how)
	}
	var groups cgroup.Tree
	if json.Unmarshal([]byte(read(filepath.Join(dir, "cgroups.json"))), &groups) == nil {
		_ = groups.Destroy()
	}
}

func end(pid int, how syscall.Signal) {
	if syscall.Kill(pid, how) == nil {
		gone(pid, 30*time.Second)
	}
}

// gone waits a while for a process to exit, whether or not anyone reaps it.
func gone(pid int, within time.Duration) bool {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	for {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(within.Milliseconds())); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
