//go:build linux

package supervisor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// podWith returns a pod whose v2 group is read-only and has these files.
func podWith(t *testing.T, sole bool, cpuMax, memoryMax string) *pod {
	dir := t.TempDir()
	for file, text := range map[string]string{"cgroup.procs": "1", "cpu.max": cpuMax, "memory.max": memoryMax, "memory.oom.group": "1"} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return &pod{
		Enclosure: cgroup.Enclosure{Version: 2, Dirs: map[string]string{"cpu": dir, "memory": dir}}, Sole: sole, CountsTasks: true,
		Missing: map[string]string{"cpu": "read-only", "memory": "read-only", "pids": "read-only"},
	}
}

func helloOf(p *pod) wire.Hello {
	hello := wire.Hello{CPUs: 64, Memory: 1 << 40, Cgroup: 2}
	p.describe(&hello)
	return hello
}

func TestPodsHello(t *testing.T) {
	const cpuMax, memoryMax = "150000 100000", "1073741824"
	h := helloOf(podWith(t, true, cpuMax, memoryMax))
	if h.CPUs != 2 || h.Memory != 1<<30 || h.Sole != (wire.Limits{CPU: 1.5, Memory: 1<<30 - wire.SoleOverhead}) || len(h.Unenforced) > 0 ||
		!strings.HasPrefix(h.Enforced["cpu"], "by the pod") || !strings.Contains(h.Enforced["memory"], "memory.oom.group") {
		t.Errorf("a sole sandbox's pod: %+v", h)
	}
	h = helloOf(podWith(t, false, cpuMax, memoryMax))
	if h.CPUs != 2 || h.Memory != 1<<30 || h.Sole != (wire.Limits{}) || len(h.Unenforced) != 2 || !strings.Contains(h.UnenforcedHint, "--per-pod 1") ||
		!strings.HasPrefix(h.Enforced["pids"], "per sandbox") {
		t.Errorf("a shared pod: %+v", h)
	}
	unlimited := podWith(t, true, "max 100000", "max")
	unlimited.CountsTasks = countsTasks("5.10.0-28-amd64")
	if h = helloOf(unlimited); h.CPUs != 64 || h.Memory != 1<<40 || len(h.Unenforced) != 3 || len(h.Enforced) > 0 {
		t.Errorf("the variable alone was trusted: %+v", h)
	}
	for _, l := range []wire.Limits{{CPU: 1}, {Memory: 1 << 50}, {Pids: 10}} {
		if unlimited.admit(l, nil) == nil {
			t.Errorf("a pod with no limits took %+v", l)
		}
	}
	if !countsTasks("5.14.0-427.el9.x86_64") || !countsTasks("6.1.0") || countsTasks("4.19") || countsTasks("") {
		t.Error("a kernel's release is misread")
	}
}

func TestPodAdmitsLimits(t *testing.T) {
	p := podWith(t, true, "33400 100000", "1073741824")
	has := wire.Limits{CPU: 0.3333, Memory: 1<<30 - wire.SoleOverhead}
	looser := wire.Limits{CPU: 1, Memory: 1 << 30}
	for _, c := range []struct {
		asked wire.Limits
		old   *wire.Limits
		ok    bool
	}{
		{has, nil, true}, {looser, nil, true}, {wire.Limits{}, nil, true},
		{wire.Limits{CPU: 0.3}, nil, false}, {wire.Limits{Memory: has.Memory - 1}, nil, false},
		{has, &looser, true}, {looser, &looser, true},
		{wire.Limits{CPU: 1, Memory: has.Memory}, &has, false}, {wire.Limits{CPU: has.CPU, Memory: 1 << 30}, &has, false},
	} {
		if err := p.admit(c.asked, c.old); (err == nil) != c.ok {
			t.Errorf("from %+v to %+v: %v", c.old, c.asked, err)
		}
	}
}
