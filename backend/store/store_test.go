package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd #name %41")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "db")
	s, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.conn.ExecContext(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)"); err != nil {
		t.Fatal(err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); !api.IsCode(err, "newer_data") {
		t.Errorf("a newer format: %v", err)
	}
	if err := os.WriteFile(path, []byte("this is not a database, and never was"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); !api.IsCode(err, api.CodeUnavailable) {
		t.Errorf("a damaged file: %v", err)
	}
}
