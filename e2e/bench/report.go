//go:build linux

package main

import (
	"fmt"
	"os"
	"text/tabwriter"
	"time"
)

// A result is the samples of some work and of its baseline.
type result struct {
	name, against  string
	ours, baseline []time.Duration
	// target is the highest ratio to the baseline that is good enough, or 0 if there is none.
	target float64
}

func (r *result) ratio() float64 { return percentile(r.ours, 50) / percentile(r.baseline, 50) }

func report(title string, all ...*result) error {
	lines := []string{"work\tp50\tp95\tbaseline\tp50\tp95\tratio\ttarget"}
	for _, r := range all {
		target := ""
		if r.target > 0 {
			target = fmt.Sprint(r.target, " ", verdict(r.ratio() <= r.target))
		}
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s\t%.2f\t%s", r.name, spread(r.ours), r.against, spread(r.baseline), r.ratio(), target))
	}
	return printTable(title+" In ms; the ratio is of the p50s.", lines)
}

// spread is two cells of a table: the p50 and the p95.
func spread(samples []time.Duration) string {
	return fmt.Sprintf("%.2f\t%.2f", percentile(samples, 50), percentile(samples, 95))
}

func printTable(title string, lines []string) error {
	fmt.Printf("\n%s\n\n", title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		fmt.Fprintln(table, line)
	}
	return table.Flush()
}
