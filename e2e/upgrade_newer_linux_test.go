package e2e

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// stored is a record of a stopped Draftbox.
type stored struct {
	get func(fixed) string
	put func(fixed, string)
}

func storedFile(pattern string) stored {
	path := func(f fixed) string {
		found, _ := filepath.Glob(filepath.Join(f.State, pattern))
		if len(found) == 0 {
			f.t.Fatalf("no file is %s", pattern)
		}
		return found[0]
	}
	return stored{
		func(f fixed) string { return f.Read(path(f)) },
		func(f fixed, content string) {
			if err := os.WriteFile(path(f), []byte(content), 0); err != nil {
				f.t.Fatal(err)
			}
		},
	}
}

// storedColumn is that of the one row which matches.
func storedColumn(table, column, where string) stored {
	query := func(f fixed, statement string, args ...any) (value string) {
		database, err := sql.Open("sqlite", f.Paths().Database())
		if err == nil {
			err = errors.Join(database.QueryRow(statement, args...).Scan(&value), database.Close())
		}
		if err != nil {
			f.t.Fatalf("%s: %v", statement, err)
		}
		return value
	}
	return stored{
		func(f fixed) string { return query(f, "SELECT "+column+" FROM "+table+" WHERE "+where) },
		func(f fixed, content string) {
			query(f, "UPDATE "+table+" SET "+column+" = ? WHERE "+where+" RETURNING 1", []byte(content))
		},
	}
}

// The database, the guest's folder and protocol, e2b.keys, mounts' bases, machines and window.json have tests of their own.
func TestUpgradeRefusesNewerData(t *testing.T) {
	t.Parallel()
	archives := fixtures(t)
	entry, entryHash := storedColumn("audit", "record", "seq = 1"), storedColumn("audit", "hash", "seq = 1")
	journal := storedColumn("journals", "journal", "1")
	const all = "1"
	for name, format := range map[string]struct {
		stored
		// The first old in the record becomes newer.
		old, newer string
		command    string
		prepare    func(fixed)
	}{
		"an approval":        {storedColumn("approvals", "record", all), `"format":1`, `"format":9`, "approvals", nil},
		"a grant":            {storedColumn("grants", "record", all), `"format":1`, `"format":9`, "grants", nil},
		"the audit's anchor": {storedFile("audit.anchor"), `"version":1`, `"version":9`, "audit", nil},
		"an audit entry": {entry, `"v":1`, `"v":9`, "audit verify", func(f fixed) {
			hash := sha256.Sum256([]byte(strings.Replace(entry.get(f), `"v":1`, `"v":9`, 1)))
			entryHash.put(f, string(hash[:]))
		}},
		"a secret":         {storedColumn("secrets", "sealed", all), "\x01", "\x09", "run --secret KEY -- true", nil},
		"the secrets' key": {storedFile("secrets.key"), `"version":1`, `"version":9`, "secret key file", nil},
		"the CA's seed":    {storedFile("ca.seed"), "seed 1", "seed 9", "start work", nil},
		"a lease":          {storedColumn("sandboxes", "config", all), `{`, `{"lease":{"v":9},`, "ls", nil},
		"a base":           {storedColumn("bases", "record", all), "Format\x01", "Format\x09", "apply work", nil},
		"a layer":          {storedColumn("layers", "manifest", all), "\x01", "\x09", "apply work", nil},
		"an apply":         {storedColumn("applies", "record", all), "Format\x01", "Format\x09", "undo work", nil},
		"a journal": {journal, "\x01\x01", "\x01\x09", "apply work", func(f fixed) {
			f.Mkdir(".draftbox-apply-0")
			crashEdit(f.t, f.World, `INSERT INTO journals SELECT '.draftbox-apply-0', id, project, x'a10101' FROM sandboxes`)
		}},
		"an image":      {storedColumn("images", "record", all), `"v":1`, `"v":9`, "image rm tiny", nil},
		"a snapshot":    {storedFile("guest/sandboxes/*/snapshots/*.snapshot"), "snapshot\n\x01", "snapshot\n\x09", "snap restore work first", nil},
		"a mirror":      {storedFile("mirrors/*/.record"), `"format":1`, `"format":9`, "open work --print", nil},
		"a tool server": {storedFile("tools/tiny.json"), `"v":1`, `"v":9`, "tool restart tiny", nil},
		"the retention": {storedColumn("settings", "value", "name = 'retention'"), `"v":1`, `"v":9`, "retention --runs 5", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := openFixture(t, harness.New(t, harness.User), archives[len(archives)-1])
			if format.prepare != nil {
				format.prepare(f)
			}
			before := format.get(f)
			newer := strings.Replace(before, format.old, format.newer, 1)
			if newer == before {
				t.Fatalf("%q is not in %.300q", format.old, before)
			}
			format.put(f, newer)
			got := f.cli(strings.Fields(format.command)...).Run()
			if _, hint, _ := strings.Cut(got.Stderr, "hint: "); got.Code == 0 || !strings.HasPrefix(hint, "Upgrade") {
				t.Errorf("want a refusal that says to upgrade, got %s", got)
			}
			f.cli("shutdown").Run()
			if now := format.get(f); now != newer {
				t.Errorf("it was changed from\n%.300q to\n%.300q", newer, now)
			}
			if changed := f.Shell("grep -Lx old changed deleted kept folder/inner; grep -Lx new applied; :").Run(); changed.Stdout+changed.Stderr != "" {
				t.Errorf("the project was changed: %s", changed)
			}
		})
	}
}
