//go:build linux

// Command bench times Draftbox's commands against bare bubblewrap, side by side
// in one run. To time something more, add it to the rows in rows.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type settings struct {
	samples, block int
	pause          time.Duration
	sizes          []int
}

func main() {
	s := settings{sizes: []int{10, 100_000}}
	flag.IntVar(&s.samples, "n", 200, "samples of each command")
	flag.IntVar(&s.block, "block", 25, "samples in a row before the next command's turn")
	flag.DurationVar(&s.pause, "pause", 250*time.Millisecond, "least rest before each block")
	flag.Func("sizes", "numbers of files in the projects (default 10,100000)", func(list string) error {
		s.sizes = nil
		for word := range strings.SplitSeq(list, ",") {
			size, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil || size < 1 {
				return fmt.Errorf("%q is not a positive number", word)
			}
			s.sizes = append(s.sizes, size)
		}
		return nil
	})
	flag.Parse()
	if s.samples < 1 || s.block < 1 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "bench: -n and -block must be positive, and there are no arguments")
		os.Exit(2)
	}
	if err := run(s); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	l, err := newLab()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()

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
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	fmt.Printf("\nLinux %s, %s, %d cores, uid %d. %d samples of each whole process, in ms; the ratio is of the p50s.\n\n",
		strings.TrimSpace(string(kernel)), runtime.GOARCH, runtime.NumCPU(), os.Geteuid(), s.samples)
	return report(os.Stdout, all)
}
