package sandbox

import (
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

// These mask the command lines in what anyone but the owner is shown. They change no argument.

func readsKeys(caller auth.Caller) bool { return caller.May(auth.ReadKeys) == nil }

func shownText[T ~string](caller auth.Caller, text T) T {
	if readsKeys(caller) {
		return text
	}
	return T(mask.Text(string(text)))
}

func shownCommand(caller auth.Caller, command []api.Text) []api.Text {
	if readsKeys(caller) || len(command) == 0 {
		return command
	}
	return api.Texts(mask.Args(api.Strings(command)))
}

// shownRun leaves to an agent the command that it sent itself.
func shownRun(caller auth.Caller, run api.Run) api.Run {
	if run.StartedBy != caller.ID {
		run.Command = shownCommand(caller, run.Command)
	}
	run.Blocked, run.Notes = slices.Clone(run.Blocked), slices.Clone(run.Notes)
	for i, b := range run.Blocked {
		run.Blocked[i].Why, run.Blocked[i].Hint = shownText(caller, b.Why), shownText(caller, b.Hint)
	}
	for i, note := range run.Notes {
		run.Notes[i].Message = shownText(caller, note.Message)
	}
	return run
}

func shownApproval(caller auth.Caller, a api.Approval) api.Approval {
	a.Action, a.Why, a.Note = shownText(caller, a.Action), shownText(caller, a.Why), shownText(caller, a.Note)
	a.Grants = slices.Clone(a.Grants)
	for i, grant := range a.Grants {
		a.Grants[i] = shownText(caller, grant)
	}
	return a
}

func shownEvent(caller auth.Caller, e api.Event) api.Event {
	e.Detail = shownText(caller, e.Detail)
	return e
}
