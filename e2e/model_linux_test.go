package e2e

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// For a long search, pass -rapid.checks=1000.
func TestDraftsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		manager, done := w.Client(), map[string]int{}
		rapid.Check(t, func(t *rapid.T) {
			view := *w
			m := &modelRun{w: &view, manager: manager, project: modelTree{}, done: done}
			m.w.Project = w.Mkdir(filepath.Join(w.Home, fmt.Sprint("m", draftCount.Add(1))))
			defer m.clear(t)
			m.onHost(t, modelScript(t, m.project, 10)+"; "+modelWrite(m.project, "text", modelNode{'f', 0o644, modelLines + "5\n"}))
			m.create(t)
			edit := func(t *rapid.T) { m.onHost(t, modelScript(t, m.project, modelDraw(t, "edits", 1, 2))) }
			steps := []func(*rapid.T){
				m.write, m.write, m.write, edit, edit, m.editBoth, m.editBoth, m.settle, m.settle, m.apply, m.apply, m.apply, m.undo, m.undo, m.discard, m.discard,
				m.sync, m.snapshot, m.restore, m.fork,
			}
			t.Repeat(map[string]func(*rapid.T){"step": func(t *rapid.T) { modelDraw(t, "step", steps...)(t) }, "": m.check})
			for _, b := range m.boxes {
				m.checkDraft(t, b)
			}
		})
		t.Log(done)
	})
}

// modelRun is one project with its sandboxes, both real and in the model.
type modelRun struct {
	w       *harness.World
	manager *client.Client
	project modelTree
	boxes   []*modelBox
	// last is the sandbox that the last step used.
	last *modelBox
	// applies counts those that can be undone, and so names each.
	applies int
	// done counts the outcomes, to show what a search has covered.
	done map[string]int
}

type modelBox struct {
	name string
	modelState
	snapshots []modelSnapshot
	applies   []modelApply
}

type modelSnapshot struct {
	name string
	modelState
}

func (m *modelRun) must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect checks an outcome, whose code is "" for success, and reports whether it is one.
func (m *modelRun) expect(t *rapid.T, what string, err error, code api.Code) bool {
	t.Helper()
	t.Logf("> %s: %v", what, err)
	if code == "" && err != nil || code != "" && !api.IsCode(err, code) {
		t.Fatalf("%s: got %v, want the code %q", what, err, code)
	}
	m.done[strings.TrimSpace(strings.Fields(what)[0]+" "+string(code))]++
	return code == ""
}

func (m *modelRun) inside(t *rapid.T, b *modelBox, script string) string {
	t.Helper()
	result, err := m.manager.CreateRun(t.Context(), b.name, api.CreateRun{Command: []api.Text{"sh", "-ec", api.Text(script)}, Wait: true})
	if m.must(t, err); result.ExitCode == nil || *result.ExitCode != 0 {
		t.Fatalf("%s: %+v", script, result)
	}
	return result.Stdout
}

func (m *modelRun) clear(t *rapid.T) {
	for _, b := range m.boxes {
		m.must(t, m.manager.Remove(t.Context(), b.name, true))
	}
}

func (m *modelRun) add(made api.Sandbox, state modelState) {
	m.last = &modelBox{name: made.Name, modelState: state.clone()}
	m.boxes = append(m.boxes, m.last)
}

// pick also leaves the sandbox idle, busy or stopped, since each is written to in another way.
func (m *modelRun) pick(t *rapid.T) *modelBox {
	m.last = modelDraw(t, "sandbox", append([]*modelBox{m.last, m.last}, m.boxes...)...)
	switch modelDraw(t, "state", "as it is", "as it is", "as it is", "as it is", "as it is", "stopped", "busy") {
	case "stopped":
		_, err := m.manager.Stop(t.Context(), m.last.name)
		m.expect(t, "stop "+m.last.name, err, "")
	case "busy":
		t.Logf("> busy %s", m.last.name)
		m.inside(t, m.last, "sleep 1000 >/dev/null 2>&1 &")
	}
	return m.last
}

func (m *modelRun) create(t *rapid.T) {
	made, err := m.manager.CreateSandbox(t.Context(), api.CreateSandbox{Project: api.Text(m.w.Project)})
	m.expect(t, "create "+made.Name, err, "")
	m.add(made, modelState{base: m.project, draft: m.project, synced: map[int]bool{}})
}

func (m *modelRun) onHost(t *rapid.T, script string) {
	t.Logf("> host: %s", script)
	if result := m.w.Host("sh", "-ec", script).Run(); result.Code != 0 {
		t.Fatal(result)
	}
}

func (m *modelRun) write(t *rapid.T) {
	b := m.pick(t)
	m.writeIn(t, b, modelScript(t, b.draft, modelDraw(t, "edits", 1, 2, 4)))
}

// editBoth makes merges common.
func (m *modelRun) editBoth(t *rapid.T) {
	b := m.pick(t)
	shared := slices.DeleteFunc(modelPaths(b.base), func(p string) bool {
		return b.base[p].kind != 'f' || b.draft[p].kind != 'f' || m.project[p].kind != 'f'
	})
	if len(shared) == 0 {
		m.sync(t)
		return
	}
	p := modelDraw(t, "path", shared...)
	m.onHost(t, modelEditLine(t, m.project, p))
	m.writeIn(t, b, modelEditLine(t, b.draft, p))
	if modelDraw(t, "at once", true, false) {
		m.applyAt(t, b, p)
	}
}

// settle keeps one conflict from refusing every later step.
func (m *modelRun) settle(t *rapid.T) {
	b := m.pick(t)
	_, _, conflicts := b.applied(m.project, ".")
	for _, p := range conflicts {
		if b.base[p] != b.draft[p] {
			m.discardAt(t, b, p)
		}
	}
	modelDraw(t, "then", m.apply, m.sync)(t)
}

func (m *modelRun) writeIn(t *rapid.T, b *modelBox, script string) {
	t.Logf("> in %s: %s", b.name, script)
	b.home += "."
	m.inside(t, b, script+"; printf . >>~/home")
}

func (m *modelRun) snapshot(t *rapid.T) {
	b := m.pick(t)
	taken, err := m.manager.CreateSnapshot(t.Context(), b.name, "")
	m.expect(t, "snapshot "+b.name+"@"+taken.Name, err, "")
	b.snapshots = append(b.snapshots, modelSnapshot{taken.Name, b.clone()})
}

func (m *modelRun) restore(t *rapid.T) {
	b := m.pick(t)
	if len(b.snapshots) == 0 {
		m.snapshot(t)
		return
	}
	to := modelDraw(t, "snapshot", b.snapshots...)
	between, err := m.manager.Compare(t.Context(), b.name+"@"+to.name, b.name, false)
	m.must(t, err)
	m.same(t, "the files that differ from "+to.name, modelListed(between, modelIsLeaf), modelDiffer(to.draft, b.draft))
	result, err := m.manager.Restore(t.Context(), b.name, to.name)
	m.expect(t, "restore "+b.name+"@"+to.name, err, "")
	if modelDraw(t, "take it back", false, false, false, true) {
		_, err = m.manager.Restore(t.Context(), b.name, result.Before.Name)
		m.expect(t, "restore the way back", err, "")
		return
	}
	b.modelState = to.clone()
}

func (m *modelRun) fork(t *rapid.T) {
	b := m.pick(t)
	if len(m.boxes) == 3 {
		m.expect(t, "remove "+b.name, m.manager.Remove(t.Context(), b.name, true), "")
		m.boxes = slices.DeleteFunc(m.boxes, func(other *modelBox) bool { return other == b })
		m.last = m.boxes[0]
		return
	}
	from := modelDraw(t, "snapshot", append([]modelSnapshot{{modelState: b.modelState}}, b.snapshots...)...)
	var made api.Sandbox
	var err error
	how := modelDraw(t, "how", "fork", "template", "create")
	switch {
	case how == "create":
		m.create(t)
		return
	case how == "template" && from.name != "":
		made, err = m.manager.CreateSandbox(t.Context(), api.CreateSandbox{Template: b.name + "@" + from.name})
	default:
		how = "fork"
		made, err = m.manager.Fork(t.Context(), b.name, api.Fork{Snapshot: from.name})
	}
	m.expect(t, fmt.Sprintf("%s %s@%s as %s", how, b.name, from.name, made.Name), err, "")
	m.add(made, from.modelState)
}

func modelRefusal(conflicts []string) api.Code {
	if len(conflicts) > 0 {
		return api.CodeConflict
	}
	return ""
}

func (m *modelRun) sync(t *rapid.T) {
	b := m.pick(t)
	merged, _, conflicts := b.applied(m.project, ".")
	result, err := m.manager.Sync(t.Context(), b.name, api.Sync{})
	if m.expect(t, "sync "+b.name, err, modelRefusal(conflicts)) {
		if b.base, b.draft = maps.Clone(m.project), merged; result.Moved {
			b.taken = nil
			for id := range b.synced {
				b.synced[id] = true
			}
		}
	}
}

// part draws the whole draft, as ".", or a path of it.
func (b *modelBox) part(t *rapid.T) string {
	return modelDraw(t, "path", modelDraw(t, "among", []string{"."}, append(modelPaths(b.base, b.draft), "."), append(modelChanged(b.base, b.draft), "."))...)
}

func (m *modelRun) apply(t *rapid.T) {
	b := m.pick(t)
	m.applyAt(t, b, b.part(t))
}

func (m *modelRun) applyAt(t *rapid.T, b *modelBox, top string) {
	project, base, conflicts := b.applied(m.project, top)
	_, err := m.manager.Apply(t.Context(), b.name, top)
	if !m.expect(t, "apply "+b.name+" "+top, err, modelRefusal(conflicts)) {
		return
	}
	if slices.ContainsFunc(modelDiffer(m.project, project), func(p string) bool { return project[p] != b.draft[p] }) {
		m.done["merge"]++
	}
	if !maps.Equal(project, m.project) {
		m.applies++
		b.applies = append(b.applies, modelApply{m.applies, m.project, maps.Clone(project), maps.Clone(base), b.clone()})
		b.synced[m.applies] = false
	}
	m.project, b.base, b.taken = project, base, append(b.taken, modelChanged(b.base, base)...)
}

func (m *modelRun) undo(t *rapid.T) {
	if len(m.last.applies) == 0 {
		m.write(t)
		m.apply(t)
	}
	b := m.pick(t)
	_, err := m.manager.Undo(t.Context(), b.name)
	if len(b.applies) == 0 {
		m.expect(t, "undo "+b.name, err, api.CodeNotFound)
		return
	}
	last := b.applies[len(b.applies)-1]
	project, clean := last.undone(m.project)
	if !clean {
		m.expect(t, "undo "+b.name, err, api.CodeConflict)
		return
	}
	m.expect(t, "undo "+b.name, err, "")
	m.project, b.applies = project, b.applies[:len(b.applies)-1]
	b.forget(last)
	for _, other := range m.boxes {
		other.forgetIfHeld(last)
		for i := range other.snapshots {
			other.snapshots[i].forgetIfHeld(last)
		}
	}
}

func (m *modelRun) discard(t *rapid.T) {
	b := m.pick(t)
	m.discardAt(t, b, b.part(t))
}

func (m *modelRun) discardAt(t *rapid.T, b *modelBox, top string) {
	_, err := m.manager.Discard(t.Context(), b.name, top)
	m.expect(t, "discard "+b.name+" "+top, err, "")
	b.discard(top)
}

func (m *modelRun) same(t *rapid.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got\n%v\nwant\n%v\nThe model has the project\n%vthe base\n%vand the draft\n%v", what, got, want, m.project, m.last.base, m.last.draft)
	}
}

func (m *modelRun) check(t *rapid.T) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	m.must(t, cmp.Or(writer.AddFS(os.DirFS(m.w.Project)), writer.Close()))
	project, err := modelUntar(&archive)
	m.must(t, err)
	m.same(t, "the project", project, m.project)
	m.checkDraft(t, m.last)
}

func (m *modelRun) checkDraft(t *rapid.T, b *modelBox) {
	m.last = b
	home, archive, _ := strings.Cut(m.inside(t, b, `test ! -e ~/home || read home <~/home || :; echo "$home"; tar c . | base64`), "\n")
	draft, err := modelUntar(base64.NewDecoder(base64.StdEncoding, strings.NewReader(archive)))
	m.must(t, err)
	m.same(t, "the draft of "+b.name, draft, b.draft)
	m.same(t, "the home of "+b.name, home, b.home)

	changes, err := m.manager.Changes(t.Context(), b.name, false)
	m.must(t, err)
	project, _, conflicts := b.applied(m.project, ".")
	m.same(t, "the conflicts of "+b.name, modelListed(changes, func(c api.Change) bool { return c.Conflict != "" }), conflicts)
	if len(conflicts) == 0 {
		want := slices.DeleteFunc(modelDiffer(b.base, b.draft), func(p string) bool { return project[p] == m.project[p] })
		m.same(t, "the changes of "+b.name, modelListed(changes, modelIsLeaf), want)
	}
}

func modelIsLeaf(c api.Change) bool { return c.Kind != "folder" }

func modelListed(changes api.Changes, counts func(api.Change) bool) (paths []string) {
	for _, c := range changes.Changes {
		if counts(c) {
			paths = append(paths, string(c.Path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
