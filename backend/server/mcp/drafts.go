package mcp

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

type diffArgs struct {
	Paths     []string `json:"paths,omitempty" jsonschema:"Only these files or folders, relative to the project's root."`
	Since     string   `json:"since,omitempty" jsonschema:"Compare with this snapshot, and not with the project."`
	NamesOnly bool     `json:"names_only,omitempty" jsonschema:"List the changes without the patch."`
	Offset    int64    `json:"offset,omitempty" jsonschema:"An earlier result's next_offset, with the same other arguments."`
	target
}

type change struct {
	Path     string `json:"path"`
	Status   string `json:"status" jsonschema:"A, M or D."`
	Conflict string `json:"conflict,omitempty" jsonschema:"What the user has done to the path since, which bars applying it."`
}

type diffResult struct {
	Changes     []change `json:"changes" jsonschema:"Beside a patch, only the first."`
	ChangeCount int      `json:"change_count"`
	Patch       string   `json:"patch,omitempty"`
	NextOffset  int64    `json:"next_offset,omitempty" jsonschema:"Absent at the end."`
	common
}

type syncArgs struct {
	TakeProject []string `json:"take_project,omitempty" jsonschema:"Files in conflict for which to take the user's version. Your edits to them are dropped, so make them again afterwards."`
	target
}

type syncResult struct {
	Moved    bool     `json:"moved" jsonschema:"False if the project had not changed."`
	Merged   []string `json:"merged,omitempty" jsonschema:"The first files that both sides had changed."`
	Snapshot string   `json:"snapshot,omitempty" jsonschema:"Restore this to undo it."`
	common
}

type snapshotArgs struct {
	Name string `json:"name,omitempty" jsonschema:"Letters, digits, '.', '_' and '-'. Made up if absent."`
	target
}

type snapshotResult struct {
	Snapshot string `json:"snapshot"`
	common
}

type restoreArgs struct {
	Snapshot string `json:"snapshot" jsonschema:"Its name."`
	target
}

type restoreResult struct {
	Snapshot    string `json:"snapshot" jsonschema:"Restore this to undo it."`
	StoppedRuns int    `json:"stopped_runs"`
	common
}

type forkArgs struct {
	snapshotArgs
	Snapshot string `json:"snapshot,omitempty" jsonschema:"Start from this, and not from the present state."`
	Profile  string `json:"profile,omitempty" jsonschema:"Another profile for the copy, such as strict. One wider than your ceiling needs a person's leave."`
}

type forkResult struct {
	Profile string `json:"profile"`
	common
}

func (f *face) draftTools() {
	add[diffResult](f, tool{"diff", "Show the changes", reads,
		"Show how the draft differs from the user's project, as a list and a patch. This is what request_apply would ask for. Git-ignored files are never part of it."}, (*call).diff)
	add[syncResult](f, tool{"sync", "Bring in the user's changes", overwrites,
		"Merge into the draft what the user has changed in the project since the sandbox was made. If there is anything, it ends the sandbox's runs. On a conflict it does nothing."}, (*call).sync)
	add[snapshotResult](f, tool{"snapshot", "Take a snapshot", adds,
		"Save the sandbox's files as they are now, to come back to with restore. Take one before a risky step."}, (*call).snapshot)
	add[restoreResult](f, tool{"restore", "Restore a snapshot", overwrites,
		"Put the sandbox's files back as they were at a snapshot, and end its runs. The result names a snapshot that undoes this."}, (*call).restore)
	add[forkResult](f, tool{"fork", "Copy the sandbox", adds,
		"Make a second sandbox with a copy of the draft, to try something on the side. Pass the result's sandbox to other tools to work in it; your default one stays as it is."}, (*call).fork)
}

func (c *call) diff(in diffArgs) (result, error) {
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	view := sandbox.View{Name: box.ID, Paths: api.Texts(in.Paths)}
	comparison := sandbox.Comparison{From: box.Name + "@" + in.Since, To: box.Name, Paths: in.Paths}
	var found api.Changes
	if in.Since == "" {
		found, err = c.Service.Changes(c.ctx, c.caller, view, false)
	} else {
		found, err = c.Service.Compare(c.ctx, c.caller, comparison, false)
	}
	if err != nil {
		return nil, err
	}
	out := &diffResult{Changes: []change{}, ChangeCount: len(found.Changes)}
	for _, one := range found.Changes {
		out.Changes = append(out.Changes, change{string(one.Path), one.Status, one.Conflict})
	}
	for _, held := range found.Held[:min(len(found.Held), 3)] {
		c.notef("%.200q is never applied: %s", held.Path, held.Reason)
	}
	if in.NamesOnly {
		start := min(in.Offset, int64(len(out.Changes)))
		if out.Changes = fitting(out.Changes[start:], pageSize); int(start)+len(out.Changes) < out.ChangeCount {
			out.NextOffset = start + int64(len(out.Changes))
		}
	} else {
		var write func(io.Writer) error
		if in.Since == "" {
			write, err = c.Service.Patch(c.ctx, c.caller, view)
		} else {
			write, err = c.Service.ComparePatch(c.ctx, c.caller, comparison)
		}
		w := &window{offset: in.Offset, size: pageSize + utf8.UTFMax}
		if err == nil {
			err = w.fill(write)
		}
		page, next := w.page(pageSize)
		out.Changes, out.Patch, out.NextOffset = fitting(out.Changes, asideSize), string(page), next
	}
	if out.NextOffset > 0 {
		out.Next = fmt.Sprintf("There is more. Call diff again with offset %d, or narrow it with paths.", out.NextOffset)
	}
	return out, err
}

func (c *call) sync(in syncArgs) (result, error) {
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	var request api.Sync
	if len(in.TakeProject) > 0 {
		found, err := c.Service.Changes(c.ctx, c.caller, sandbox.View{Name: box.ID, Paths: api.Texts(in.TakeProject)}, false)
		if err != nil {
			return nil, err
		}
		for _, one := range found.Changes {
			if one.Conflict != "" {
				request.Resolutions = append(request.Resolutions, api.Resolution{Path: one.Path, Revision: one.Revision, Take: api.TakeProject})
			}
		}
	}
	synced, err := c.Service.Sync(c.ctx, c.caller, sandbox.Ref{Name: box.ID}, request)
	if api.IsCode(err, api.CodeConflict) {
		c.notef("Where files are in conflict, read your changes with diff, call sync with take_project, and make them again.")
	}
	return &syncResult{Moved: synced.Moved, Merged: fitting(api.Strings(synced.Merged), pageSize), Snapshot: synced.Snapshot}, err
}

func (c *call) snapshot(in snapshotArgs) (result, error) {
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	taken, err := c.Service.CreateSnapshot(c.caller, sandbox.Ref{Name: box.ID}, api.CreateSnapshot{Name: in.Name})
	return &snapshotResult{Snapshot: taken.Name}, err
}

func (c *call) restore(in restoreArgs) (result, error) {
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	restored, err := c.Service.Restore(c.caller, sandbox.Ref{Name: box.ID}, in.Snapshot)
	return &restoreResult{Snapshot: restored.Before.Name, StoppedRuns: restored.StoppedRuns}, err
}

func (c *call) fork(in forkArgs) (result, error) {
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	made, err := c.Service.ForkWithProfile(c.ctx, c.caller, box.Name, api.Fork{Name: in.Name, Snapshot: in.Snapshot}, in.Profile)
	return &forkResult{made.Profile, common{Sandbox: made.Name, Next: fmt.Sprintf("To work in the copy, pass %q as sandbox.", made.Name)}}, err
}
