package metrics

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func scrape(t *testing.T, m *Metrics, state State, wanted ...string) string {
	t.Helper()
	text, err := m.Scrape(func() State { return state })
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range wanted {
		if !strings.Contains(string(text), "\n"+prefix+line+"\n") {
			t.Errorf("there is no line %s", line)
		}
	}
	return string(text)
}

func TestLabelsAreBounded(t *testing.T) {
	m := New()
	hostile := func(i int) api.Run {
		name := fmt.Sprint("\xff\"\n", i)
		return api.Run{Reason: name, Denied: []api.Denial{{Name: name, Count: 1}, {Name: "bpf", Count: math.MinInt64}, {Name: "clone3", Count: 5, Probe: true}}}
	}
	for _, name := range []string{"", "a b", "é", "\xff", strings.Repeat("a", maxName+1), other} {
		m.Of(name).Ended(hostile(0), -time.Second)
	}
	for i := range 1000 {
		m.Of(fmt.Sprint("own", i)).Ended(hostile(i), time.Second)
	}
	m.Of("strict").Ended(api.Run{Reason: "exited", Notes: []api.Warning{{Code: noteOOM}}, Denied: []api.Denial{{Name: "mount", Count: math.MaxInt64}}}, 0)
	text := scrape(t, m, State{},
		`runs_total{profile="own15",reason="other"} 1`, `runs_total{profile="other",reason="other"} 990`, `run_seconds_sum{profile="other"} 984`,
		`denied_syscalls_total{profile="other",syscall="other"} 990`, `denied_syscalls_total{profile="other",syscall="bpf"} 0`,
		`denied_syscalls_total{profile="strict",syscall="mount"} 1.073741824e+09`, `oom_runs_total{profile="strict"} 1`)
	if n := strings.Count(text, "\n"+prefix+"oom_runs_total{"); n != maxOwnProfiles+3 {
		t.Errorf("%d profiles have a label", n)
	}
}

func TestSparesAreCountedAcrossGuests(t *testing.T) {
	m := New()
	for _, test := range []struct {
		told *SpareCounts
		hits int
	}{{&SpareCounts{5, 1}, 5}, {nil, 5}, {&SpareCounts{7, 1}, 7}, {&SpareCounts{2, 0}, 9}} {
		scrape(t, m, State{Spares: test.told}, fmt.Sprint(`cache_lookups_total{cache="spare",result="hit"} `, test.hits))
	}
}
