//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

const (
	changedFiles = 10
	// laterSamples make ten sandboxes with the first.
	laterSamples = 9
	// layerSync outlasts the guest's wait before it writes a new layer to disk.
	layerSync = 1500 * time.Millisecond
	// storedTarget allows for manifests and each sandbox's own folders.
	storedTarget = 1.1
)

// A baseRow is a command on a frozen base, to compare with cp -a of the project.
type baseRow struct {
	name string
	// target is the highest ratio that is good enough, and within the longest time, if there is one.
	target  float64
	within  time.Duration
	samples []time.Duration
}

// A trial is the frozen bases of one tree. Its first failure ends all its later steps.
type trial struct {
	*lab
	ctx   context.Context
	pause time.Duration
	dir   string
	files int
	err   error

	copies []time.Duration
	rows   []*baseRow
	// tree is the project's size on disk, and stored what ten sandboxes add to the state folder.
	tree, stored int64
}

func (l *lab) benchBases(ctx context.Context, s settings, files int) error {
	fmt.Fprintf(os.Stderr, "Making a tree of %d files\n", files)
	t := &trial{lab: l, ctx: ctx, pause: s.pause, files: files}
	t.dir, t.err = l.newTree(ctx, files, sourceText)
	// The start of the manager and the guest is no part of a create.
	t.run(l.draftbox, "run", "--no-project", "--", "true")
	fmt.Fprintln(os.Stderr, "Measuring")
	state := l.home.State
	first := t.row("create, first", 1.25, 0)
	var before int64
	// Each copy is a project that Draftbox has not seen. Nothing is deleted, since that slows the next writer.
	for round := range s.rounds {
		copied := filepath.Join(l.dir, fmt.Sprint("copy-", round))
		t.quiet()
		t.copies = append(t.copies, t.run("cp", "-a", t.dir, copied))
		t.dir, before = copied, t.diskUse(state)
		t.quiet()
		first.samples = append(first.samples, t.run(l.draftbox, "create", "--name", filepath.Base(copied)))
	}
	name := filepath.Base(t.dir)
	t.quiet()
	t.sample(t.row("create, unchanged", 0.1, 0), nil, "create")
	t.tree, t.stored = t.diskUse(t.dir), t.diskUse(state)-before

	inside := l.in(name)
	t.sample(t.row("snap create", 0.1, time.Second), t.edit(inside...), "snap", "create", name)
	t.run(l.draftbox, "snap", "create", name, "back")
	t.sample(t.row("snap restore", 0.1, time.Second), t.edit(inside...), "snap", "restore", "-f", name, "back")
	t.sample(t.row("fork", 0.1, time.Second), t.edit(inside...), "fork", name)
	t.sample(t.row("diff", 0.1, time.Second), t.edit(inside...), "diff", name)
	if got := strings.Count(t.printed(), "diff --git "); t.err == nil && got != min(changedFiles, files) {
		return fmt.Errorf("the diff has %d files", got)
	}
	t.sample(t.row("create, host changed", 0.1, 0), t.edit(), "create")
	if t.err != nil {
		return t.err
	}
	return t.report(os.Stdout)
}

func (t *trial) row(name string, target float64, within time.Duration) *baseRow {
	r := &baseRow{name: name, target: target, within: within}
	t.rows = append(t.rows, r)
	return r
}

func (t *trial) run(args ...string) (took time.Duration) {
	if t.err == nil {
		took, t.err = t.time(t.ctx, t.dir, args...)
	}
	return took
}

// quiet keeps what was written before out of the next sample.
func (t *trial) quiet() {
	rest(t.ctx, layerSync)
	syscall.Sync()
	settle(t.ctx, t.pause)
}

// sample times a draftbox command, each time after the command prepare, if there is one.
func (t *trial) sample(r *baseRow, prepare []string, args ...string) {
	for range laterSamples {
		if prepare != nil {
			t.run(prepare...)
		}
		rest(t.ctx, t.pause)
		r.samples = append(r.samples, t.run(append([]string{t.draftbox}, args...)...))
	}
}

// edit is a command that adds a line to some files from all over the tree.
func (t *trial) edit(prefix ...string) []string {
	command := slices.Concat(prefix, []string{"sh", "-ec", `for f; do date +%N >>"$f"; done`, "sh"})
	for i := range changedFiles {
		command = append(command, sourcePath(i*t.files/changedFiles))
	}
	return command
}

func (t *trial) diskUse(dir string) (bytes int64) {
	if t.run("du", "-sB1", dir); t.err == nil {
		size, _, _ := strings.Cut(t.printed(), "\t")
		bytes, t.err = strconv.ParseInt(size, 10, 64)
	}
	return bytes
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func (t *trial) report(w io.Writer) error {
	baseline := percentile(t.copies, 50)
	fmt.Fprintf(w, "\nA frozen base of %d files, and %d changed before each sample from snap create on. In ms; the ratio is of the p50s.\n\n", t.files, changedFiles)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "command\tsamples\tp50\tmax\tratio\ttarget")
	fmt.Fprintf(table, "cp -a\t%d\t%.1f\t%.1f\t\t\n", len(t.copies), baseline, percentile(t.copies, 100))
	for _, r := range t.rows {
		ours, target := percentile(r.samples, 50), fmt.Sprint(r.target)
		met := ours/baseline <= r.target
		if r.within > 0 {
			met, target = met && ours < r.within.Seconds()*1000, fmt.Sprint(target, " and ", r.within)
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.3f\t%s %s\n", r.name, len(r.samples), ours, percentile(r.samples, 100), ours/baseline, target, verdict(met))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	ratio := float64(t.stored) / float64(t.tree)
	_, err := fmt.Fprintf(w, "\nTen sandboxes take %.1f MiB of disk, and the tree %.1f MiB: ratio %.3f, target %v %s\n",
		float64(t.stored)/(1<<20), float64(t.tree)/(1<<20), ratio, storedTarget, verdict(ratio <= storedTarget))
	return err
}
