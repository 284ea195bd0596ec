//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// seclusion hides the folders where engines keep state and find the machine's services, and lets none make a cgroup.
// Crun refuses hybrid cgroups, so their unified part is covered. The shell stays as PID 1, to reap orphans.
const seclusion = `
groups=$(awk '$3 ~ /^cgroup/ {print $2}' /proc/self/mounts)
for group in $groups; do mount -n -o remount,bind,ro "$group"; done
for dir in /run /dev/shm /var/lib /sys/fs/cgroup/unified; do
	if [ -d $dir ]; then mount -n -t tmpfs scratch $dir; fi
done
"$@" || exit`

// secluded starts a command line that has a network, mounts and processes of its own.
func secluded() []string {
	args := []string{"unshare", "--net", "--mount", "--propagation", "private", "--pid", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	return append(args, "sh", "-ec", seclusion, "sh")
}

// repeated is what [repeat] measured, and what its command printed last.
type repeated struct {
	Samples []time.Duration
	Printed string
}

// repeat times a command from within those namespaces, so that making them is in no sample.
func repeat(ctx context.Context, count int, args []string) error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("raise loopback: %w", err)
	}
	output, err := os.CreateTemp("", "output-")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	// Each sample empties it.
	if _, err := unix.FcntlInt(output.Fd(), unix.F_SETFL, unix.O_APPEND); err != nil {
		return err
	}
	l := &lab{env: os.Environ(), output: output}
	var block repeated
	if err := l.timer(ctx, "", args...).turn(ctx, &block.Samples, apart)(count); err != nil {
		return fmt.Errorf("%w: %s", errors.Unwrap(err), l.printed())
	}
	block.Printed = l.printed()
	return json.NewEncoder(os.Stdout).Encode(block)
}

// raiseLoopback is for srt, whose proxies listen there.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
