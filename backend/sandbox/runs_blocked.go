package sandbox

import (
	"encoding/json"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const maxBlocked = 64

// noteBlocked puts a refusal in the result of a run, or of each live one if
// it is not known whose it was. It must come before the guest is answered.
func (s *Service) noteBlocked(r record, runID string, blocked api.Blocked) {
	runs := s.runsOf(r.ID)
	if run := s.runIn(r.ID, runID); run != nil {
		runs = []*liveRun{run}
	}
	for _, run := range runs {
		if !run.addBlocked(blocked) {
			continue
		}
		s.warn("record a refusal", s.Store.Write(func(tx store.Tx) error {
			// Its end is recorded in a transaction too, so this cannot undo that.
			if now := run.now(); now.State == api.RunRunning {
				encoded, err := json.Marshal(runRecord{now, run.owned})
				if err == nil {
					err = tx.UpdateRun(tx.Ctx, db.UpdateRunParams{ID: now.ID, Record: encoded})
				}
				if err != nil {
					return err
				}
			}
			event := r.eventAbout(api.EventBlocked, string(blocked.Action)+": "+blocked.Why)
			event.Approval = blocked.Approval
			return s.events.Add(tx, r.target(), event)
		}))
	}
}

// addBlocked reports whether the refusal is new to the run's list.
func (l *liveRun) addBlocked(blocked api.Blocked) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.blocked, func(b api.Blocked) bool { return b.Action == blocked.Action && b.Why == blocked.Why }); i >= 0 {
		l.blocked[i].Count++
		return false
	}
	if len(l.blocked) >= maxBlocked {
		return false
	}
	blocked.Count = 1
	l.blocked = append(l.blocked, blocked)
	return true
}
