//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// shims come first on the VM's PATH, in place of programs that would act on this whole computer.
var shims = map[string]string{
	"sync": "",
	"date": `echo $(($(/bin/date +%s) + $(cat "$SWITCHES/clock" 2>/dev/null || echo 0)))`,
	"sudo": `cd "$SWITCHES"
case "$2" in
date) rm -f clock ;;
sh)
	sh -n || exit
	echo provision >>calls
	echo "Installing bubblewrap git nodejs npm"
	while [ -e hold-provision ]; do sleep 0.05; done
	if [ -e fail-provision ]; then
		printf '%s\n' "E: Unable to locate package bubblewrap" "could not install bubblewrap git nodejs npm" >&2
		exit 1
	fi ;;
*) echo "the stand-in has no sudo $*" >&2; exit 1 ;;
esac`,
}

func broken(why string) int {
	fmt.Fprint(os.Stderr, why+"\r\n")
	return 255
}

// ssh takes a host and a command as its last arguments, and returns its exit code.
func ssh(args []string) int {
	if len(args) < 4 || args[0] != "-F" {
		return broken("usage: ssh -F configfile destination command")
	}
	record("ssh")
	v := vm(strings.TrimPrefix(args[len(args)-2], "lima-"))
	if !exists(args[1]) {
		return broken("Can't open user config file " + args[1] + ": No such file or directory")
	}
	boot := read(v.file("ha.pid"))
	agent, err := net.Dial("unix", v.file("ha.sock"))
	switch {
	case err != nil:
		return broken("ssh: connect to host 127.0.0.1 port 60022: Connection refused")
	case on("hang"):
		return broken("Connection timed out during banner exchange\r\nConnection to 127.0.0.1 port 60022 timed out")
	case !exists(v.file("booted.tmp")):
		return broken("kex_exchange_identification: read: Connection reset by peer")
	}
	if on("noise") {
		fmt.Print(read(switchFile("noise")))
	}
	ended, err := v.run(args[len(args)-1])
	if err != nil {
		return broken(err.Error())
	}
	off := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, agent)
		close(off)
	}()
	for !on("hang") {
		select {
		case code := <-ended:
			return code
		case <-off:
			if read(v.file("ha.pid")) == boot {
				// The host agent was killed, and could not take the guest with it.
				v.endGuest(syscall.SIGKILL)
			}
			return broken("Connection to 127.0.0.1 closed by remote host.")
		case <-time.After(2 * pollEvery):
		}
	}
	return broken("Timeout, server 127.0.0.1 not responding.")
}

// run starts a command in the VM's view of this computer. Its streams pass through this process, and so break with it.
func (v vm) run(command string) (<-chan int, error) {
	if err := v.writeShims(); err != nil {
		return nil, err
	}
	hidden := append(filepath.SplitList(os.Getenv("STANDIN_HIDE")), os.Getenv("HOME"), os.Getenv("DRAFTBOX_HOME"))
	hidden = slices.DeleteFunc(hidden, func(dir string) bool { return dir == "/" || !filepath.IsAbs(dir) || !exists(dir) })
	if len(hidden) == 0 {
		return nil, errors.New("the stand-in needs HOME")
	}
	args := []string{"--dev-bind", "/", "/"}
	// The first goes last, since it may hold the others.
	for _, dir := range slices.Backward(hidden) {
		args = append(args, "--tmpfs", dir)
	}
	inside := filepath.Join(hidden[0], "vm")
	args = append(args, "--bind", v.file("disk"), inside+"/home", "--bind", switchDir(), inside+"/switches",
		"--ro-bind", v.file("shims"), inside+"/shims", "--chdir", inside+"/home", "/bin/sh", "-c", command)
	cmd := exec.Command("bwrap", args...)
	cmd.Env = []string{
		"HOME=" + inside + "/home", "SWITCHES=" + inside + "/switches", "SHELL=/bin/bash", "LANG=C.UTF-8",
		"PATH=" + inside + "/shims:/usr/local/bin:/usr/bin:/bin",
	}
	for _, name := range []string{"USER", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	type piped struct{ io.Writer }
	cmd.Stdout, cmd.Stderr = piped{os.Stdout}, piped{os.Stderr}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(stdin, os.Stdin)
		stdin.Close()
	}()
	ended := make(chan int)
	go func() {
		_ = cmd.Wait()
		ended <- cmd.ProcessState.ExitCode() & 0xff
	}()
	return ended, nil
}

func (v vm) writeShims() error {
	if exists(v.file("shims")) {
		return nil
	}
	// All at once, since a real sudo must never be found in place of a shim that is yet to come.
	dir, err := os.MkdirTemp(v.file(""), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for name, script := range shims {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			return err
		}
	}
	if err := os.Rename(dir, v.file("shims")); !exists(v.file("shims")) {
		return err
	}
	return nil
}
