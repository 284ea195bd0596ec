// Package metrics counts what one manager does, for Prometheus. Every label has
// a bounded set of values, whatever users and guests say.
package metrics

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// other stands for any value that a label does not know.
const other = "other"

// Cache is something that saves a new sandbox work.
type Cache string

// The caches.
const (
	Spares Cache = "spare"
	Layers Cache = "layer"
	Images Cache = "image"
	Setups Cache = "setup"
)

// SerialQueue is that of a sandbox which runs one command at a time. The others are named by their priority.
const SerialQueue = "serial"

var (
	// From a tenth of a warm run up to a long build.
	buckets   = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120, 600}
	approvals = map[string]string{api.EventAsked: "asked", api.EventApproved: "approved", api.EventDenied: "denied", api.EventMissed: "missed"}
	signIns   = map[string]string{api.AuditTokenRefused: "token", api.AuditSignInRefused: "link"}
)

// Metrics is safe for concurrent use.
type Metrics struct {
	all []prometheus.Collector

	creates, starts, runTimes, waits            *prometheus.HistogramVec
	runs, ooms, syscalls, connections, commands *prometheus.CounterVec
	refusals, approvals, signIns                *prometheus.CounterVec
	requests, rateLimits, lookups               *prometheus.CounterVec

	// scraping is held for each scrape, and guards scraper.
	scraping sync.Mutex
	scraper  *scraper

	mu       sync.Mutex
	profiles map[string]*Profile
	// ownProfiles counts those of them that are not built in.
	ownProfiles int
}

// New returns metrics at zero. What only a scrape needs is made at the first one.
func New() *Metrics {
	m := &Metrics{profiles: map[string]*Profile{}}
	m.creates = m.histogram("sandbox_create_seconds", "Time to make a sandbox, with its base, setup and start.", "profile")
	m.starts = m.histogram("sandbox_start_seconds", "Time for a machine to start a sandbox.", "profile")
	m.runTimes = m.histogram("run_seconds", "Time from a run's start to its end.", "profile")
	m.waits = m.histogram("queue_wait_seconds", "Time that work waited for its turn.", "queue")
	m.runs = m.counter("runs_total", "Runs that ended.", "profile", "reason")
	m.ooms = m.counter("oom_runs_total", "Runs during which a process was killed at the memory limit.", "profile")
	m.syscalls = m.counter("denied_syscalls_total", "System calls that were denied, less those that programs only try.", "profile", "syscall")
	m.connections = m.counter("blocked_connections_total", "Connections that the manager refused.", "profile")
	m.commands = m.counter("blocked_commands_total", "Commands that a rule or a person refused.", "profile")
	m.refusals = m.counter("queue_refusals_total", "Requests that found a queue full.", "queue")
	m.approvals = m.counter("approvals_total", "Questions that were asked, approved, denied or missed.", "event")
	m.signIns = m.counter("failed_signins_total", "Tokens and sign-in links that did not work.", "with")
	m.requests = m.counter("requests_total", "HTTP requests that were answered.", "status")
	m.rateLimits = m.counter("rate_limited_total", "Requests that were over their token's rate.")
	m.lookups = m.counter("cache_lookups_total", "Lookups of a spare, a base's layers, an image or a setup's result.", "cache", "result")
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	m.all = append(m.all, c)
	return c
}

func (m *Metrics) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, labels)
	m.all = append(m.all, h)
	return h
}

func oneOf(known []string, value string) string {
	if slices.Contains(known, value) {
		return value
	}
	return other
}

// Event counts what the event log tells.
func (m *Metrics) Event(e api.Event) {
	if label, ok := approvals[e.Type]; ok {
		m.approvals.WithLabelValues(label).Inc()
	}
}

// FailedSignIn takes the type of its audit entry.
func (m *Metrics) FailedSignIn(kind string) {
	if label, ok := signIns[kind]; ok {
		m.signIns.WithLabelValues(label).Inc()
	}
}

// Answered counts a request by the class of its status.
func (m *Metrics) Answered(status int) {
	m.requests.WithLabelValues(strconv.Itoa(min(max(status/100, 1), 5)) + "xx").Inc()
}

// RateLimited counts a request that was over its token's rate.
func (m *Metrics) RateLimited() { m.rateLimits.WithLabelValues().Inc() }

// Waited records the time for which work was in a queue.
func (m *Metrics) Waited(queue string, took time.Duration) {
	m.waits.WithLabelValues(queue).Observe(took.Seconds())
}

// Refused counts a request that found a queue full.
func (m *Metrics) Refused(queue string) { m.refusals.WithLabelValues(queue).Inc() }

// LookedUp counts one lookup.
func (m *Metrics) LookedUp(cache Cache, hit bool) { m.lookupsOf(cache, hit).Inc() }

func (m *Metrics) lookupsOf(cache Cache, hit bool) prometheus.Counter {
	if hit {
		return m.lookups.WithLabelValues(string(cache), "hit")
	}
	return m.lookups.WithLabelValues(string(cache), "miss")
}
