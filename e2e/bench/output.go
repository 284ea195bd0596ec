//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// outputTarget is a quarter of the speed.
const outputTarget = 4

// benchOutput has the same writer and reader on the two ends of a sandbox's stdout, and of a plain pipe.
func (l *lab) benchOutput(ctx context.Context, s settings) error {
	p, err := l.newProject(ctx, 10)
	if err != nil {
		return err
	}
	writer := []string{"dd", "if=/dev/zero", "bs=1M", fmt.Sprint("count=", s.mebibytes), "status=none"}
	drain := func(args ...string) timer {
		return func() (time.Duration, error) { return l.drain(ctx, int64(s.mebibytes)<<20, args...) }
	}
	r := &result{name: fmt.Sprint(s.mebibytes, " MiB through stdout"), against: "a pipe", target: outputTarget}
	err = alternate(ctx, s, s.pairs, side{drain(writer...), &r.baseline}, side{drain(l.in(p.sandbox, writer...)...), &r.ours})
	if err != nil {
		return err
	}
	speed := func(samples []time.Duration) float64 { return float64(s.mebibytes) * 1000 / percentile(samples, 50) }
	return report(fmt.Sprintf("%d pairs: %.0f MiB/s, which is %.0f%% of a pipe's %.0f.", s.pairs, speed(r.ours), 100/r.ratio(), speed(r.baseline)), r)
}

// drain times a command whose stdout is a pipe, and which must print so many bytes.
func (l *lab) drain(ctx context.Context, want int64, args ...string) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", l.env, os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	// As large as cat's.
	buffer, start := make([]byte, 128<<10), time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	got, readErr := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{stdout}, buffer)
	if err := cmp.Or(cmd.Wait(), readErr); err != nil {
		return 0, fmt.Errorf("%s: %w", cmd, err)
	} else if got != want {
		return 0, fmt.Errorf("%s printed %d bytes, not %d", cmd, got, want)
	}
	return time.Since(start), nil
}
