//go:build linux

package soak

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// healing is how long Draftbox may take to be whole again after the last fault.
const healing = time.Minute

// look compares a sandbox's files with the model, and settles a restore in doubt.
func (w *worker) look(ctx context.Context, b *box) (uploads bool, _ error) {
	var sums strings.Builder
	// A write in doubt may take a file away meanwhile.
	if _, err := w.exec(ctx, b.id, client.Command{Args: script("find . -type f -exec sha256sum {} + 2>/dev/null; true"), Stdout: &sums}); err != nil {
		return false, err
	}
	got := files{}
	for line := range strings.Lines(sums.String()) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ./")
		if wire.IsStagingName(path.Base(name)) {
			uploads = true
		} else {
			got[name] = sum
		}
	}
	if b.restored != nil && w.differences(b.restored, got) == "" {
		b.files = b.restored
	}
	if found := w.differences(b.files, got); found != "" {
		w.failf("client %d: in %s, %s", w.number, b.id, found)
		b.files = got
	}
	b.restored = nil
	return uploads, nil
}

func (w *worker) check(ctx context.Context, b *box) error {
	_, err := w.look(ctx, b)
	return err
}

// insist repeats what a fault that is over may still get in the way of.
func (s *soak) insist(what string, try func(context.Context) error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), healing+harness.Patience)
	defer cancel()
	var err error
	if !within(healing, func() bool { err = try(ctx); return err == nil }) {
		s.failf("with no fault left, %s still fails: %v", what, err)
	}
}

// checkSandboxes looks at each sandbox as it is, and as each of its snapshots brings it back.
func (w *worker) checkSandboxes() {
	defer w.client.Close()
	for _, id := range w.removed {
		// A run's outcome is told again as soon as the removal has begun.
		if found, err := w.client.Sandbox(w.t.Context(), id); !api.IsCode(err, api.CodeNotFound) && found.State != api.Removing {
			w.failf("client %d: %s was removed, and is %q: %v", w.number, id, found.State, err)
		}
	}
	for _, b := range w.boxes {
		look := func(ctx context.Context) error {
			uploads, err := w.look(ctx, b)
			if uploads {
				return errors.New("it holds half an upload")
			}
			return err
		}
		w.insist("a look at "+b.id, look)
		for _, name := range slices.Sorted(maps.Keys(b.snapshots)) {
			w.insist("a restore of "+b.id+"@"+name, func(ctx context.Context) error { return w.restoreTo(ctx, b, name) })
			w.insist("a look at "+b.id+"@"+name, look)
		}
		listed, err := w.client.Snapshots(w.t.Context(), b.id)
		if err != nil || slices.ContainsFunc(listed, func(n api.Snapshot) bool { return slices.Contains(b.deleted, n.Name) }) {
			w.failf("client %d: %s lists %v, though %q were deleted: %v", w.number, b.id, listed, b.deleted, err)
		}
	}
}

// removeAll removes each sandbox, also those in doubt, and the bases.
func (s *soak) removeAll() {
	c := client.IfRunning(s.world.Paths())
	defer c.Close()
	s.insist("the removal of everything", func(ctx context.Context) error {
		all, err := c.Sandboxes(ctx)
		for _, sandbox := range all {
			if failed := c.Remove(ctx, sandbox.ID, true); !api.IsCode(failed, api.CodeNotFound) {
				err = errors.Join(err, failed)
			}
		}
		if err == nil {
			_, err = c.Collect(ctx, api.Collect{})
		}
		return err
	})
}

// checkProject wants what was applied, all or none of each apply in doubt, and nothing else.
func (w *worker) checkProject() {
	got, project := files{}, os.DirFS(w.disk.Path(w.project))
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || name == "d" {
			return err
		}
		content, _ := fs.ReadFile(project, name)
		got[name] = digest(string(content))
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	want := maps.Clone(w.applied)
	for _, chosen := range w.unsure {
		if slices.ContainsFunc(slices.Collect(maps.Keys(chosen)), func(path string) bool { return got[path] != absent }) {
			maps.Copy(want, chosen)
		}
	}
	if found := new(model).differences(want, got); found != "" || err != nil {
		w.failf("client %d: in the project, %s%v", w.number, found, err)
	}
}

// checkAudit wants an entry for all that was acknowledged, and one end for each run and each sandbox.
func (s *soak) checkAudit(workers []*worker) {
	c := client.IfRunning(s.world.Paths())
	defer c.Close()
	var counts map[string]int
	s.insist("the count of the audit log's starts and ends", func(ctx context.Context) (err error) {
		if counts, err = countEntries(ctx, c); err != nil {
			return err
		}
		for key := range counts {
			for start, end := range map[string]string{api.EventRunStarted: api.EventRunEnded, api.EventSandboxCreated: api.EventSandboxRemoved} {
				if rest, ok := strings.CutPrefix(key, start); ok && (counts[key] != 1 || counts[end+rest] != 1) {
					return errors.New(key + " is not there once, with one end")
				}
			}
		}
		return nil
	})
	for _, w := range workers {
		for key, want := range w.audited {
			if counts[key] < want {
				s.failf("client %d: the audit log has %d of %q, not %d", w.number, counts[key], key, want)
			}
		}
	}
	if result := s.world.CLI("audit", "verify").In("/").Run(); result.Code != 0 || counts[auditKey(api.AuditBroken, "", "")] > 0 {
		s.failf("audit verify: %s", result)
	}
}

func countEntries(ctx context.Context, c *client.Client) (map[string]int, error) {
	counts := map[string]int{}
	for before := int64(0); ; {
		entries, err := c.Audit(ctx, "", before, 1000)
		if err != nil || len(entries) == 0 {
			return counts, err
		}
		for _, e := range entries {
			var about string
			if strings.HasPrefix(e.Type, "snapshot.") {
				about = string(e.Detail)
			} else if strings.HasPrefix(e.Type, "run.") {
				about = e.Run
			}
			counts[auditKey(e.Type, e.SandboxID, about)]++
			before = e.Seq
		}
	}
}
