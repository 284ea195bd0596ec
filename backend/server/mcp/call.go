package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

const (
	callPrefix = "call_"
	// maxJobs bounds one token's calls under way.
	maxJobs  = 64
	jobLife  = time.Hour
	keptFor  = 10 * time.Minute
	maxNotes = 8
)

// call is one use of a tool or a resource. Only its own goroutine touches it.
type call struct {
	*face
	ctx    context.Context
	caller auth.Caller
	// deadline is when it stops waiting for a run or an answer.
	deadline time.Time
	// What it was about, for its result and its entry in the audit log.
	sandbox, run, path string
	notes              []string
}

// job is a call as those who wait for it see it.
type job struct {
	caller string
	// reply is set before done is closed.
	reply *reply
	done  chan struct{}
}

type jobs struct {
	mu       sync.Mutex
	underWay map[string]int
	// slow holds, by handle, those that did not end in time.
	slow sync.Map
}

// count adds to a caller's calls under way, unless that makes too many.
func (j *jobs) count(caller string, change int) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.underWay == nil {
		j.underWay = map[string]int{}
	}
	switch n := j.underWay[caller] + change; {
	case n > maxJobs:
		return false
	case n == 0:
		delete(j.underWay, caller)
	default:
		j.underWay[caller] = n
	}
	return true
}

// do returns the work's result, or a handle if that takes too long. The work goes on whatever becomes of the request.
func (f *face) do(request context.Context, name, traceparent string, work func(*call) (result, error)) *reply {
	span := tracing.From(request).Message("mcp "+name, traceparent)
	detached, release := f.Detach(tracing.With(request, span))
	ctx, cancel := context.WithTimeout(detached, jobLife)
	caller := f.Caller(request)
	// A caller who leaves before any reply will send the call again, so a command that is still queued must go.
	connection, hangUp := context.WithCancel(context.Background())
	defer context.AfterFunc(request, hangUp)()
	caller.Trace, caller.Request = span.ID(), &auth.Request{Ctx: ctx, Connection: connection, Waiting: func(string) {}}
	c := &call{face: f, ctx: ctx, caller: caller, deadline: time.Now().Add(f.patience)}
	// The tools that end or watch the others have room of their own.
	lane := caller.ID
	if name == "kill" || name == "wait" || name == "status" {
		lane += " " + name
	}
	if !f.jobs.count(lane, 1) {
		defer release()
		defer cancel()
		return c.finish(name, nil, api.Errorf(api.CodeTooLarge, "this token has %d calls under way", maxJobs).Hintf("Try again when some have ended."))
	}
	j := &job{caller: caller.ID, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		defer f.jobs.count(lane, -1)
		defer release()
		defer cancel()
		value, err := c.attempt(work)
		j.reply = c.finish(name, value, err)
	}()
	// The margin lets a call that has stopped waiting give its own, better answer.
	select {
	case <-j.done:
		return j.reply
	case <-time.After(f.patience + max(f.patience/5, time.Second)):
	}
	handle := store.NewID(callPrefix)
	f.jobs.slow.Store(handle, j)
	go func() {
		<-j.done
		time.AfterFunc(keptFor, func() { f.jobs.slow.Delete(handle) })
	}()
	return (&call{face: f, caller: caller}).finish(name, goesOn(handle), nil)
}

func goesOn(handle string) *common {
	return &common{Handle: handle, Next: "This call goes on: it may be waiting for a machine, a first copy of the project, its turn or a person. Do not repeat it. Call wait with this handle."}
}

// attempt keeps a fault from ending the manager, as net/http does for its own goroutines.
func (c *call) attempt(work func(*call) (result, error)) (_ result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work(c)
}

func (c *call) finish(name string, value result, err error) *reply {
	if err != nil {
		problem := c.Public(c.ctx, err)
		c.Service.Log.InfoContext(c.ctx, "refused a tool call", "tool", name, "caller", c.caller.ID, "code", problem.Code)
		value = &common{Error: failureOf(problem)}
	}
	// The reply that only gives a handle has no context, and ends nothing.
	if c.ctx != nil {
		tracing.From(c.ctx).End(err)
	}
	if earlier, ok := value.(*reply); ok {
		c.Service.NoteCall(c.caller, earlier.Sandbox, "", "", name+" for "+earlier.TraceID)
		return earlier
	}
	out := value.shared()
	out.TraceID, out.Sandbox = c.caller.Trace, cmp.Or(out.Sandbox, c.sandbox)
	out.Notes = fitting(c.notes[:min(len(c.notes), maxNotes)], asideSize)
	if out.Error != nil {
		name += " failed: " + string(out.Error.Code)
	} else if out.Handle != "" {
		name += " goes on as " + out.Handle
	}
	c.Service.NoteCall(c.caller, out.Sandbox, c.run, c.path, name)
	return &reply{*out, value}
}

func (c *call) notef(format string, args ...any) {
	c.notes = append(c.notes, shorten(strings.TrimSpace(fmt.Sprintf(format, args...)), 600))
}

// patiently returns a context for waiting, which ends after the seconds, if there are any, and in time for the reply.
func (c *call) patiently(seconds *int) (context.Context, context.CancelFunc) {
	// A call that is late has been given a handle, so a quick command may as well end.
	wait := max(time.Until(c.deadline), c.patience/10)
	if seconds != nil {
		wait = min(wait, time.Duration(*seconds)*time.Second)
	}
	return context.WithTimeout(c.ctx, wait)
}

// awaitCall returns the result of a slow call.
func (c *call) awaitCall(handle string, seconds *int) (result, error) {
	found, _ := c.jobs.slow.Load(handle)
	j, _ := found.(*job)
	if j == nil || j.caller != c.caller.ID {
		return nil, api.Errorf(api.CodeNotFound, "there is no call %.80q", handle).
			Hintf("A result is kept for 10 minutes, and until the manager exits. Call status or diff to learn what was done.")
	}
	ctx, cancel := c.patiently(seconds)
	defer cancel()
	select {
	case <-j.done:
	case <-ctx.Done():
	}
	select {
	case <-j.done:
		return j.reply, nil
	default:
		return goesOn(handle), nil
	}
}

// target is the sandbox that a tool works in.
type target struct {
	Sandbox string `json:"sandbox,omitempty" jsonschema:"Leave it out to use your default sandbox."`
	Project string `json:"project,omitempty" jsonschema:"Only if you have several projects: the one whose default sandbox to use."`
}

// enter finds the sandbox, or makes the default one. The profile may be "".
func (c *call) enter(t target, profile string) (box api.Sandbox, err error) {
	made := false
	if t.Sandbox != "" {
		box, err = c.Service.GetWithProfile(c.caller, t.Sandbox, profile)
	} else {
		box, made, err = c.Service.Default(c.ctx, c.caller, api.DefaultSandbox{Project: api.Text(t.Project), Profile: profile})
	}
	if err == nil && t.Sandbox != "" && t.Project != "" && filepath.Clean(t.Project) != string(box.Project) && t.Project != filepath.Base(string(box.Project)) {
		return box, api.Errorf(api.CodeInvalidRequest, "sandbox %s is not of the project %.200q", box.Name, t.Project).Hintf("Give either `sandbox` or `project`.")
	}
	if c.sandbox = box.Name; !made {
		return box, err
	}
	if box.Project == "" {
		c.notef("This token has no project, so the draft is empty. The owner can issue one with `draftbox token create --role agent --project DIR`.")
	}
	if box.Hides > 0 {
		c.notef("Hidden, and so absent from the draft: %s.", phrase.FirstOf(box.Hidden, box.Hides))
	}
	for _, warning := range box.Warnings {
		c.notef("%s. %s", warning.Message, warning.Hint)
	}
	return box, nil
}
