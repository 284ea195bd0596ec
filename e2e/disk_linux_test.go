package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestDiskIsMeasuredAndCapped(t *testing.T) {
	harness.Each(t, func(t *testing.T, w *harness.World) {
		const mib = 1 << 20
		w.Repo(map[string]string{"a.txt": strings.Repeat("x", mib)})
		w.MustDraftbox("create", "--name", "small")
		w.MustDraftbox("create", "--name", "work")
		measure := func(flags ...string) (disk api.Disk, alerts string) {
			w.CLI(append([]string{"disk", "--json"}, flags...)...).JSON(&disk)
			for _, alert := range disk.Alerts {
				// That depends on the computer.
				if alert.Code != "disk_low" {
					alerts += alert.Code + " "
				}
			}
			return disk, alerts
		}
		snapSh(w, "work", "head -c 4M /dev/urandom >big")
		w.MustDraftbox("snap", "create", "work", "big")
		disk, alerts := measure()
		work, small := disk.Sandboxes[0], disk.Sandboxes[1]
		if work.Name != "work" || work.WriteBytes/mib != 4 || work.SnapshotBytes/mib != 4 || disk.BaseBytes/mib != 1 || disk.FreeBytes <= 0 || alerts != "" ||
			disk.TotalBytes != disk.BaseBytes+work.WriteBytes+work.SnapshotBytes+small.WriteBytes+small.SnapshotBytes ||
			disk.Limits != (api.DiskLimits{AlertBytes: 10 << 30}) {
			t.Fatalf("measured %+v", disk)
		}

		_, alerts = measure("--alert", "6m", "--cap", fmt.Sprintf("%db", disk.TotalBytes+mib/2))
		wantEqual(t, "near the cap", alerts, "disk_near_cap sandbox_large ")
		snapRefused(t, w, "disk --cap 1g --alert lots", "alert: ")
		_, alerts = measure("--cap", "8m")
		wantEqual(t, "past the cap", alerts, "disk_cap sandbox_large ")
		w.MustDraftbox("shutdown")
		for _, line := range []string{"create", "fork work new", "snap create work more", "create --template work@big"} {
			snapRefused(t, w, line, "its cap is 8 MiB")
		}
		w.MustDraftbox("run", "--", "true")
		w.MustDraftbox("run", "--no-project", "--", "true")
		wantChecks(t, w, api.Check{Status: api.CheckWarn, Message: "its cap is"})

		w.MustDraftbox("snap", "rm", "work", "big")
		_, alerts = measure()
		wantEqual(t, "after a snapshot is removed", alerts, "")
		w.MustDraftbox("create")
		if disk, _ = measure("--cap", "none"); disk.Limits != (api.DiskLimits{AlertBytes: 6 * mib}) {
			t.Errorf("the limits are %+v", disk.Limits)
		}
	})
}
