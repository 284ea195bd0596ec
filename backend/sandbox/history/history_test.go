package history

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

func at(seconds float64) time.Time {
	return time.Unix(1_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func TestSamplesTellWhatHappenedSinceTheOneBefore(t *testing.T) {
	const s = time.Second
	var ring Ring
	for _, test := range []struct {
		what    string
		reading Reading
		want    string
	}{
		{"the first", Reading{wire.Sample{CPU: s}, at(0), 1, false}, "gap"},
		{"a rate", Reading{wire.Sample{CPU: 2 * s, Disk: 7}, at(2), 1, true}, "cpu=0.5 disk=7"},
		{"too soon for a rate", Reading{wire.Sample{CPU: 3 * s, Disk: 8, OOMKills: 1}, at(2.1), 1, true}, "cpu=0.5 disk=8"},
		{"a carried disk", Reading{wire.Sample{CPU: 4 * s, Throttled: 1, OOMKills: 1}, at(3), 1, false}, "cpu=2 throttled disk=8 kills=1"},
		{"a long pause", Reading{wire.Sample{CPU: 9 * s, Throttled: 2, OOMKills: 3}, at(14), 1, false}, "gap disk=8 kills=2"},
		{"a restart", Reading{wire.Sample{CPU: 10 * s, OOMKills: 4}, at(15), 2, false}, "gap disk=8 kills=4"},
		{"a stop", Reading{wire.Sample{Disk: 9}, at(16), 0, true}, "gap disk=9"},
		{"still stopped", Reading{wire.Sample{Disk: 9}, at(17), 0, true}, "disk=9"},
		{"a start", Reading{wire.Sample{OOMKills: 1}, at(18), 3, false}, "gap disk=9 kills=1"},
		{"a clock put back", Reading{wire.Sample{OOMKills: 1}, at(5), 3, false}, "gap disk=9"},
	} {
		ring.Add(test.reading)
		samples := ring.Samples(test.reading.Time)
		last, got := samples[len(samples)-1], ""
		if last.CPU != nil {
			got += fmt.Sprint(" cpu=", *last.CPU)
		}
		for _, part := range []struct {
			shown bool
			text  string
		}{
			{last.Gap, " gap"}, {last.Throttled, " throttled"},
			{last.DiskBytes > 0, fmt.Sprint(" disk=", last.DiskBytes)}, {last.OOMKills > 0, fmt.Sprint(" kills=", last.OOMKills)},
		} {
			if part.shown {
				got += part.text
			}
		}
		if got != " "+test.want {
			t.Errorf("%s: got%s, want %s", test.what, got, test.want)
		}
	}
	if samples := ring.Samples(at(5)); len(samples) != 4 || samples[0].DiskBytes != 7 {
		t.Errorf("left: %+v", samples)
	}
}

func TestOldSamplesAreFreed(t *testing.T) {
	var ring Ring
	for i := range 1000 {
		ring.Add(Reading{Sample: wire.Sample{OOMKills: 1}, Time: at(float64(i)), Start: 1})
	}
	if len(ring.samples) != 301 {
		t.Errorf("%d samples are kept", len(ring.samples))
	}
	if ring.Expire(at(1300)); ring.samples != nil {
		t.Errorf("%d samples outlast the window", len(ring.samples))
	}
	ring.Add(Reading{Sample: wire.Sample{OOMKills: 3}, Time: at(2000), Start: 1})
	if got := ring.Samples(at(2000)); len(got) != 1 || !got[0].Gap || got[0].OOMKills != 2 {
		t.Errorf("much later: %+v", got)
	}
}

func TestSamplesCanBeKeptLonger(t *testing.T) {
	var ring Ring
	ring.Keep(2 * Window)
	for i := range 1000 {
		ring.Add(Reading{Time: at(float64(i)), Start: 1})
	}
	longer := len(ring.Samples(at(999)))
	if ring.Keep(0); longer != 601 || len(ring.Samples(at(999))) != 301 {
		t.Errorf("%d samples were kept, and then %d", longer, len(ring.samples))
	}
}

func TestCPUStepsHaveHolesOnlyAtGaps(t *testing.T) {
	var ring Ring
	for _, second := range []float64{0, 6, 12, 24, 28, 33} {
		ring.Add(Reading{Sample: wire.Sample{CPU: at(second / 2).Sub(at(0))}, Time: at(second), Start: 1})
	}
	tail := []float64{0.5, 0.5, 0.5, -1, -1, -1, 0.5, 0.5, 0.5}
	for now, want := range map[float64][]float64{
		33:  append(slices.Repeat([]float64{-1}, 21), tail...),
		39:  append(slices.Repeat([]float64{-1}, 21), tail...),
		45:  slices.Concat(slices.Repeat([]float64{-1}, 18), tail, []float64{-1, -1, -1}),
		200: {},
	} {
		if got := ring.CPU(at(now)); !slices.Equal(got, want) {
			t.Errorf("at %v: %v", now, got)
		}
	}
}
