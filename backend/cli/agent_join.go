package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// plainModes undoes what an agent that goes on has asked of our terminal: the other screen and its keyboard protocols,
// the mouse, focus and theme reports, bracketed paste, a scrolling region, a hidden cursor and colours.
const plainModes = "\x1b[<9u\x1b7\x1b[?1047l\x1b[r\x1b8\x1b[<9u\x1b[>4m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2031l\x1b[?2004l\x1b[?25h\x1b[m\x1b[999B"

const maxReviewed = 20

// joinAgent visits a sandbox's agent, and shows the review if that ends meanwhile.
func joinAgent(ctx context.Context, manager *client.Client, sandbox api.Sandbox) error {
	run, err := manager.Run(ctx, sandbox.Agent.Run)
	if err != nil {
		return err
	}
	code := attach(ctx, manager, run, func() {
		if run.TTY && isTerminal(os.Stdout) {
			_, _ = os.Stdout.WriteString(plainModes + "\n")
		}
		say(os.Stderr, "%s goes on in sandbox %s; `draftbox attach %[2]s` returns to it", sandbox.Agent.Preset, sandbox.Name)
	})
	if _, exited := errors.AsType[exitCode](code); !exited {
		return code
	}
	signal.Reset(os.Interrupt)
	// A signal may have ended only the visit.
	if run, err = manager.Run(ctx, run.ID); err == nil && run.State == api.RunEnded {
		reviewAgent(ctx, os.Stderr, manager, sandbox)
	}
	return code
}

// ownAgent stands in for an agent that has pipes, as exec does.
func ownAgent(ctx context.Context, o *owner, sandbox api.Sandbox) error {
	run, err := o.supervise(ctx, func(ctx context.Context) (api.Run, error) {
		defer watchFromTerminal(ctx, o.manager, sandbox.Name)()
		return o.follow(ctx, sandbox.Agent.Run, o.console.input)
	})
	if err != nil {
		return err
	}
	o.release()
	reportEnd(os.Stderr, run)
	reviewAgent(ctx, os.Stderr, o.manager, sandbox)
	return codeOf(run)
}

// reviewAgent tells what an agent has left in its draft, and what to do with that.
func reviewAgent(ctx context.Context, w io.Writer, manager *client.Client, sandbox api.Sandbox) {
	next := func(format, why string) {
		_, _ = fmt.Fprintf(w, "  %-*s # %s\n", len(sandbox.Name)+32, fmt.Sprintf("draftbox "+format, visible(sandbox.Name)), why)
	}
	var changes api.Changes
	var err error
	if sandbox.Project != "" {
		changes, err = manager.Changes(ctx, sandbox.ID, true)
	}
	if api.IsCode(err, api.CodeNotFound) {
		return
	} else if err != nil {
		say(w, "%s has finished in sandbox %s, whose draft could not be read", sandbox.Agent.Preset, sandbox.Name)
		printError(w, err)
		return
	}
	summary := changes.Summary
	holds := count(summary.Changes, "change")
	if summary.Commits {
		holds += " and new commits"
	}
	say(w, "%s has finished in sandbox %s, with %s", sandbox.Agent.Preset, sandbox.Name, holds)
	if len(changes.Changes) <= maxReviewed {
		_ = writeStat(w, changes.Changes)
	} else {
		_ = writeNameStatus(w, changes.Changes[:maxReviewed])
		say(w, "and %d more", len(changes.Changes)-maxReviewed)
	}
	reportCautions(w, changes.Changes)
	reportConflicts(w, changes.Changes)
	reportHeld(w, changes.Held, summary.Held, few)
	if summary.Changes > 0 {
		next("diff %s", "read them")
		next("apply %s", "bring them into the project")
	}
	if summary.Commits {
		next("apply %s --branch BRANCH", "the commits, in place of the files")
	}
	next("agent --resume %s", "continue the conversation")
	if summary.Changes == 0 && !summary.Commits {
		next("rm %s", "remove the sandbox, and the conversation")
	}
}
