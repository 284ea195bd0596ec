//go:build linux

// Command bench times Draftbox's commands against bare bubblewrap, its network
// against loopback, and frozen bases against cp -a, side by side in one run. To
// time something more, add it to the rows in rows.go or bases.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type settings struct {
	samples, block int
	pause          time.Duration
	sizes          []int
	// trees and rounds are for the frozen bases.
	trees  []int
	rounds int
	only   string
}

func main() {
	s := settings{sizes: []int{10, 100_000}, trees: []int{30_000, 300_000}}
	flag.IntVar(&s.samples, "n", 200, "samples of each command")
	flag.IntVar(&s.block, "block", 25, "samples in a row before the next command's turn")
	flag.DurationVar(&s.pause, "pause", 250*time.Millisecond, "least rest before each block")
	flag.Func("sizes", "numbers of files in the commands' projects (default 10,100000)", parseSizes(&s.sizes))
	flag.Func("trees", "numbers of files in the frozen bases (default 30000,300000)", parseSizes(&s.trees))
	flag.IntVar(&s.rounds, "rounds", 3, "samples of cp -a and of a first create; each takes twice the tree's space until the end")
	flag.StringVar(&s.only, "only", "", "run one `part`: commands, images, bases or network")
	server := flag.String("fetch", "", "be the network part's client of the server at this `address`")
	flag.Parse()
	if s.samples < 1 || s.block < 1 || s.rounds < 1 || flag.NArg() > 0 || !slices.Contains([]string{"", "commands", "images", "bases", "network"}, s.only) {
		fmt.Fprintln(os.Stderr, "bench: -n, -block and -rounds must be positive, -only is commands, images, bases or network, and there are no arguments")
		os.Exit(2)
	}
	work := run
	if *server != "" {
		work = func(s settings) error { return fetch(*server, s.samples) }
	}
	if err := work(s); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseSizes(sizes *[]int) func(string) error {
	return func(list string) error {
		*sizes = nil
		for word := range strings.SplitSeq(list, ",") {
			size, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil || size < 1 {
				return fmt.Errorf("%q is not a positive number", word)
			}
			*sizes = append(*sizes, size)
		}
		return nil
	}
}

func run(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	fmt.Printf("Linux %s, %s, %d cores, uid %d.\n", strings.TrimSpace(string(kernel)), runtime.GOARCH, runtime.NumCPU(), os.Geteuid())
	wants := func(part string) bool { return err == nil && (s.only == "" || s.only == part) }
	if wants("commands") {
		err = inLab(func(l *lab) error { return l.benchCommands(ctx, s) })
	}
	if wants("images") {
		err = inLab(func(l *lab) error { return l.benchImages(ctx, s) })
	}
	if wants("network") {
		err = inLab(func(l *lab) error { return l.benchNetwork(ctx, s) })
	}
	for _, files := range s.trees {
		if wants("bases") {
			err = inLab(func(l *lab) error { return l.benchBases(ctx, s, files) })
		}
	}
	return err
}

func inLab(work func(*lab) error) (err error) {
	l, err := newLab()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	return work(l)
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
	fmt.Printf("\n%d samples of each whole process, in ms; the ratio is of the p50s.\n\n", s.samples)
	return report(os.Stdout, all)
}
