//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"
)

// A comparison holds the samples of one row in one project, and of its baseline.
type comparison struct {
	row            row
	project        project
	ours, baseline []time.Duration
}

func (l *lab) benchCommands(ctx context.Context, s settings) error {
	var all []*comparison
	for _, size := range s.sizes {
		fmt.Fprintf(os.Stderr, "Making a project of %d files\n", size)
		p, err := l.newProject(ctx, size)
		if err != nil {
			return err
		}
		for _, r := range rows {
			all = append(all, &comparison{row: r, project: p})
		}
	}
	// Otherwise the new files would be written out during the samples.
	syscall.Sync()
	fmt.Fprintln(os.Stderr, "Measuring")
	if err := l.measure(ctx, s, all); err != nil {
		return err
	}
	var results []*result
	for _, c := range all {
		results = append(results, &result{
			name: fmt.Sprintf("%s, %d files", c.row.name, c.project.files), against: "bwrap", ours: c.ours, baseline: c.baseline, target: c.row.target,
		})
	}
	return report(fmt.Sprintf("%d samples of each whole process.", s.samples), results...)
}

func (l *lab) measure(ctx context.Context, s settings, all []*comparison) error {
	var turns []turn
	for _, c := range all {
		baseline := c.row.baseline
		if baseline == nil {
			baseline = bareBwrap
		}
		turns = append(turns,
			l.timer(ctx, c.project.dir, baseline...).turn(ctx, &c.baseline, c.row.gap),
			l.timer(ctx, c.project.dir, append([]string{l.draftbox}, c.row.args(c.project)...)...).turn(ctx, &c.ours, c.row.gap))
	}
	return inTurns(ctx, s, s.samples, turns...)
}
