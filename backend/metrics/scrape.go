package metrics

import (
	"bytes"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

const prefix = "draftbox_"

// State is what is looked up for a scrape, and not counted as it happens.
type State struct {
	Sandboxes           map[api.State]int
	LiveRuns, Approvals int
	// Queued holds how many wait in each queue, also in the empty ones.
	Queued        map[string]int
	Disk          api.Disk
	DatabaseBytes int64
	// Spares is nil where the guest did not tell.
	Spares *SpareCounts
}

// SpareCounts are a guest's own, since its start.
type SpareCounts struct{ Hits, Misses uint32 }

type scraper struct {
	registry                               *prometheus.Registry
	sandboxes, liveRuns, approvals, queued *prometheus.GaugeVec
	disk, diskFree, diskCap                *prometheus.GaugeVec
	// spares is what the guest last told.
	spares SpareCounts
}

func (m *Metrics) newScraper() *scraper {
	s := &scraper{registry: prometheus.NewRegistry()}
	s.registry.MustRegister(m.all...)
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.sandboxes = s.gauge("sandboxes", "Sandboxes now.", "state")
	s.liveRuns = s.gauge("live_runs", "Runs that have not ended.")
	s.approvals = s.gauge("approvals_waiting", "Questions that hold something up.")
	s.queued = s.gauge("queue_length", "Requests that wait for their turn.", "queue")
	s.disk = s.gauge("disk_bytes", "Space that Draftbox holds.", "kind")
	s.diskFree = s.gauge("disk_free_bytes", "Free space on the disk of Draftbox's state.")
	s.diskCap = s.gauge("disk_cap_bytes", "The cap on the space that Draftbox holds, or 0.")
	s.gauge("build_info", "The manager's version.", "version").WithLabelValues(api.Version).Set(1)

	// A series starts at zero, or Prometheus would miss its first rise.
	m.Of(profile.Default)
	m.rateLimits.WithLabelValues()
	for _, label := range approvals {
		m.approvals.WithLabelValues(label)
	}
	for _, label := range signIns {
		m.signIns.WithLabelValues(label)
	}
	for _, class := range []string{"2xx", "4xx", "5xx"} {
		m.requests.WithLabelValues(class)
	}
	for _, cache := range []Cache{Spares, Layers, Images, Setups} {
		m.lookupsOf(cache, true)
		m.lookupsOf(cache, false)
	}
	return s
}

func (s *scraper) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
	s.registry.MustRegister(g)
	return g
}

// Scrape returns all metrics in Prometheus's text format. Scrapes take turns, so that no state overtakes a later one.
func (m *Metrics) Scrape(look func() State) ([]byte, error) {
	m.scraping.Lock()
	defer m.scraping.Unlock()
	if m.scraper == nil {
		m.scraper = m.newScraper()
	}
	m.show(look())
	families, err := m.scraper.registry.Gather()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

func (m *Metrics) show(now State) {
	s := m.scraper
	for _, state := range []api.State{api.Creating, api.Running, api.Stopped, api.Removing, api.Unknown} {
		s.sandboxes.WithLabelValues(string(state)).Set(float64(now.Sandboxes[state]))
	}
	s.liveRuns.WithLabelValues().Set(float64(now.LiveRuns))
	s.approvals.WithLabelValues().Set(float64(now.Approvals))
	for queue, length := range now.Queued {
		s.queued.WithLabelValues(queue).Set(float64(length))
		m.waits.WithLabelValues(queue)
		m.refusals.WithLabelValues(queue)
	}

	held := map[string]int64{"bases": now.Disk.BaseBytes, "images": now.Disk.ImageBytes, "database": now.DatabaseBytes, "writes": 0, "snapshots": 0}
	for _, one := range now.Disk.Sandboxes {
		held["writes"] += one.WriteBytes
		held["snapshots"] += one.SnapshotBytes
	}
	for kind, size := range held {
		s.disk.WithLabelValues(kind).Set(float64(size))
	}
	s.diskFree.WithLabelValues().Set(float64(now.Disk.FreeBytes))
	s.diskCap.WithLabelValues().Set(float64(now.Disk.Limits.CapBytes))

	if told := now.Spares; told != nil {
		if told.Hits < s.spares.Hits || told.Misses < s.spares.Misses {
			// It is a new guest.
			s.spares = SpareCounts{}
		}
		m.lookupsOf(Spares, true).Add(float64(told.Hits - s.spares.Hits))
		m.lookupsOf(Spares, false).Add(float64(told.Misses - s.spares.Misses))
		s.spares = *told
	}
}
