//go:build linux

package soak

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// files holds the SHA-256 of each file, by its path.
type files map[string]string

// What a file in doubt may be, besides a digest.
const (
	absent   = ""
	anything = "*"
)

// editable are the files of each project at its start. They are overwritten and
// deleted, and never applied. All others are written once, and may be applied.
var editable = []string{"a", "b", "c", "d/a", "d/b", "d/c"}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// box is what a client was told of one of its sandboxes.
type box struct {
	id    string
	files files
	// restored, unless it is nil, is what the files are if a restore in doubt took place.
	restored files
	// snapshots holds those that are sure to exist, and deleted those that are sure not to.
	snapshots map[string]files
	deleted   []string
}

// model is what one client was told, and what it is in doubt of.
type model struct {
	boxes []*box
	// removed lists the sandboxes whose removal was acknowledged, and leaving those that are still to go.
	removed, leaving []string
	// maybe holds, by path, the writes in doubt. One can land at any later time, so they are never settled.
	maybe map[string][]string

	// applied is what the project is sure to hold. Of each of unsure it holds all or none.
	applied files
	unsure  []files
	// offered holds each path that an apply was asked for.
	offered map[string]bool

	// audited counts the entries that the audit log must have, by [auditKey].
	audited map[string]int
}

func newModel() model {
	m := model{maybe: map[string][]string{}, applied: files{}, offered: map[string]bool{}, audited: map[string]int{}}
	for _, path := range editable {
		m.applied[path] = digest(path)
	}
	return m
}

func auditKey(kind, sandboxID, about string) string { return kind + " " + sandboxID + " " + about }

func (m *model) expectEntry(kind, sandboxID, about string) {
	m.audited[auditKey(kind, sandboxID, about)]++
}

// wrote takes in the answer to a write, and returns its error. Doubt is what a failure may have left.
func (m *model) wrote(b *box, path, now, doubt string, err error) error {
	switch {
	case err != nil:
		m.maybe[path] = append(m.maybe[path], doubt)
	case now == absent:
		delete(b.files, path)
	default:
		b.files[path] = now
	}
	return err
}

// offer takes in the answer to an apply.
func (m *model) offer(chosen files, acknowledged bool) {
	for path, content := range chosen {
		if m.offered[path] = true; acknowledged {
			m.applied[path] = content
		} else {
			m.maybe[path] = append(m.maybe[path], content)
		}
	}
	if !acknowledged {
		m.unsure = append(m.unsure, chosen)
	}
}

// unapplied lists the files that only the draft is sure to have.
func (m *model) unapplied(b *box) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.files)), func(path string) bool { return m.offered[path] || slices.Contains(editable, path) })
}

func (m *model) allows(path, want, got string) bool {
	return got == want || slices.Contains(m.maybe[path], got) || slices.Contains(m.maybe[path], anything)
}

// differences is "" if no write in doubt is needed beyond those that are known.
func (m *model) differences(want, got files) string {
	all := maps.Clone(want)
	maps.Copy(all, got)
	var found strings.Builder
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if !m.allows(path, want[path], got[path]) {
			fmt.Fprintf(&found, "%s is %.8q, not %.8q; ", path, got[path], want[path])
		}
	}
	return found.String()
}
