// Package store is the manager's SQLite database. Its queries are generated
// into db by sqlc, from queries.sql.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // The driver.

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the open database. Writes through its own queries, and through
// [Store.Write], survive a crash of any process.
type Store struct {
	*db.Queries
	conn *sql.DB
	path string
	// writing is held from the start of a transaction to the end of what follows it.
	writing sync.Mutex
	// durable keeps one durable write from relaxing another's setting.
	durable sync.Mutex
}

// maxPath leaves room in SQLite's 512 bytes for the names of its journals.
const maxPath = 500

// Open opens the database at path, and makes or upgrades it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	if len(path) > maxPath {
		return nil, api.Errorf(api.CodeUnavailable, "the database's path has %d bytes, and SQLite takes %d at most", len(path), maxPath).
			Hintf("Set DRAFTBOX_HOME to a folder with a shorter path.")
	}
	// SQLite would make it readable by all, and gives its journals the same mode.
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{"_pragma": {
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)",
	}}.Encode()}
	conn, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	// One connection keeps its prepared statements and its pragmas.
	conn.SetMaxOpenConns(1)
	s := &Store{conn: conn, path: path}
	if err = migrate(ctx, conn); err == nil {
		s.Queries, err = db.Prepare(ctx, conn)
	}
	if err == nil {
		return s, nil
	}
	_ = conn.Close()
	if known, ok := errors.AsType[*api.Error](err); ok {
		return nil, known
	}
	return nil, api.Errorf(api.CodeUnavailable, "cannot open the database %s: %v", path, err).
		Hintf("Check the disk and the file's owner. If it is damaged, move it away: drafts are kept, and listed as unknown.")
}

func migrate(ctx context.Context, conn *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, conn, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return api.Errorf(api.CodeNewerData, "the database is in format %d, and this Draftbox knows only %d", current, known).
			Hintf("Upgrade Draftbox. Nothing was changed.")
	}
	if current < known {
		_, err = provider.Up(ctx)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.Queries.Close(), s.conn.Close()) }

// Tx is a transaction under way.
type Tx struct {
	*db.Queries
	// Ctx is never cancelled: what a machine has done must be recorded even if
	// the caller has left.
	Ctx context.Context

	after *[]func(committed bool)
}

// After has do called once the transaction has ended, and before another
// begins. The last one given is called first.
func (t Tx) After(do func(committed bool)) { *t.after = append(*t.after, do) }

// Write runs write in one transaction.
func (s *Store) Write(write func(Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	tx, err := s.conn.Begin()
	if err != nil {
		return fmt.Errorf("write to the database: %w", err)
	}
	var after []func(bool)
	if err = write(Tx{s.WithTx(tx), context.Background(), &after}); err != nil {
		_ = tx.Rollback()
	} else {
		err = tx.Commit()
	}
	for _, do := range slices.Backward(after) {
		do(err == nil)
	}
	return err
}

// Sync makes all that has been committed survive a power cut, and holds up no
// query meanwhile. What has left the write-ahead log, SQLite has synced.
func (s *Store) Sync() error {
	// Closing it drops no lock, since SQLite keeps none on this file.
	wal, err := os.OpenFile(s.path+"-wal", os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		// The database is behind a link, and the log with it.
		_, err = s.conn.Exec("PRAGMA wal_checkpoint(FULL)")
		return err
	} else if err != nil {
		return err
	}
	return errors.Join(wal.Sync(), wal.Close())
}

// WriteDurably is [Store.Write] for what must also survive a power cut.
func (s *Store) WriteDurably(write func(Tx) error) error {
	s.durable.Lock()
	defer s.durable.Unlock()
	if _, err := s.conn.Exec("PRAGMA synchronous = FULL"); err != nil {
		return err
	}
	err := s.Write(write)
	_, relaxErr := s.conn.Exec("PRAGMA synchronous = NORMAL")
	return errors.Join(err, relaxErr)
}

// IsMissing reports whether a query found no row.
func IsMissing(err error) bool { return errors.Is(err, sql.ErrNoRows) }
