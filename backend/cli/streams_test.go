//go:build unix

package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestRunWithPipes(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("POST /v1/sandboxes", api.Sandbox{Name: "box", Warnings: []api.Warning{{Message: "old", Repeated: true}}})
	p := w.command("run", "cat", "-n")
	p.Stdin = strings.NewReader("in\xff")
	p.start()
	s := w.stream()
	s.expect("\x00in\xff")
	s.expect(`{"type":"eof"}`)
	s.write(api.ChannelStdout, "out\xff")
	s.write(api.ChannelStderr, "err")
	s.end(7)
	p.exits(7)
	equal(t, "streams", p.stdout.String()+"|"+p.stderr.String(), "out\xff|err")
	equal(t, "owner", s.owner, true)
	equal(t, "after", sent[api.CreateSandbox](w, "/v1/sandboxes").AfterRun, api.AfterReview)
	equal(t, "requests", w.asked(), "POST /v1/sandboxes, POST /v1/sandboxes/box/runs, GET /v1/runs/run_1/stream")
}

func TestSignalsAreForwardedAndTheThirdInterruptKills(t *testing.T) {
	w := newWorld(t).serve()
	p := w.command("exec", "box", "sleep", "9").start()
	s := w.stream()
	equal(t, "stdin is opened for /dev/null", sent[api.CreateRun](w, "/v1/sandboxes/box/runs").Stdin, false)
	for _, signal := range []namedSignal{{syscall.SIGINT, "INT"}, {syscall.SIGTERM, "TERM"}, {syscall.SIGUSR2, "USR2"}, {syscall.SIGINT, "INT"}} {
		must(t, p.Process.Signal(signal.signal))
		s.expect(`{"type":"signal","signal":"` + signal.name + `"}`)
	}
	w.mux.HandleFunc("POST /v1/runs/run_1/kill", func(http.ResponseWriter, *http.Request) { s.end(137) })
	must(t, p.Process.Signal(syscall.SIGINT))
	p.exits(137)
}

func TestSignalDuringTheStartIsNotLost(t *testing.T) {
	w := newWorld(t).serve()
	started := make(chan *process, 1)
	w.mux.HandleFunc("POST /v1/sandboxes", func(rw http.ResponseWriter, _ *http.Request) {
		_ = (<-started).Process.Signal(syscall.SIGTERM)
		_ = json.NewEncoder(rw).Encode(api.Sandbox{ID: "sb_1", Name: "box"})
	})
	removed := make(chan struct{})
	w.mux.HandleFunc("DELETE /v1/sandboxes/sb_1", func(http.ResponseWriter, *http.Request) { close(removed) })
	p := w.command("run", "--keep", "sleep", "9").start()
	started <- p
	exited := make(chan struct{})
	go func() {
		_ = p.Wait()
		close(exited)
	}()
	// The signal races the reply, and either order must honour it.
	select {
	case <-removed:
	case s := <-w.streams:
		t.Cleanup(func() { _ = s.conn.CloseNow() })
		s.expect(`{"type":"signal","signal":"TERM"}`)
		s.end(143)
	case <-exited:
		contains(t, w.asked(), "DELETE /v1/sandboxes/sb_1")
	}
	<-exited
	p.exits(143)
}

func TestSignalsAreHeardBeforeAnyWork(t *testing.T) {
	o := &owner{console: new(console), signals: make(chan os.Signal, 1), controls: make(chan api.Control, 1)}
	defer o.release()
	_, err := o.supervise(newWorld(t).ctx, func(ctx context.Context) (api.Run, error) {
		// Go drops this one if nobody listens.
		if err := syscall.Kill(os.Getpid(), syscall.SIGUSR2); err != nil {
			return api.Run{}, err
		}
		select {
		case control := <-o.controls:
			equal(t, "signal", control.Signal, "USR2")
		case <-ctx.Done():
		}
		return api.Run{}, ctx.Err()
	})
	must(t, err)
}

func TestClosedStdoutEndsUsQuietly(t *testing.T) {
	w := newWorld(t).serve()
	read, write, err := os.Pipe()
	must(t, err)
	must(t, read.Close())
	p := w.command("exec", "box", "yes")
	p.Stdout = write
	p.start()
	must(t, write.Close())
	w.stream().write(api.ChannelStdout, "y\n")
	equal(t, "stderr", p.exits(-1).stderr.String(), "")
	equal(t, "signal", p.ProcessState.Sys().(syscall.WaitStatus).Signal(), syscall.SIGPIPE)
}

func TestExecJSON(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("GET /v1/runs/run_1/output", api.Output{Stdout: "out"})
	p := w.command("exec", "box", "--json", "--", "false").start()
	s := w.stream()
	s.write(api.ChannelStdout, "out")
	s.end(1)
	var result api.RunResult
	must(t, json.Unmarshal([]byte(p.exits(1).stdout.String()), &result))
	equal(t, "result", fmt.Sprintln(*result.ExitCode, result.Stdout), "1 out\n")
}

func TestLogsTellOfGaps(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("GET /v1/runs/run_1", api.Run{ID: "run_1"})
	p := w.command("logs", "-f", "run_1").start()
	s := w.stream()
	s.write(api.ChannelStdout, "head")
	s.control(api.Control{Type: api.ControlGap, Bytes: 9})
	s.write(api.ChannelStdout, "tail")
	s.end(3)
	equal(t, "stdout", p.exits(0).stdout.String(), "headtail")
	contains(t, p.stderr.String(), "9 bytes")
	equal(t, "requests", w.asked(), "GET /v1/runs/run_1, GET /v1/runs/run_1/stream")
}

// atTerminal gives p a terminal of 30 by 100. changed reports whether its modes differ from the first.
func atTerminal(t *testing.T, p *process) (keys *os.File, changed func() bool) {
	keys, tty, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = keys.Close(), tty.Close() })
	must(t, pty.Setsize(keys, &pty.Winsize{Rows: 30, Cols: 100}))
	p.Stdin, p.Stdout, p.Stderr = tty, tty, tty
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	modes := func() term.State {
		state, err := term.GetState(int(keys.Fd()))
		must(t, err)
		return *state
	}
	first := modes()
	return keys, func() bool { return modes() != first }
}

func TestTerminalIsRawAndThenRestored(t *testing.T) {
	for code, end := range map[int]func(stream){
		4: func(s stream) { s.end(4) },
		125: func(s stream) {
			s.control(api.Control{Type: api.ControlError, Error: api.Errorf(api.CodeInternal, "broken")})
		},
	} {
		w := newWorld(t).serve()
		p := w.command("shell", "box")
		keys, changed := atTerminal(t, p)
		p.start()
		s := w.stream()
		r := sent[api.CreateRun](w, "/v1/sandboxes/box/runs")
		equal(t, "request", fmt.Sprintln(r.Shell, r.TTY, r.Rows, r.Cols, r.Env), "true true 30 100 [TERM=xterm-256color]\n")
		equal(t, "raw", changed(), true)
		_, _ = keys.WriteString("\x03")
		s.expect("\x00\x03")
		must(t, pty.Setsize(keys, &pty.Winsize{Rows: 40, Cols: 90}))
		s.expect(`{"type":"resize","rows":40,"cols":90}`)
		end(s)
		p.exits(code)
		equal(t, "raw afterwards", changed(), false)
	}
}

func TestAttachLeavesTheRunAlone(t *testing.T) {
	for leave, tty := range map[string]bool{"\x10\x11": true, "\x03": false} {
		w := newWorld(t).serve()
		w.answer("GET /v1/sandboxes/box/runs", []api.Run{{ID: "run_2", State: api.RunEnded}, {ID: "run_1", State: api.RunRunning, TTY: tty}})
		p := w.command("attach", "box")
		keys, changed := atTerminal(t, p)
		p.start()
		s := w.stream()
		if tty {
			s.expect(`{"type":"resize","rows":30,"cols":100}`)
		}
		_, _ = keys.WriteString("\n")
		s.expect("\x00\n")
		_, _ = keys.WriteString(leave)
		p.exits(0)
		_, data, err := s.conn.Read(w.ctx)
		equal(t, "hung up, and not "+string(data), err != nil, true)
		equal(t, "owner", s.owner, false)
		equal(t, "raw afterwards", changed(), false)
	}
}
