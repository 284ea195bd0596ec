//go:build linux

package soak

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

type action struct {
	name   string
	weight int
	// mayVanish is set where the model allows for a request that takes effect after later ones.
	mayVanish bool
	do        func(*worker, context.Context, *box) error
	// fits is nil for what can always be done.
	fits func(*worker, *box) bool
}

const (
	maxWeight    = 10
	maxBoxes     = 2
	maxSnapshots = 3
)

// actions are in an order in which each fits.
var actions = []action{
	{"create", 1, true, (*worker).create, hasRoom},
	{"exec", 10, true, (*worker).execWrite, nil},
	{"put", 8, true, (*worker).put, nil},
	{"get", 2, true, (*worker).get, func(_ *worker, b *box) bool { return len(b.files) > 0 }},
	{"snapshot", 7, true, (*worker).snapshot, func(_ *worker, b *box) bool { return len(b.snapshots) < maxSnapshots }},
	{"delete", 2, true, (*worker).execDelete, nil},
	{"check", 3, true, (*worker).check, nil},
	{"restore", 7, false, (*worker).restore, hasSnapshot},
	{"fork", 3, true, (*worker).fork, hasRoom},
	{"diff", 3, true, (*worker).diff, nil},
	{"apply", 6, true, (*worker).apply, func(w *worker, b *box) bool { return len(w.unapplied(b)) > 0 }},
	{"snap rm", 1, true, (*worker).removeSnapshot, hasSnapshot},
	{"stop", 2, false, (*worker).stop, nil},
	{"run", 3, true, (*worker).run, nil},
	{"run apply", 1, true, (*worker).runAndApply, nil},
	{"pipe", 2, true, (*worker).pipe, nil},
	{"follow", 1, true, (*worker).follow, nil},
	{"events", 1, true, (*worker).events, nil},
	{"hang up", 1, true, (*worker).hangUp, nil},
	{"stall", 1, false, (*worker).stallForGood, nil},
	{"rm", 2, false, (*worker).remove, nil},
}

func actionNamed(name string) action {
	return actions[slices.IndexFunc(actions, func(a action) bool { return a.name == name })]
}

func hasRoom(w *worker, _ *box) bool     { return len(w.boxes) < maxBoxes }
func hasSnapshot(_ *worker, b *box) bool { return len(b.snapshots) > 0 }

func (w *worker) someSnapshot(b *box) string { return pick(w, slices.Sorted(maps.Keys(b.snapshots))) }

// made takes in the answer to a create or a fork.
func (w *worker) made(name string, holding files, made api.Sandbox, err error) error {
	if err != nil {
		w.leaving = append(w.leaving, name)
		return err
	}
	w.expectEntry(api.EventSandboxCreated, made.ID, "")
	w.boxes = append(w.boxes, &box{id: made.ID, files: maps.Clone(holding), snapshots: map[string]files{}})
	return nil
}

func (w *worker) create(ctx context.Context, _ *box) error {
	name := w.newName("box")
	made, err := w.client.CreateSandbox(ctx, api.CreateSandbox{Name: name, Project: api.Text(w.project)})
	return w.made(name, w.applied, made, err)
}

func (w *worker) fork(ctx context.Context, b *box) error {
	request, holding := api.Fork{Name: w.newName("fork")}, b.files
	if hasSnapshot(w, b) && w.oneIn(2) {
		request.Snapshot = w.someSnapshot(b)
		holding = b.snapshots[request.Snapshot]
	}
	made, err := w.client.Fork(ctx, b.id, request)
	return w.made(request.Name, holding, made, err)
}

func (w *worker) newPath() string { return w.newName(pick(w, []string{"new", "d/new"})) }

func (w *worker) newContent(maxLines int) string {
	return strings.Repeat(w.newName("line ")+"\n", 1+w.random.IntN(maxLines))
}

const writeScript = `printf %s "$2" >"$1"`

func (w *worker) execWrite(ctx context.Context, b *box) error {
	path, content := w.newPath(), w.newContent(20)
	_, err := w.exec(ctx, b.id, client.Command{Args: script(writeScript, path, content)})
	return w.wrote(b, path, digest(content), anything, err)
}

func (w *worker) execDelete(ctx context.Context, b *box) error {
	path := pick(w, editable)
	_, err := w.exec(ctx, b.id, client.Command{Args: []string{"rm", "-f", path}})
	return w.wrote(b, path, absent, absent, err)
}

func (w *worker) snapshot(ctx context.Context, b *box) error {
	name := w.newName("snap")
	_, err := w.client.CreateSnapshot(ctx, b.id, name)
	if err == nil {
		b.snapshots[name] = maps.Clone(b.files)
		w.expectEntry(api.EventSnapshotCreated, b.id, name)
	}
	return err
}

func (w *worker) removeSnapshot(ctx context.Context, b *box) error {
	name := w.someSnapshot(b)
	delete(b.snapshots, name)
	err := w.client.RemoveSnapshot(ctx, b.id, name)
	if err == nil {
		b.deleted = append(b.deleted, name)
		w.expectEntry(api.EventSnapshotRemoved, b.id, name)
	}
	return err
}

func (w *worker) restore(ctx context.Context, b *box) error {
	return w.restoreTo(ctx, b, w.someSnapshot(b))
}

func (w *worker) restoreTo(ctx context.Context, b *box, name string) error {
	b.restored = maps.Clone(b.snapshots[name])
	_, err := w.client.Restore(ctx, b.id, name)
	if err == nil {
		b.files, b.restored = b.restored, nil
		w.expectEntry(api.EventSnapshotRestored, b.id, name)
	}
	return err
}

func (w *worker) diff(ctx context.Context, b *box) error {
	changes, err := w.client.Changes(ctx, b.id, false)
	if err != nil {
		return err
	}
	status := map[string]string{}
	for _, c := range changes.Changes {
		path := string(c.Path)
		if status[path] = c.Status; b.files[path] == absent && w.maybe[path] == nil && !w.offered[path] && !slices.Contains(editable, path) {
			w.failf("client %d: the diff of %s has %s %s, which nobody wrote", w.number, b.id, c.Status, path)
		}
	}
	patch := w.newReader(ctx)
	if err := w.client.Diff(ctx, b.id, patch); err != nil {
		return err
	}
	for _, path := range w.unapplied(b) {
		if status[path] != api.Added || !strings.Contains(patch.String(), "+++ b/"+path+"\n") {
			w.failf("client %d: the diff or the patch of %s lacks %s", w.number, b.id, path)
		}
	}
	return nil
}

func (w *worker) apply(ctx context.Context, b *box) error {
	paths, chosen := w.unapplied(b), files{}
	for _, path := range paths {
		chosen[path] = b.files[path]
	}
	_, err := w.client.Apply(ctx, b.id, paths...)
	if w.offer(chosen, err == nil); err == nil {
		w.expectEntry(api.EventApplied, b.id, "")
	}
	return err
}

func (w *worker) stop(ctx context.Context, b *box) error {
	_, err := w.client.Stop(ctx, b.id)
	if err == nil {
		// It may have been stopped already.
		w.audited[auditKey(api.EventSandboxStopped, b.id, "")] = 1
	}
	return err
}

// remove first looks, or what was lost would go unnoticed with the sandbox.
func (w *worker) remove(ctx context.Context, b *box) error {
	if err := w.check(ctx, b); err != nil {
		return err
	}
	w.boxes = slices.DeleteFunc(w.boxes, func(other *box) bool { return other == b })
	err := w.client.Remove(ctx, b.id, true)
	w.left(b.id, err == nil)
	return err
}

func (w *worker) left(id string, acknowledged bool) {
	if acknowledged {
		w.removed = append(w.removed, id)
		w.expectEntry(api.EventSandboxRemoved, id, "")
	} else {
		w.leaving = append(w.leaving, id)
	}
}

func (w *worker) removeAgain(ctx context.Context, _ *box) error {
	if err := w.client.Remove(ctx, w.leaving[0], true); err != nil && !api.IsCode(err, api.CodeNotFound) {
		return err
	}
	w.leaving = w.leaving[1:]
	return nil
}

// once runs a command in a sandbox of its own, as `draftbox run` does.
func (w *worker) once(ctx context.Context, project string, after api.AfterRun, command client.Command) (api.Outcome, error) {
	made, err := w.client.CreateSandbox(ctx, api.CreateSandbox{Project: api.Text(project), AfterRun: after})
	if err != nil {
		return api.Outcome{}, err
	}
	w.expectEntry(api.EventSandboxCreated, made.ID, "")
	run, err := w.exec(ctx, made.ID, command)
	if w.left(made.ID, run.Outcome != nil && !run.Outcome.Kept); err != nil || run.Outcome == nil {
		return api.Outcome{}, err
	} else if run.Outcome.Error != nil {
		return *run.Outcome, run.Outcome.Error
	}
	return *run.Outcome, nil
}

func (w *worker) run(ctx context.Context, _ *box) error {
	word, output := w.newName("word"), w.newReader(ctx)
	_, err := w.once(ctx, w.shared, api.AfterRemove, client.Command{Args: []string{"echo", word}, Stdout: output})
	if err == nil && output.String() != word+"\n" {
		w.failf("client %d: `echo %s` succeeded, and printed %q", w.number, word, output)
	}
	return err
}

func (w *worker) runAndApply(ctx context.Context, _ *box) error {
	path, content := w.newPath(), w.newContent(20)
	outcome, err := w.once(ctx, w.project, api.AfterApply, client.Command{Args: script(writeScript, path, content)})
	w.offer(files{path: digest(content)}, outcome.Applied != nil)
	return err
}
