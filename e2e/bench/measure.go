//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// A comparison holds the samples of one row in one project, and of its baseline.
type comparison struct {
	row            row
	project        project
	ours, baseline []time.Duration
}

// warmUp is how many samples at the start of each block are dropped: they find the processor asleep.
const warmUp = 2

// measure gives each command a block in turn, so that a drift in the machine's speed touches all alike.
func (l *lab) measure(ctx context.Context, s settings, all []*comparison) error {
	for done := 0; done < s.samples; done += s.block {
		for _, c := range all {
			block := func(samples *[]time.Duration, args []string) error {
				settle(ctx, s.pause)
				for i := range warmUp + min(s.block, s.samples-done) {
					took, err := l.time(ctx, c.project.dir, args...)
					if err != nil {
						return err
					}
					if i >= warmUp {
						*samples = append(*samples, took)
					}
					rest(ctx, c.row.gap)
				}
				return nil
			}
			baseline := c.row.baseline
			if baseline == nil {
				baseline = bareBwrap
			}
			if err := block(&c.baseline, baseline); err != nil {
				return err
			}
			if err := block(&c.ours, append([]string{l.draftbox}, c.row.args(c.project)...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle rests, so that the teardown which a block left going is not charged to
// the next. It rests a few times more while Draftbox's processes are still at work.
func settle(ctx context.Context, pause time.Duration) {
	for range 8 {
		before := draftboxTicks()
		rest(ctx, pause)
		if draftboxTicks()-before <= 1 {
			return
		}
	}
}

// draftboxTicks adds up the processor time of Draftbox's programs. Other homes' count too, as they disturb just as much.
func draftboxTicks() (ticks int) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		cmdline, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
		if program, _, _ := strings.Cut(string(cmdline), "\x00"); !strings.HasPrefix(filepath.Base(program), "draftbox") {
			continue
		}
		stat, _ := os.ReadFile(file)
		// After the name, the 12th and 13th fields are user and system time.
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 12 {
			user, _ := strconv.Atoi(fields[11])
			system, _ := strconv.Atoi(fields[12])
			ticks += user + system
		}
	}
	return ticks
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// percentile is by nearest rank, in milliseconds.
func percentile(samples []time.Duration, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[rank-1].Seconds() * 1000
}

func report(w io.Writer, all []*comparison) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "draftbox\tfiles\tp50\tp95\tbwrap p50\tbwrap p95\tratio\ttarget")
	for _, c := range all {
		ours, baseline := percentile(c.ours, 50), percentile(c.baseline, 50)
		fmt.Fprintf(table, "%s\t%d\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t%.1f %s\n", c.row.name, c.project.files,
			ours, percentile(c.ours, 95), baseline, percentile(c.baseline, 95), ours/baseline, c.row.target, verdict(ours/baseline <= c.row.target))
	}
	return table.Flush()
}
