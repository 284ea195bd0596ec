//go:build linux

// Command standin stands in for limactl and ssh where no VM is booted. Through
// the real driver it runs the real guest on this computer, with a HOME of its
// own and with the test's folders hidden, so that whatever does not travel over
// the protocol is missing. It provisions nothing and never sets the clock.
//
// Build it as limactl, link ssh to that in the same folder, and give the manager:
//
//	DRAFTBOX_LIMACTL  the path of that limactl
//	STANDIN_DIR       a folder for the switches below; by default $LIMA_HOME/_standin
//	STANDIN_HIDE      folders to hide besides $HOME and $DRAFTBOX_HOME, parted by colons
//
// Go tests use harness.WithStandIn. Each switch is a file, and holds while it exists:
//
//	hold-download   the download waits at 1 MiB of 4
//	hold-boot       the boot waits, and ssh is refused
//	hold-provision  provisioning waits
//	fail-download, fail-boot, fail-provision
//	                that step fails, after any hold
//	half-made       create dies, and leaves a folder without settings
//	late-boot       start times out at once, and the boot goes on
//	hang            sessions break and ssh times out, until a forced stop removes the file
//	clock           holds the seconds by which the clock is ahead; setting the clock removes it
//	noise           the shell prints its content before each command, and limactl logs it at a start
//	mounts          the effective settings have a mount
//	bad-override    the settings cannot be read
//	version         holds Lima's version
//	root            limactl refuses to run, as it does for root
//
// The file calls gets a line for each run of limactl or ssh, and for each "provision".
// SIGKILL to the process in draftbox/ha.pid is a power cut. The VM's home is draftbox/disk.
// The VM ends with `limactl stop draftbox`, or when its folder is deleted.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const pollEvery = 20 * time.Millisecond

func main() {
	if filepath.Base(os.Args[0]) == "ssh" {
		os.Exit(ssh(os.Args[1:]))
	}
	if err := limactl(os.Args[1:]); err != nil {
		log("fatal", err.Error())
		os.Exit(1)
	}
}

func switchDir() string {
	return cmp.Or(os.Getenv("STANDIN_DIR"), filepath.Join(os.Getenv("LIMA_HOME"), "_standin"))
}

func switchFile(name string) string { return filepath.Join(switchDir(), name) }

func on(name string) bool { return exists(switchFile(name)) }

// hold returns when a switch is off, or has gone with its test's folder.
func hold(name string) {
	for on(name) {
		time.Sleep(pollEvery)
	}
}

func record(call string) {
	_ = os.MkdirAll(switchDir(), 0o755)
	if f, err := os.OpenFile(switchFile("calls"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
		fmt.Fprintln(f, call)
		f.Close()
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}
