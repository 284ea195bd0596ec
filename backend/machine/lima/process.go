package lima

import (
	"bytes"
	"context"
	"os/exec"
	"runtime"
	"strings"
	"time"
	"unicode"
)

func (d *Driver) command(ctx context.Context, t tools, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = d.layout().home, d.host.environ(d.layout().home, t.path), childAttributes()
	// Something that it left running may hold its pipes.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// spawn starts cmd, and returns a function that waits for its end.
func spawn(cmd *exec.Cmd) (wait func() error, _ error) {
	started, ended := make(chan error), make(chan struct{})
	var result error
	go func() {
		defer close(ended)
		// On Linux the child dies with the thread that started it, so nothing else may end this one.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			result = cmd.Wait()
		}
	}()
	return func() error { <-ended; return result }, <-started
}

func run(cmd *exec.Cmd) error {
	wait, err := spawn(cmd)
	if err != nil {
		return err
	}
	return wait()
}

// The most that is read of a line, and the most that is kept of it.
const (
	maxLine = 64 << 10
	maxText = 1000
)

// lineWriter passes on each line that is not blank. It drops the rest of one that is too long.
type lineWriter struct {
	each func(string)
	line []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		w.line = append(w.line, rest[:min(end, maxLine-len(w.line))]...)
		if end == len(rest) {
			break
		}
		w.flush()
		rest = rest[end+1:]
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if line := bytes.TrimSpace(w.line); len(line) > 0 {
		w.each(string(line))
	}
	w.line = w.line[:0]
}

// clean makes what a program printed into one short line that cannot steer a terminal.
func clean(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// cappedBuffer keeps the start of what is written to it.
type cappedBuffer struct{ data []byte }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	b.data = append(b.data, data[:min(len(data), 1<<20-len(b.data))]...)
	return len(data), nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
