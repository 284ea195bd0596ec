//go:build linux

// Command bench times Draftbox beside a baseline for each kind of work, in turns
// in one run. docs/performance.md has the method of each part.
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
	// few and pairs take the place of samples for what is slow, and what is slower.
	few, pairs int
	// tracked is the files for git status, and mebibytes the output.
	tracked, mebibytes int
	// trees and rounds are for the frozen bases.
	trees  []int
	rounds int
	// sandboxes and idle are for scale.
	sandboxes int
	idle      time.Duration
	only      []string
}

// A step of a part has a lab of its own.
type step func(*lab, context.Context, settings) error

type part struct {
	name  string
	steps []step
}

func (s settings) parts() []part {
	var bases []step
	for _, files := range s.trees {
		bases = append(bases, func(l *lab, ctx context.Context, s settings) error { return l.benchBases(ctx, s, files) })
	}
	return []part{
		{"commands", []step{(*lab).benchCommands, (*lab).benchCold, (*lab).benchOpen}},
		{"rivals", []step{(*lab).benchRivals}},
		{"work", []step{(*lab).benchWork, (*lab).benchStatus}},
		{"output", []step{(*lab).benchOutput}},
		{"scale", []step{(*lab).benchScale}},
		{"images", []step{(*lab).benchImages}},
		{"network", []step{(*lab).benchNetwork}},
		{"bases", bases},
	}
}

func main() {
	s := settings{sizes: []int{10, 100_000}, trees: []int{30_000, 300_000}}
	var names []string
	for _, p := range s.parts() {
		names = append(names, p.name)
	}
	count := func(into *int, name string, usual int, usage string) {
		*into = usual
		flag.Func(name, fmt.Sprintf("%s (default %d)", usage, usual), func(word string) (err error) {
			*into, err = parseCount(word)
			return err
		})
	}
	count(&s.samples, "n", 200, "`samples` of each quick command")
	count(&s.block, "block", 25, "`samples` in a row before the next command's turn")
	count(&s.few, "few", 25, "`samples` of a start with nothing running, of each rival, and of git status")
	count(&s.pairs, "pairs", 30, "the `number` of pairs of each build, and of output")
	count(&s.tracked, "tracked", 10_000, "the `number` of files for git status")
	count(&s.mebibytes, "mib", 1024, "the `MiB` of output")
	count(&s.rounds, "rounds", 3, "`samples` of cp -a and of a first create; each takes twice the tree's space until the end")
	count(&s.sandboxes, "sandboxes", 1000, "the `number` of sandboxes in scale")
	flag.DurationVar(&s.pause, "pause", 250*time.Millisecond, "least rest before each block")
	flag.DurationVar(&s.idle, "idle", 30*time.Second, "each of the three idle spells in scale")
	flag.Func("sizes", "`numbers` of files in the commands' projects (default 10,100000)", parseList(&s.sizes, parseCount))
	flag.Func("trees", "`numbers` of files in the frozen bases (default 30000,300000)", parseList(&s.trees, parseCount))
	flag.Func("only", "run these `parts` of "+strings.Join(names, ","), parseList(&s.only, func(name string) (string, error) {
		if name = strings.ToLower(name); !slices.Contains(names, name) {
			return "", fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
		}
		return name, nil
	}))
	server := flag.String("fetch", "", "be the network part's client of the server at this `address`")
	repeats := flag.Bool("repeat", false, "time the command after -- as the rivals part does, in the namespaces that it has made")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	var err error
	switch {
	case *repeats && flag.NArg() > 0:
		err = repeat(ctx, s.samples, flag.Args())
	case flag.NArg() > 0:
		err = fmt.Errorf("%q is no flag; name parts with -only", flag.Arg(0))
	case *server != "":
		err = fetch(*server, s.samples)
	default:
		err = run(ctx, s)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseCount(word string) (int, error) {
	count, err := strconv.Atoi(word)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%q is not a positive number", word)
	}
	return count, nil
}

func parseList[T any](into *[]T, parse func(string) (T, error)) func(string) error {
	return func(list string) error {
		*into = nil
		for word := range strings.SplitSeq(list, ",") {
			value, err := parse(strings.TrimSpace(word))
			if err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}
}

// run goes on past a step that fails, so that one fault does not cost all the figures.
func run(ctx context.Context, s settings) (err error) {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	fmt.Printf("Linux %s, %s, %d cores, uid %d.\n", strings.TrimSpace(string(kernel)), runtime.GOARCH, runtime.NumCPU(), os.Geteuid())
	for _, p := range s.parts() {
		for _, work := range p.steps {
			if ctx.Err() != nil || s.only != nil && !slices.Contains(s.only, p.name) {
				continue
			}
			if failure := inLab(ctx, s, work); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
			}
		}
	}
	return errors.Join(err, ctx.Err())
}

func inLab(ctx context.Context, s settings, work step) (err error) {
	l, err := newLab()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	return work(l, ctx, s)
}
