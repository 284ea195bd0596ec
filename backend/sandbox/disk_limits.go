package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	diskSetting  = "disk_limits"
	defaultAlert = 10 << 30
	lowFree      = 2 << 30

	makeRoom = "`draftbox disk` shows what holds it. Free some with `draftbox gc`, `draftbox rm` or `draftbox snap rm`"
	orRaise  = makeRoom + ", or raise the cap with `draftbox disk --cap SIZE`."
)

func (s *Service) diskLimits() (api.DiskLimits, error) {
	return decodeDiskLimits(s.Store.GetSetting(context.Background(), diskSetting))
}

func decodeDiskLimits(stored string, err error) (api.DiskLimits, error) {
	limits := api.DiskLimits{AlertBytes: defaultAlert}
	if store.IsMissing(err) {
		return limits, nil
	} else if err == nil {
		err = json.Unmarshal([]byte(stored), &limits)
	}
	return limits, err
}

// SetDiskLimits changes the cap or the size that draws an alert. It removes nothing.
func (s *Service) SetDiskLimits(ctx context.Context, caller auth.Caller, request api.SetDiskLimits) (api.Disk, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.Disk{}, err
	}
	err := s.Store.WriteDurably(func(tx store.Tx) error {
		limits, err := decodeDiskLimits(tx.GetSetting(tx.Ctx, diskSetting))
		err = cmp.Or(err, parseInto("cap", request.Cap, parseLimit, &limits.CapBytes), parseInto("alert", request.Alert, parseLimit, &limits.AlertBytes))
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(limits)
		if err != nil {
			return err
		}
		return tx.PutSetting(tx.Ctx, db.PutSettingParams{Name: diskSetting, Value: string(encoded)})
	})
	if err != nil {
		return api.Disk{}, err
	}
	return s.Disk(ctx, caller)
}

func parseLimit(text string) (int64, error) {
	if strings.EqualFold(text, "none") {
		return 0, nil
	}
	return profile.ParseSize(text)
}

// checkCap refuses what would add to a total that has reached the cap. Without a cap it measures nothing.
func (s *Service) checkCap(action string) error {
	if limits, err := s.diskLimits(); err != nil || limits.CapBytes == 0 {
		return err
	}
	disk, err := s.Disk(s.ctx, auth.Owner)
	if err != nil || disk.Limits.CapBytes == 0 || disk.TotalBytes < disk.Limits.CapBytes {
		return err
	}
	return api.Errorf(api.CodeDiskCap, "cannot %s: Draftbox holds %s, and its cap is %s", action, wire.Size(disk.TotalBytes), wire.Size(disk.Limits.CapBytes)).
		Hintf(orRaise)
}

func diskAlerts(disk api.Disk) []api.Warning {
	var r record
	total, limit := wire.Size(disk.TotalBytes), disk.Limits.CapBytes
	if limit > 0 && disk.TotalBytes >= limit {
		r.addWarning("disk_cap", orRaise, "Draftbox holds %s, and its cap is %s, so it makes no frozen sandbox, fork or named snapshot", total, wire.Size(limit))
	} else if limit > 0 && disk.TotalBytes >= limit-limit/10 {
		r.addWarning("disk_near_cap", orRaise, "Draftbox holds %s, and its cap is %s", total, wire.Size(limit))
	}
	if disk.FreeBytes < lowFree {
		r.addWarning("disk_low", makeRoom+".", "the disk has only %s free, and Draftbox holds %s", wire.Size(disk.FreeBytes), total)
	}
	for _, one := range disk.Sandboxes {
		if size := one.WriteBytes + one.SnapshotBytes; disk.Limits.AlertBytes > 0 && size > disk.Limits.AlertBytes {
			hint := fmt.Sprintf("Delete files in it or remove snapshots (see `draftbox snap ls %s`), or raise the size with `draftbox disk --alert SIZE`.", one.Name)
			r.addWarning("sandbox_large", hint, "sandbox %s holds %s, which is over %s", one.Name, wire.Size(size), wire.Size(disk.Limits.AlertBytes))
		}
	}
	return orEmpty(r.Warnings)
}

func alertUnmeasured(name string, err error) api.Warning {
	return api.Warning{Code: "sandbox_unmeasured", Message: fmt.Sprintf("sandbox %s may hold more than is shown: %v", name, err), Hint: "Stop it, and look again."}
}

// diskChecks are the alerts, for the doctor.
func (s *Service) diskChecks(ctx context.Context, caller auth.Caller) (checks []api.Check) {
	disk, err := s.Disk(ctx, caller)
	if err != nil {
		return []api.Check{failed("disk", err)}
	}
	for _, alert := range disk.Alerts {
		checks = append(checks, api.Check{Name: "disk", Status: api.CheckWarn, Message: alert.Message, Hint: alert.Hint})
	}
	if len(checks) == 0 {
		checks = append(checks, passed("disk", "Draftbox holds %s, and %s is free", wire.Size(disk.TotalBytes), wire.Size(disk.FreeBytes)))
	}
	return checks
}
