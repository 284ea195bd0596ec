package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/sandbox/history"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const (
	retentionSetting = "retention"
	retentionFormat  = 1
	beganSetting     = "retention_began"
)

// retentionRecord is the setting as the database holds it.
type retentionRecord struct {
	Format int `json:"v"`
	api.Retention
}

func decodeRetention(stored string, err error) (api.Retention, error) {
	record := retentionRecord{retentionFormat, api.Retention{
		RunAgeSeconds: 30 * 24 * 60 * 60, Runs: 10_000, Events: 100_000, SampleAgeSeconds: int64(history.Window.Seconds()),
	}}
	if store.IsMissing(err) {
		return record.Retention, nil
	} else if err == nil {
		err = json.Unmarshal([]byte(stored), &record)
	}
	if err == nil && record.Format != retentionFormat {
		err = api.Errorf("newer_data", "the retention is in format %d, and this Draftbox knows only %d", record.Format, retentionFormat).
			Hintf("Upgrade Draftbox. Nothing was changed.")
	}
	return record.Retention, err
}

// retentionBegan is when a release that deletes runs first opened this database.
func (s *Service) retentionBegan() (time.Time, error) {
	stored, err := s.Store.GetSetting(s.ctx, beganSetting)
	if store.IsMissing(err) {
		stored = time.Now().UTC().Format(time.RFC3339Nano)
		err = s.Store.Write(func(tx store.Tx) error {
			return tx.PutSetting(tx.Ctx, db.PutSettingParams{Name: beganSetting, Value: stored})
		})
	}
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, stored)
}

// Retention says how long runs, events and samples are kept.
func (s *Service) Retention(ctx context.Context, caller auth.Caller) (api.Retention, error) {
	if err := caller.May(auth.Look); err != nil {
		return api.Retention{}, err
	}
	return decodeRetention(s.Store.GetSetting(ctx, retentionSetting))
}

// SetRetention changes that, and begins to delete what is past it.
func (s *Service) SetRetention(caller auth.Caller, request api.SetRetention) (keep api.Retention, _ error) {
	if err := caller.May(auth.Administer); err != nil {
		return keep, err
	}
	err := s.Store.WriteDurably(func(tx store.Tx) (err error) {
		if keep, err = decodeRetention(tx.GetSetting(tx.Ctx, retentionSetting)); err != nil {
			return err
		}
		err = cmp.Or(
			parseInto("run_age", request.RunAge, ageWithin(readersGrace, math.MaxInt64, "1m or more"), &keep.RunAgeSeconds),
			parseInto("sample_age", request.SampleAge, ageWithin(history.Window, time.Hour, "from 5m to 1h"), &keep.SampleAgeSeconds),
			setCount("runs", request.Runs, 100_000, &keep.Runs), setCount("events", request.Events, 10_000_000, &keep.Events))
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(retentionRecord{retentionFormat, keep})
		if err != nil {
			return err
		}
		detail := fmt.Sprintf("%s a sandbox for %d s, %s, samples for %d s", phrase.Count(keep.Runs, "run"), keep.RunAgeSeconds, phrase.Count(keep.Events, "event"), keep.SampleAgeSeconds)
		if err := s.auditLog.Append(tx, s.doneBy(api.AuditEntry{Type: api.AuditRetentionSet, Detail: api.Text(detail)}, caller.ID, caller.Holder)); err != nil {
			return err
		}
		return tx.PutSetting(tx.Ctx, db.PutSettingParams{Name: retentionSetting, Value: string(encoded)})
	})
	if err == nil {
		s.pruneSoon()
	}
	return keep, err
}

func ageWithin(least, most time.Duration, inWords string) func(string) (int64, error) {
	return func(text string) (int64, error) {
		age, err := profile.ParseDuration(text)
		if err == nil && (age < least || age > most) {
			err = api.Errorf(api.CodeInvalidRequest, "%.40q is out of range", text).Hintf("Give a time that is %s.", inWords)
		}
		return int64(age / time.Second), err
	}
}

func setCount(field string, asked *int, most int, into *int) error {
	if asked == nil {
		return nil
	}
	if *asked < 1 || *asked > most {
		return api.Errorf(api.CodeInvalidRequest, "%s: %d is out of range", field, *asked).Hintf("Give a number from 1 to %d.", most)
	}
	*into = *asked
	return nil
}
