package store

import (
	"context"
	"encoding/json"
	"time"
)

// These queries are rare, so unlike those of queries.sql they are not prepared at each start.
// Each does a bounded part of the work, since nothing else can use the database meanwhile.

// RunStart returns when the run of a sandbox started that has so many newer ones. It is missing if there are fewer.
func (s *Store) RunStart(ctx context.Context, sandbox string, newer int) (time.Time, error) {
	var started int64
	err := s.conn.QueryRowContext(ctx, `SELECT started_at FROM runs WHERE sandbox_id = ? ORDER BY started_at DESC LIMIT 1 OFFSET ?`, sandbox, newer).Scan(&started)
	return time.Unix(0, started), err
}

// OldRuns chooses among the runs of a sandbox that have ended.
type OldRuns struct {
	Sandbox                    string
	StartedBefore, EndedBefore time.Time
	// Spared holds the ids of runs that are still needed.
	Spared [2]string
}

// ListOldRuns returns the ids of the oldest.
func (s *Store) ListOldRuns(ctx context.Context, old OldRuns, limit int) ([]string, error) {
	return s.ids(ctx, `SELECT id FROM runs WHERE sandbox_id = ? AND started_at < ? AND ended_at > 0 AND ended_at < ? AND id NOT IN (?, ?) ORDER BY started_at LIMIT ?`,
		old.Sandbox, old.StartedBefore.UnixNano(), old.EndedBefore.UnixNano(), old.Spared[0], old.Spared[1], limit)
}

// DeleteRuns deletes runs by their ids.
func (s *Store) DeleteRuns(ctx context.Context, ids []string) error {
	list, err := json.Marshal(ids)
	if err == nil {
		_, err = s.conn.ExecContext(ctx, `DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))`, string(list))
	}
	return err
}

// PruneRemovedRuns looks at the next runs after an id, and deletes those that ended
// before a time and whose sandbox is gone. It returns where to go on, or "" at the end.
func (s *Store) PruneRemovedRuns(ctx context.Context, after string, endedBefore time.Time, limit int) (next string, _ error) {
	ids, err := s.ids(ctx, `SELECT id FROM runs WHERE id > ? ORDER BY id LIMIT ?`, after, limit)
	if err != nil || len(ids) == 0 {
		return "", err
	}
	next = ids[len(ids)-1]
	_, err = s.conn.ExecContext(ctx, `DELETE FROM runs WHERE id > ? AND id <= ? AND ended_at > 0 AND ended_at < ? AND sandbox_id NOT IN (SELECT id FROM sandboxes)`,
		after, next, endedBefore.UnixNano())
	return next, err
}

func (s *Store) ids(ctx context.Context, query string, args ...any) (ids []string, _ error) {
	rows, err := s.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}
