package audit

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
)

type fixture struct {
	*Log
	t   *testing.T
	dir string
}

// newFixture returns a log of five entries.
func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, dir: t.TempDir()}
	s, err := store.Open(t.Context(), filepath.Join(f.dir, "db"))
	f.check(err)
	f.open(s)
	t.Cleanup(func() { f.check(errors.Join(f.Close(), s.Close())) })
	f.add(5)
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open(s *store.Store) {
	log, err := Open(f.t.Context(), s, filepath.Join(f.dir, "anchor"), func(doing string, err error) {
		if err != nil {
			f.t.Error(doing, err)
		}
	})
	f.check(err)
	f.Log = log
}

// crash ends the log with no flush and no sync, and opens it again after meanwhile.
func (f *fixture) crash(meanwhile func()) {
	f.stop()
	f.background.Wait()
	f.anchor.close()
	meanwhile()
	f.open(f.store)
}

func (f *fixture) add(n int) {
	for range n {
		f.check(f.store.Write(func(tx store.Tx) error { return f.Append(tx, api.AuditEntry{Type: "test", Detail: "before"}) }))
	}
}

func (f *fixture) exec(statement string, args ...any) {
	conn, err := sql.Open("sqlite", filepath.Join(f.dir, "db")+"?_pragma=busy_timeout(5000)")
	f.check(err)
	_, err = conn.Exec(statement, args...)
	f.check(errors.Join(err, conn.Close()))
}

// rewrite edits an entry, and gives it the hash to match.
func (f *fixture) rewrite(seq int64) {
	entries, err := f.List(f.t.Context(), "", seq+1, 1)
	f.check(err)
	entries[0].Detail, entries[0].Hash = "after", ""
	record, err := encode(entries[0])
	f.check(err)
	f.exec("UPDATE audit SET record = ?, hash = unhex(?) WHERE seq = ?", record, api.AuditHash(record), seq)
}

func (f *fixture) export(asReport bool) string {
	var out strings.Builder
	write, err := f.Export(f.t.Context(), asReport)
	f.check(err)
	f.check(write(&out))
	return out.String()
}

// firstFault checks the log and its export. With 0 both must be intact.
func (f *fixture) firstFault(seq int64) {
	f.t.Helper()
	verdict, err := f.Verify(f.t.Context())
	f.check(err)
	exported, err := api.VerifyExport(strings.NewReader(f.export(false)))
	f.check(err)
	for _, v := range []api.AuditVerdict{verdict, exported} {
		if v.OK != (seq == 0) || !v.OK && v.Faults[0].Seq != seq {
			f.t.Fatalf("want the first fault at %d, got %+v", seq, v)
		}
	}
}

func TestTamperingIsFoundAndNeverHeals(t *testing.T) {
	statement := func(text string) func(*fixture) { return func(f *fixture) { f.exec(text) } }
	for name, c := range map[string]struct {
		seq    int64
		tamper func(*fixture)
	}{
		"edited":       {3, statement("UPDATE audit SET record = replace(record, 'before', 'after') WHERE seq = 3")},
		"garbled":      {3, statement("UPDATE audit SET record = char(27, 10) WHERE seq = 3")},
		"hash":         {5, statement("UPDATE audit SET hash = zeroblob(9999) WHERE seq = 5")},
		"first gone":   {1, statement("DELETE FROM audit WHERE seq = 1")},
		"removed":      {2, statement("DELETE FROM audit WHERE seq = 2")},
		"renumbered":   {2, statement("DELETE FROM audit WHERE seq = 2; UPDATE audit SET seq = seq - 1 WHERE seq > 2")},
		"swapped":      {2, statement("UPDATE audit SET seq = -seq WHERE seq IN (2, 3); UPDATE audit SET seq = 5 + seq WHERE seq < 0")},
		"cut off":      {4, statement("DELETE FROM audit WHERE seq > 3")},
		"emptied":      {1, statement("DELETE FROM audit")},
		"rehashed":     {3, func(f *fixture) { f.rewrite(3) }},
		"end rehashed": {5, func(f *fixture) { f.rewrite(5) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.firstFault(0)
			c.tamper(f)
			f.firstFault(c.seq)
			for range 2 {
				f.crash(func() {})
				f.add(3)
				verdict, err := f.Verify(t.Context())
				// Once the anchor has moved on, a later entry tells of the last one's rewriting.
				if err != nil || verdict.OK || !strings.Contains(verdict.Faults[0].Message, fmt.Sprint(" ", c.seq, " ")) {
					t.Fatalf("after a restart: %+v, %v", verdict, err)
				}
			}
		})
	}
}

func TestALostAnchorStaysOnRecord(t *testing.T) {
	f := newFixture(t)
	f.crash(func() {
		f.exec("DELETE FROM audit")
		f.check(os.Remove(f.anchor.path))
	})
	f.crash(func() {})
	f.firstFault(1)
	f.check(os.WriteFile(f.anchor.path, []byte("junk"), 0o600))
	if verdict, err := f.Verify(t.Context()); err != nil || len(verdict.Faults) != 2 {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestAPowerCutRaisesNoAlarm(t *testing.T) {
	f := newFixture(t)
	var synced int64
	powerCut := func(lost int64) {
		f.crash(func() {
			synced = f.anchor.synced.Seq
			f.exec("DELETE FROM audit WHERE seq > ?", synced-lost)
			f.anchor.boot = "an earlier one"
			f.check(f.anchor.open(f.anchor.marks()))
			f.anchor.close()
		})
	}
	f.check(f.sync())
	f.add(2)
	powerCut(0)
	f.add(1)
	f.firstFault(0)

	// The anchor's last writes can be lost too.
	stale, err := os.ReadFile(f.anchor.path)
	f.check(err)
	f.add(2)
	f.crash(func() { f.check(os.WriteFile(f.anchor.path, stale, 0o600)) })
	f.firstFault(0)

	powerCut(1)
	f.firstFault(synced)
}

func TestRollbacksAndFloodsLeaveOneChain(t *testing.T) {
	f := newFixture(t)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 100 {
				f.Note(api.AuditEntry{Type: "flood", Sandbox: "box"}, 300)
				_ = f.store.Write(func(tx store.Tx) error { return errors.Join(f.Append(tx, api.AuditEntry{Sandbox: "box"}), io.EOF) })
			}
		})
	}
	writers.Wait()
	f.Note(api.AuditEntry{Type: "other", Sandbox: "box"}, 300)
	entries, err := f.List(t.Context(), "box", 0, 1000)
	if err != nil || len(entries) != 302 || entries[0].Type != api.AuditSkipped || entries[0].Count != 100 || entries[1].Type != "other" {
		t.Fatalf("%d entries, %v: %+v", len(entries), err, entries[:2])
	}
	f.firstFault(0)
}

func TestEntriesAreBoundedMaskedAndPrintable(t *testing.T) {
	f := newFixture(t)
	key, odd := "ghp_"+strings.Repeat("aB3", 12), "\x1b[2J\n\u009b\u202e\xff"
	f.Note(api.AuditEntry{
		Type: "test", Role: api.Agent, Name: odd, Detail: api.Text(odd + strings.Repeat(" ", maxText-len(odd)-12) + key + strings.Repeat(" x", 99)),
		Command: api.Texts([]string{odd, key, strings.Repeat("\x01", 1<<20)}),
	}, 1)
	for _, asReport := range []bool{false, true} {
		text := f.export(asReport)
		if strings.Contains(text, "ghp_") || strings.ContainsAny(text, "\x1b\u009b\u202e") || !utf8.ValidString(text) ||
			strings.Count(text, "[cut from") != 2 || len(text) > 8*maxList {
			t.Errorf("%d bytes: %.2000q", len(text), text)
		}
	}
	f.firstFault(0)
}

func TestAnExportVouchesForItself(t *testing.T) {
	lines := slices.Collect(strings.Lines(newFixture(t).export(false)))
	pick := func(order ...int) (text string) {
		for _, n := range order {
			text += lines[n-1]
		}
		return text
	}
	whole := pick(1, 2, 3, 4, 5, 6)
	for text, seq := range map[string]int64{
		"\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n\r\n"): 0, strings.Replace(whole, `"seq":3`, `"seq":9`, 1): 3,
		"": 1, pick(1, 2, 3): 4, pick(1, 2, 3, 6): 4, pick(1, 3, 2, 4, 5, 6): 2, pick(2, 3, 4, 5, 6): 1, pick(1, 2) + lines[2][:40]: 3, whole + lines[4]: 5,
	} {
		if v, err := api.VerifyExport(strings.NewReader(text)); err != nil || v.OK != (seq == 0) || !v.OK && v.Faults[0].Seq != seq {
			t.Errorf("want the first fault at %d, got %+v, %v", seq, v, err)
		}
	}
}
