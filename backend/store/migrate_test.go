package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/draftbox-dev/draftbox/backend/store/db"
)

func TestVersion1OpensWhole(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "db")
	conn, err := sql.Open("sqlite", path)
	check(err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, conn, os.DirFS("migrations"))
	check(err)
	_, err = provider.UpTo(t.Context(), 1)
	check(err)
	records := []string{
		`{"seq":0,"type":"sandbox.created","sandbox_id":"sb_a","sandbox":"run"}`,
		`{"seq":0,"type":"run.started","sandbox_id":"sb_a","sandbox":"run","run":"run_a"}`,
		`{"seq":0,"type":"sandbox.created","sandbox_id":"sb_b","sandbox":"b"}`,
		`{"seq":0,"type":"draft.applied","sandbox_id":"sb_a","sandbox":"run","count":2}`,
	}
	for _, record := range records {
		_, err = conn.ExecContext(t.Context(), "INSERT INTO events (project, sandbox_by, record) VALUES ('/p', 'owner', ?)", []byte(record))
		check(err)
	}
	check(conn.Close())

	s, err := Open(t.Context(), path)
	check(err)
	defer s.Close()
	all, err := s.ListEvents(t.Context(), db.ListEventsParams{Limit: 10})
	if check(err); len(all) != len(records) {
		t.Fatalf("%d events are left", len(all))
	}
	for i, row := range all {
		if row.Seq != int64(i+1) || row.Project != "/p" || row.SandboxBy != "owner" || string(row.Record) != records[i] {
			t.Errorf("changed: %+v", row)
		}
	}
	about, err := s.ListEventsAbout(t.Context(), db.ListEventsAboutParams{SandboxID: sql.NullString{String: "sb_a", Valid: true}, Seq: 10, Limit: 10})
	if check(err); len(about) != 2 || about[0].Seq != 4 || about[1].Seq != 1 {
		t.Errorf("about one sandbox: %+v", about)
	}
}

func TestLayersOfVersion4AreLocal(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "db")
	conn, err := sql.Open("sqlite", path)
	check(err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, conn, os.DirFS("migrations"))
	check(err)
	_, err = provider.UpTo(t.Context(), 4)
	check(err)
	_, err = conn.ExecContext(t.Context(), "INSERT INTO layers VALUES ('ly_b', 'source', 'ly_a', 'ly_a', 1, 2, 3, x'07')")
	check(err)
	check(conn.Close())

	s, err := Open(t.Context(), path)
	check(err)
	defer s.Close()
	rows, err := s.ListLayers(t.Context())
	check(err)
	manifest, err := s.GetManifest(t.Context(), "ly_b")
	check(err)
	want := db.ListLayersRow{ID: "ly_b", Source: "source", Parent: "ly_a", Family: "ly_a", CreatedAt: 1, UsedAt: 2, Bytes: 3, Machine: "local"}
	if len(rows) != 1 || rows[0] != want || string(manifest) != "\a" {
		t.Errorf("left %+v with the manifest %q", rows, manifest)
	}
}
