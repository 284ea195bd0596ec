//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const (
	overheadTarget = 3.0  // MiB for each sandbox
	idleTarget     = 1.0  // percent of one core
	slowingTarget  = 1.5  // the last starts over the first
	apiTarget      = 100  // ms at p95
	managerTarget  = 60.0 // MiB

	liveProgram = "sleep"
	// probeName is a sandbox besides those that are counted, for the API's calls.
	probeName = "probe"
)

// A crowd is many sandboxes of one project. Its first failure ends all its later steps.
type crowd struct {
	*lab
	ctx     context.Context
	s       settings
	project string
	// remote has a token, and calls over TCP.
	remote  *client.Client
	manager int
	err     error
}

func (l *lab) benchScale(ctx context.Context, s settings) error {
	p, err := l.newProject(ctx, 10)
	if err != nil {
		return err
	}
	info, token, err := l.token(ctx, api.CreateToken{Role: api.Owner})
	if err != nil {
		return err
	}
	c := &crowd{lab: l, ctx: ctx, s: s, project: p.dir, remote: client.New(info.Endpoint, token), manager: info.PID}
	defer c.remote.Close()
	c.start(probeName)
	rest(ctx, s.idle)
	fresh := c.read(procFile(c.manager, "smaps_rollup"), "Rss")
	pssBefore, _ := c.overhead()
	freeBefore := c.read("/proc/meminfo", "MemAvailable")
	calls := c.calls()
	for _, call := range calls {
		call.baseline = c.sample(call.timer)
	}

	fmt.Fprintf(os.Stderr, "Starting %d sandboxes\n", s.sandboxes)
	control := &result{name: "bare bwrap, afterwards", against: "before", baseline: c.sample(l.timer(ctx, "/", bareBwrap...))}
	settle(ctx, s.pause)
	var starts []time.Duration
	for i := range s.sandboxes {
		starts = append(starts, c.start(fmt.Sprint("crowd-", i)))
	}
	control.ours = c.sample(l.timer(ctx, "/", bareBwrap...))
	idle := c.idleShare()
	pss, live := c.overhead()
	free, loaded := c.read("/proc/meminfo", "MemAvailable"), c.read(procFile(c.manager, "smaps_rollup"), "Rss")
	if c.err == nil && live != s.sandboxes+1 {
		return fmt.Errorf("%d commands are live, and %d were started", live, s.sandboxes+1)
	}
	for _, call := range calls {
		call.ours = c.sample(call.timer)
	}

	fmt.Fprintln(os.Stderr, "Removing them")
	for i := 0; i < s.sandboxes && c.err == nil; i++ {
		c.err = c.remote.Remove(ctx, fmt.Sprint("crowd-", i), true)
	}
	if c.err != nil {
		return c.err
	}
	rest(ctx, s.idle)
	after := c.read(procFile(c.manager, "smaps_rollup"), "Rss")
	if err := cmp.Or(c.err, ctx.Err()); err != nil {
		return err
	}

	tenth, each := max(s.sandboxes/10, 1), float64(s.sandboxes)
	results := []*result{{
		name: fmt.Sprint("the last ", tenth, " starts"), against: "the first", ours: starts[len(starts)-tenth:], baseline: starts[:tenth], target: slowingTarget,
	}, control}
	under := func(name string, value, target float64) string {
		return fmt.Sprintf("%s\t%.2f\tunder %v %s", name, value, target, verdict(value < target))
	}
	lines := []string{
		"measure\tvalue\ttarget",
		under("PSS for each sandbox, MiB", (pss-pssBefore)/each, overheadTarget),
		fmt.Sprintf("the machine's memory for each, MiB\t%.2f\t", (freeBefore-free)/each),
		under("idle, percent of one core", idle, idleTarget),
		under("the manager's RSS, fresh, MiB", fresh, managerTarget),
		fmt.Sprintf("the manager's RSS, with them all, MiB\t%.2f\t", loaded),
		under("the manager's RSS, after them, MiB", after, managerTarget),
	}
	for _, call := range calls {
		results, lines = append(results, &call.result), append(lines, under(call.name+", p95, ms", percentile(call.ours, 95), apiTarget))
	}
	return errors.Join(
		report(fmt.Sprintf("%d sandboxes, each with a live command.", s.sandboxes), results...),
		printTable(fmt.Sprintf("The same, with idle spells of %v.", s.idle), lines))
}

// start times the making of a sandbox and the start of its command.
func (c *crowd) start(name string) time.Duration {
	request := api.CreateSandbox{Name: name, Project: api.Text(c.project), HostEnv: api.Texts(c.env)}
	began := time.Now()
	if c.err == nil {
		_, c.err = c.remote.CreateSandbox(c.ctx, request)
	}
	if c.err == nil {
		_, c.err = c.remote.CreateRun(c.ctx, name, api.CreateRun{Command: []api.Text{liveProgram, "86400"}})
	}
	return time.Since(began)
}

type apiCall struct {
	result
	timer timer
}

func (c *crowd) calls() []*apiCall {
	call := func(name string, do func() error) *apiCall {
		return &apiCall{result{name: name, against: "before"}, timeCall(do)}
	}
	return []*apiCall{
		call("get a sandbox", func() error { _, err := c.remote.Sandbox(c.ctx, probeName); return err }),
		call("list them all", func() error { _, err := c.remote.Sandboxes(c.ctx); return err }),
		call("run true", func() error { return runOver(c.ctx, c.remote, probeName) }),
	}
}

func (c *crowd) sample(t timer) (samples []time.Duration) {
	if c.err == nil {
		settle(c.ctx, c.s.pause)
		c.err = t.turn(c.ctx, &samples, 0)(c.s.samples)
	}
	return samples
}

func (c *crowd) read(file, key string) (mebibytes float64) {
	if c.err == nil {
		mebibytes, c.err = procMiB(file, key)
	}
	return mebibytes
}

// overhead adds up the PSS of all the lab's processes but the live commands, which it counts.
func (c *crowd) overhead() (mebibytes float64, live int) {
	for _, pid := range c.processes() {
		if programOf(pid) == liveProgram {
			live++
			continue
		}
		pss, err := procMiB(procFile(pid, "smaps_rollup"), "Pss")
		if mebibytes += pss; !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ESRCH) {
			c.err = cmp.Or(c.err, err)
		}
	}
	return mebibytes, live
}

// idleShare is the percentage of one core that all the lab's processes take while nothing is asked of them.
func (c *crowd) idleShare() float64 {
	if c.err != nil {
		return 0
	}
	settle(c.ctx, c.s.pause)
	pids := c.processes()
	before, began := processorTimes(pids), time.Now()
	rest(c.ctx, c.s.idle)
	return 100 * spentSince(before, pids).Seconds() / time.Since(began).Seconds()
}
