package e2e

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// firstFormats writes what the first release left of a live sandbox with one run: database 1 and
// guest format 1. Keys and values are copied from such a folder, and none comes from today's types.
func (d draftCase) firstFormats() {
	cbor := func(value map[string]any) []byte {
		data, err := wire.Marshal(value)
		d.must(err)
		return data
	}
	listing, now := map[string]any{}, time.Now().UnixNano()
	for _, name := range []string{"edited", "gone", "kept"} {
		info, err := os.Lstat(d.Path(name))
		d.must(err)
		e := tree.FromInfo("", info)
		listing[name] = map[int]any{1: "", 2: 1, 3: 0o644, 4: e.Size, 8: e.Changed, 9: e.Inode}
	}
	database, err := sql.Open("sqlite", d.Write(d.Paths().Database(), ""))
	d.must(err)
	migrations, err := goose.NewProvider(goose.DialectSQLite3, database, os.DirFS("../backend/store/migrations"))
	d.must(err)
	_, err = migrations.UpTo(d.Context(), 1)
	insert := func(table string, values ...any) {
		_, failure := database.Exec("INSERT INTO "+table, values...)
		err = errors.Join(err, failure)
	}
	insert("sandboxes VALUES ('sb_old', ?, ?, 'stopped', 2, 'owner', ?, 0, '', '', '', ?)", d.name, d.Project, now,
		[]byte(`{"profile":"standard","workdir":".","limits":{"cpu":1,"memory_bytes":1073741824,"pids":4096,"disk_bytes":21474836480,`+
			`"timeout_seconds":0,"lifetime_seconds":0},"seccomp":"default","host_env":["PATH=/usr/bin:/bin"]}`))
	insert("bases VALUES ('sb_old', ?)", cbor(map[string]any{"Format": 1, "Since": now, "Listing": listing, "Rebased": map[string]any{}}))
	insert("runs VALUES ('run_old', 'sb_old', ?, 'owner', ?, ?, ?)", d.Project, now, now,
		[]byte(`{"id":"run_old","sandbox":"`+d.name+`","command":["sh"],"tty":false,"state":"ended","started_at":"2026-01-01T00:00:00Z",`+
			`"ended_at":"2026-01-01T00:00:01Z","exit_code":0,"reason":"exited","output_bytes":6}`))
	d.must(errors.Join(err, database.Close()))

	dir, format := filepath.Join(d.Paths().Guest(), "sandboxes", "sb_old"), `{"version":1}`
	for name, content := range map[string]string{
		"label":              string(cbor(map[string]any{"Name": d.name, "Project": d.Project, "GitDir": ""})),
		"draft.upper/added":  "new\n",
		"draft.upper/edited": "new\n",
		"home/note":          "home\n",
		"runs/run_old/0":     "\x01\x00\x00\x00\x06hello\n",
		"runs/run_old.end":   string(cbor(map[string]any{"ExitCode": 0, "Reason": "exited", "Signal": "", "EndedAt": now, "OutputBytes": 6})),
	} {
		d.Write(filepath.Join(dir, name), content)
	}
	d.host("cd " + dir + "; mknod draft.upper/gone c 0 0; chmod 700 . .. ../..")
	if d.UID == 0 {
		format = `{"version":1,"borrowed_id":60900}`
		d.host("cd " + dir + "; chown -R 60900:60900 draft.upper home")
	}
	d.Write(filepath.Join(d.Paths().Guest(), "format.json"), format)
}

func TestFrozenBasesJoinAnOlderStateFolder(t *testing.T) {
	frozenAlone(t, func(d draftCase) {
		d.host("echo old | tee edited gone kept")
		d.firstFormats()
		d.changes("A\tadded\nM\tedited\nD\tgone\n")
		d.is(d.MustDraftbox("logs", "run_old"), "hello\n")
		frozen := d.another("frozen")
		frozen.freeze(":")
		d.MustDraftbox("gc")
		d.host("echo later >kept")
		d.is(d.inside("echo $(ls) $(cat edited kept ~/note)"), "added edited kept new later home\n")
		d.says(d.Draftbox("snap", "create", d.name), 1, "its base is live")
		d.says(d.do("apply"), 0)
		d.is(d.host("echo $(ls) $(cat edited)"), "added edited kept new\n")
		d.is(frozen.inside("cat edited gone kept"), "old\nold\nold\n")
	})
}
