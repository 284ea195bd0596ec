//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"text/tabwriter"
	"time"
)

// debianRoot is made by build/rootfs.sh.
const debianRoot = "build/tools/rootfs/debian.tar"

const imageTarget = 1.2

// benchImages times a start on an image that the machine has, against one on the host image.
func (l *lab) benchImages(ctx context.Context, s settings) error {
	p, err := l.newProject(ctx, s.sizes[0])
	if err != nil {
		return err
	}
	if _, err := l.time(ctx, "", l.draftbox, "image", "import", debianRoot, "debian"); err != nil {
		return err
	}
	var all []*comparison
	for _, c := range []struct {
		name  string
		flags []string
		gap   time.Duration
	}{{"back to back", nil, 0}, {"30 ms apart", nil, 30 * time.Millisecond}, {"no spare", []string{"--name", "lone"}, 30 * time.Millisecond}} {
		on := func(image string) []string {
			return append(append([]string{"run", "--image", image}, c.flags...), "--", "true")
		}
		all = append(all, &comparison{project: p, row: row{
			name: "run -- true, " + c.name, gap: c.gap, args: func(project) []string { return on("debian") },
			baseline: append([]string{l.draftbox}, on("host")...),
		}})
	}
	// The first start sends the layer.
	if _, err := l.time(ctx, p.dir, l.draftbox, "run", "--image", "debian", "--", "true"); err != nil {
		return err
	}
	syscall.Sync()
	if err := l.measure(ctx, s, all); err != nil {
		return err
	}
	fmt.Printf("\nA cached image against the host image: %d samples of each, in ms.\n\n", s.samples)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "draftbox\timage p50\thost p50\tratio\ttarget")
	for _, c := range all {
		ours, host := percentile(c.ours, 50), percentile(c.baseline, 50)
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.2f\t%.1f %s\n", c.row.name, ours, host, ours/host, imageTarget, verdict(ours/host <= imageTarget))
	}
	return table.Flush()
}
