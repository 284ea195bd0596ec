//go:build linux

package main

import (
	"strings"
	"time"
)

// A row is a command to time in each project. The baseline is timed beside it at the same pace.
type row struct {
	name string
	// args are draftbox's.
	args func(p project) []string
	// baseline is a whole command, or nil for bare bubblewrap.
	baseline []string
	// gap is the rest between samples.
	gap time.Duration
	// target is the highest ratio to the baseline that is good enough.
	target float64
}

var bareBwrap = strings.Fields("bwrap --unshare-all --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib " +
	"--symlink usr/lib64 /lib64 --proc /proc --dev /dev /bin/true")

// apart leaves time for what follows a command's reply.
const apart = 30 * time.Millisecond

var rows = []row{
	{name: "run -- true, back to back", args: runTrue, target: 2.4},
	{name: "run -- true, 30 ms apart", args: runTrue, gap: apart, target: 1.3},
	// A named sandbox is never started in advance, and neither is that of a lone command.
	{name: "run -- true, no spare", args: runNamed, gap: apart, target: 3.5},
	{name: "exec NAME -- true", args: execTrue, target: 1.15},
}

func runTrue(project) []string    { return []string{"run", "--", "true"} }
func execTrue(p project) []string { return []string{"exec", p.sandbox, "--", "true"} }
func runNamed(project) []string   { return []string{"run", "--name", "lone", "--", "true"} }
