package e2b

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func processEvent(kind string, event object) object { return object{"event": object{kind: event}} }

// attach follows a command from now on, as E2B does.
func (c *call) attach(in selected) error {
	run, err := c.find(in)
	if err != nil {
		return err
	}
	// A screen's stream begins by telling how much output there is.
	probe, err := c.Service.Attach(c.ctx, c.caller, run.ID, sandbox.AttachOptions{Screen: true})
	if err != nil {
		return err
	}
	_, _, backlog, err := probe.Next()
	if probe.Close(false); err != nil {
		return err
	}
	return c.follow(run, sandbox.AttachOptions{Offset: backlog.Offset, Follow: true})
}

// follow sends a run's start, output and end. The run goes on if the caller leaves.
func (c *call) follow(run api.Run, options sandbox.AttachOptions) error {
	a, err := c.Service.Attach(c.ctx, c.caller, run.ID, options)
	if err != nil {
		return err
	}
	defer a.Close(false)
	if err := c.send(processEvent("start", object{"pid": pidOf(run)})); err != nil {
		return err
	}
	defer c.keepAlive(processEvent("keepalive", object{}))()
	if err := c.relay(a, run.TTY); err != nil {
		return err
	}
	ended, err := a.Result(c.ctx)
	switch {
	case err != nil:
		return err
	case sandbox.EndedWithSandbox(ended):
		return errGone()
	case ended.Reason == wire.Timeout:
		return api.Errorf(codeTimeout, "%s", strings.Join(reasons(ended), " "))
	}
	return c.send(processEvent("end", ending(ended)))
}

func (c *call) relay(a *sandbox.Attachment, tty bool) error {
	for {
		channel, data, control, err := a.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case control != nil && control.Type == api.ControlGap:
			err = api.Errorf(codeLost, "%d bytes of output were lost, since they were not read in time", control.Bytes).Hintf("Have the command write to a file.")
		case control != nil:
		case tty:
			err = c.send(processEvent("data", object{"pty": data}))
		case channel == api.ChannelStderr:
			err = c.send(processEvent("data", object{"stderr": data}))
		default:
			err = c.send(processEvent("data", object{"stdout": data}))
		}
		if err != nil {
			return err
		}
	}
}

// ending words a run's end as E2B does, and adds what the exit code does not tell.
func ending(run api.Run) object {
	code, exited := *run.ExitCode, run.Reason != wire.Signaled
	status := fmt.Sprintf("exit status %d", code)
	if !exited {
		code, status = -1, "signal: "+cmp.Or(map[string]string{"KILL": "killed", "TERM": "terminated"}[run.Signal], run.Signal)
	}
	end := object{"exitCode": code, "exited": exited, "status": status}
	if code != 0 {
		end["error"] = strings.Join(append([]string{status}, reasons(run)...), "\n")
	}
	return end
}

func reasons(run api.Run) (lines []string) {
	for _, note := range run.Notes {
		lines = append(lines, sentence(note.Message, ""))
	}
	for _, blocked := range run.Blocked {
		lines = append(lines, sentence(fmt.Sprintf("refused %s: %s", blocked.Action, blocked.Why), blocked.Hint))
	}
	return lines
}
