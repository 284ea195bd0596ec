package sandbox

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/admission"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/metrics"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// scrapeWait is how long a scrape waits for the guest, and for a measuring of the disk.
	scrapeWait = 2 * time.Second
	weighEvery = time.Minute
)

// scrapedDisk keeps scrapes from walking every draft each time.
type scrapedDisk struct {
	last atomic.Pointer[[]api.SandboxDisk]
	// resting is set from the start of a measuring until the next is due.
	resting atomic.Bool
}

// Metrics returns them in Prometheus's text format.
func (s *Service) Metrics(ctx context.Context, caller auth.Caller) ([]byte, error) {
	if err := caller.May(auth.ReadMetrics); err != nil {
		return nil, err
	}
	if caller.Role != api.Owner && len(caller.Projects) > 0 {
		return nil, api.Errorf(api.CodeForbidden, "the metrics are of all projects, and this token covers only some").
			Hintf("Use one from `draftbox token create --role viewer`, with no --project.")
	}
	disk := api.Disk{BaseBytes: s.layers.Bytes(), ImageBytes: s.images.Bytes()}
	var err error
	if disk.Limits, err = s.diskLimits(); err != nil {
		return nil, err
	}
	if disk.FreeBytes, err = freeBytes(s.Home.State); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, scrapeWait)
	defer cancel()
	return s.metrics.Scrape(func() metrics.State {
		state := metrics.State{
			Sandboxes: map[api.State]int{}, Queued: map[string]int{metrics.SerialQueue: 0}, Disk: disk,
			Approvals: len(s.desk.List(api.ApprovalWaiting)), Spares: s.countSpares(ctx),
		}
		state.Disk.Sandboxes = s.recentSizes(ctx)
		for _, b := range s.boxes() {
			state.Sandboxes[b.row().State]++
			state.Queued[metrics.SerialQueue] += b.queue.length()
		}
		for p := range admission.Priorities {
			state.Queued[p.String()] = s.admission.Queued(p)
		}
		for _, live := range s.countLiveRuns() {
			state.LiveRuns += live
		}
		for _, suffix := range []string{"", "-wal"} {
			if info, err := os.Stat(s.Home.Database() + suffix); err == nil {
				state.DatabaseBytes += info.Size()
			}
		}
		return state
	})
}

// countSpares asks only the local guest, since a spare needs a live base.
func (s *Service) countSpares(ctx context.Context) *metrics.SpareCounts {
	m, err := s.Machine.Named(api.MachineLocal)
	if err != nil {
		return nil
	}
	told, err := machine.Call(ctx, m, "", wire.CountSpares, wire.Nothing{})
	if err != nil {
		return nil
	}
	return &metrics.SpareCounts{Hits: told.Hits, Misses: told.Misses}
}

// recentSizes measures the sandboxes if that is due. Once ctx has ended it returns the last sizes.
func (s *Service) recentSizes(ctx context.Context) []api.SandboxDisk {
	if d := &s.scrapedDisk; !d.resting.Swap(true) {
		done := make(chan struct{})
		s.spawn(func() {
			defer close(done)
			began := time.Now()
			disk, err := s.Disk(s.ctx, auth.Owner)
			if s.warn("measure the disk", err); err == nil {
				d.last.Store(&disk.Sandboxes)
			}
			time.AfterFunc(max(weighEvery, restPerCost*time.Since(began)), func() { d.resting.Store(false) })
		})
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	if last := s.scrapedDisk.last.Load(); last != nil {
		return *last
	}
	return nil
}

// NoteAnswer counts a request that a face has answered.
func (s *Service) NoteAnswer(status int) { s.metrics.Answered(status) }

// NoteRateLimit counts a request that was over its token's rate.
func (s *Service) NoteRateLimit() { s.metrics.RateLimited() }
