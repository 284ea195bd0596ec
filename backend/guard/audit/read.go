package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// page is small, so that a reader never holds up a run for long.
const page = 256

// List returns the last entries before a number, newest first. Sandbox is a name or an id, or "" for all.
func (l *Log) List(ctx context.Context, sandbox string, before int64, limit int) ([]api.AuditEntry, error) {
	l.flushToRead()
	entries, sandbox := []api.AuditEntry{}, mask.Text(sandbox)
	query := db.ListAuditBackParams{Seq: math.MaxInt64, Limit: page}
	if before > 0 {
		query.Seq = before - 1
	}
	for {
		rows, err := l.store.ListAuditBack(context.WithoutCancel(ctx), query)
		for _, row := range rows {
			if query.Seq = row.Seq - 1; len(entries) == limit || !bytes.Contains(row.Record, []byte(sandbox)) {
				continue
			}
			if e, _ := decode(row); sandbox == "" || e.Sandbox == sandbox || e.SandboxID == sandbox {
				entries = append(entries, e)
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil || len(rows) < page || len(entries) == limit {
			return entries, err
		}
	}
}

// flushToRead leaves the log readable on a full disk.
func (l *Log) flushToRead() { l.warn("write the audit log", l.Flush()) }

// extent is the log at one moment: where it should end, and the number of its last row.
type extent struct {
	end  mark
	rows int64
}

func (l *Log) extent() (x extent, err error) {
	if _, _, err = l.anchor.read(); errors.Is(err, errNoAnchor) {
		err = l.unanchored()
	}
	if err != nil {
		return x, err
	}
	l.flushToRead()
	err = l.store.Write(func(tx store.Tx) error {
		last, err := lastUpTo(tx.Ctx, tx.Queries, math.MaxInt64)
		x = extent{l.tip, last.Seq}
		return err
	})
	return x, err
}

func (l *Log) walk(ctx context.Context, x extent, visit func(db.Audit) error) error {
	query := db.ListAuditParams{Seq: math.MinInt64, Limit: page}
	for {
		rows, err := l.store.ListAudit(context.WithoutCancel(ctx), query)
		for _, row := range rows {
			if query.Seq = row.Seq; row.Seq > x.rows {
				return nil
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil || len(rows) < page {
			return err
		}
	}
}

// Verify checks every entry, and that the last is the anchor's.
func (l *Log) Verify(ctx context.Context) (api.AuditVerdict, error) {
	x, err := l.extent()
	if err != nil {
		return api.AuditVerdict{}, err
	}
	return l.verify(ctx, x)
}

func (l *Log) verify(ctx context.Context, x extent) (api.AuditVerdict, error) {
	var chain api.AuditChain
	err := l.walk(ctx, x, func(row db.Audit) error {
		chain.Add(row.Seq, row.Record, hashOf(row))
		return nil
	})
	return chain.End(x.end.Seq, x.end.Hash), err
}

// Export returns what writes the log as it is now, faults and all.
func (l *Log) Export(ctx context.Context, asReport bool) (func(io.Writer) error, error) {
	x, err := l.extent()
	first, last, line := "", api.AuditEndLine(x.end.Seq, x.end.Hash), exportLine
	if err == nil && asReport {
		var verdict api.AuditVerdict
		verdict, err = l.verify(ctx, x)
		first = fmt.Sprintf("Draftbox audit log, as of %s. Times are in UTC.\nVerified: %s\n\n", time.Now().UTC().Format(time.DateTime), verdict.Summary())
		last, line = "\nEnd of the log.\n", reportLine
	}
	return func(w io.Writer) error {
		out := bufio.NewWriter(w)
		write := func(text string) error {
			_, err := out.WriteString(text)
			return err
		}
		if err := errors.Join(write(first), l.walk(ctx, x, func(row db.Audit) error { return write(line(row)) })); err != nil {
			return err
		}
		return errors.Join(write(last), out.Flush())
	}, err
}

func exportLine(row db.Audit) string {
	e, ok := decode(row)
	if !ok {
		// What stands in for it matches no hash.
		e.Hash = ""
		row.Record, _ = encode(e)
	}
	return api.AuditLine(row.Record, e.Hash)
}

func reportLine(row db.Audit) string {
	e, _ := decode(row)
	return e.Line() + "\n"
}
