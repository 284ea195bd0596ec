package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// limitsBox is a sandbox whose cgroups the test reads from outside.
type limitsBox struct {
	api.Sandbox
	sh wallsShell
	w  *harness.World
}

func limitsCreate(w *harness.World, options ...string) limitsBox {
	b := limitsBox{w: w}
	w.CLI("inspect", wallsCreate(w, options...), "--json").JSON(&b.Sandbox)
	b.sh = wallsIn(w, b.Name)
	return b
}

// control returns the words of the first of some cgroup files that the sandbox has.
func (b limitsBox) control(t *testing.T, files ...string) []string {
	t.Helper()
	for _, file := range files {
		if content := b.w.Control(b.ID, file); content != "" {
			return strings.Fields(content)
		}
	}
	t.Fatalf("no cgroup of the sandbox has any of %q", files)
	return nil
}

// require stops the test before its hog unless the limit is in force.
func (b limitsBox) require(t *testing.T, least, most int64, files ...string) {
	t.Helper()
	byPod := b.w.LimitedByPod(b.ID, files[0])
	if byPod && strings.HasPrefix(files[0], "memory.") {
		least, most = least+wire.SoleOverhead, most+wire.SoleOverhead
	}
	value := b.control(t, files...)[0]
	if n, err := strconv.ParseInt(value, 10, 64); err != nil || n < least || n > most {
		t.Fatalf("%s is %s, want %d to %d", files[0], value, least, most)
	}
	if byPod {
		// From inside, the container's cgroup is the root and has no name.
		run := strings.TrimSpace(b.w.MustDraftbox("exec", b.Name, "-d", "--", "sleep", "611"))
		if !b.w.Controls(b.ID, files[0], runsAwait(b.w, "sleep 611")) {
			t.Fatal("a run is not in the pod's cgroup")
		}
		b.w.MustDraftbox("kill", run)
	} else if groups := b.sh.allows(t, "cat /proc/self/cgroup"); !strings.Contains(groups, b.ID) {
		t.Fatalf("a run is not in the sandbox's cgroups:\n%s", groups)
	}
}

func (b limitsBox) counter(t *testing.T, file, key string) int {
	t.Helper()
	words := b.control(t, file)
	n, err := strconv.Atoi(words[slices.Index(words, key)+1])
	if err != nil {
		t.Fatalf("%s has no %s: %q", file, key, words)
	}
	return n
}

// works runs a command that needs processes, memory and disk.
func (b limitsBox) works(t *testing.T) {
	t.Helper()
	if got := b.sh.allows(t, "echo next | cat > /tmp/next && cat /tmp/next"); got != "next\n" {
		t.Errorf("the next command printed %q", got)
	}
}

func TestLimitsProcesses(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		const many = "for i in $(seq 40); do sleep 600 & done"
		limitsCreate(w, "--pids", "100").sh.allows(t, many)

		b := limitsCreate(w, "--pids", "24")
		// On v1 a thread of PID 1 is counted too.
		b.require(t, 24, 25, "pids.max")
		wallsMentions(t, b.sh(many), 2, "limit of 24 processes", "--pids")
		b.works(t)

		// Each process of this bomb forks for ever, whatever is refused.
		const bomb = `exec perl -e 'fork or select undef, undef, undef, 0.01 while 1'`
		for _, script := range []string{`(` + bomb + `) >/dev/null 2>&1 &`, `bash -c 'b() { b | b & }; b' >/dev/null 2>&1`} {
			refused := b.counter(t, "pids.events", "max")
			b.sh(script)
			w.Eventually("the bomb hits the limit", func() bool { return b.counter(t, "pids.events", "max") > refused })
			b.works(t)
			w.MustDraftbox("stop", b.Name)
			w.MustDraftbox("start", b.Name)
			b.require(t, 24, 25, "pids.max")
		}

		run := strings.TrimSpace(w.MustDraftbox("exec", b.Name, "-d", "--", "sh", "-c", bomb))
		w.Eventually("the bomb hits the limit", func() bool { return b.counter(t, "pids.events", "max") > 0 })
		wallsMentions(t, b.sh("true"), 125, "limit of processes", "draftbox kill")
		w.MustDraftbox("kill", run)
		b.works(t)
	})
}

func TestLimitsMemory(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		const hog = "dd if=/dev/zero of=/dev/null bs=256M count=1"
		roomy := limitsCreate(w, "--mem", "512m")
		roomy.sh.allows(t, hog)

		b := limitsCreate(w, "--mem", "64m")
		b.require(t, 64<<20, 64<<20, "memory.limit_in_bytes", "memory.max")
		bystander := strings.TrimSpace(b.sh.allows(t, "sleep 600 >/dev/null 2>&1 & echo $!"))
		// Root's runs own this file, so PID 1 must be out of the limit's reach whatever its score.
		b.sh("echo 1000 > /proc/1/oom_score_adj")
		for _, script := range []string{"exec " + hog, hog + " || exit 1"} {
			wallsMentions(t, b.sh(script), 137, "out of memory", "64 MiB")
			b.works(t)
		}
		if run := wallsJSON(t, w, b.Name, hog); run.Reason != "oom" || *run.ExitCode != 137 {
			t.Errorf("the run ended with %d, %s", *run.ExitCode, run.Reason)
		}
		if run := wallsJSON(t, w, b.Name, "kill -KILL $$"); run.Reason != "signaled" || len(run.Notes) > 0 {
			t.Errorf("a plain kill ended as %s, with %v", run.Reason, run.Notes)
		}

		const fill = "head -c 100M /dev/zero > /dev/shm/fill"
		roomy.sh.allows(t, fill)
		wallsMentions(t, b.sh(fill), 1, "No space left")
		b.works(t)
		b.sh.allows(t, "grep -q sleep /proc/"+bystander+"/comm")
	})
}

func TestLimitsCPU(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		const spin = "while :; do :; done"
		b := limitsCreate(w, "--cpu", "0.05")
		b.require(t, 5000, 5000, "cpu.cfs_quota_us", "cpu.max")
		// One process cannot use up this quota, and a node with two CPUs has room for both pods.
		roomy := limitsCreate(w, "--cpu", "1.9")
		before := b.counter(t, "cpu.stat", "nr_throttled")
		for _, box := range []limitsBox{b, roomy} {
			w.MustDraftbox("exec", box.Name, "-d", "--timeout", "2m", "--", "sh", "-c", spin)
		}
		w.Eventually("the loop is throttled", func() bool { return b.counter(t, "cpu.stat", "nr_throttled") >= before+5 })
		if n := roomy.counter(t, "cpu.stat", "nr_throttled"); n != 0 {
			t.Errorf("under a higher limit the loop was throttled %d times", n)
		}
		w.MustDraftbox("stop", roomy.Name)
		b.works(t)
	})
}

func TestLimitsDisk(t *testing.T) {
	// Each writes three times the limit at most, and so is harmless if the limit fails.
	many := func(dir string) string {
		return "mkdir " + dir + "/fill && for i in $(seq 12); do head -c 1M /dev/zero > " + dir + "/fill/$i; done"
	}
	fillers := map[string]string{
		"one file":      "head -c 12M /dev/zero > fill",
		"many files":    many("."),
		"tmp":           many("/tmp"),
		"home":          many("$HOME"),
		"empty files":   "mkdir fill && cd fill && seq 5000 | xargs touch",
		"fallocate":     "fallocate -l 12M fill",
		"past the end":  "touch fill && fallocate --keep-size -l 12M fill",
		"unlinked":      "exec 3>a 4>b 5>/tmp/c 6>$HOME/d && rm a b /tmp/c $HOME/d && for i in 3 4 5 6; do head -c 3M /dev/zero >&$i; done",
		"after a start": "mkdir fill && for i in 1 2 3 4; do fallocate -l 3M fill/$i; done",
	}
	const clean = "rm -rf fill /tmp/fill $HOME/fill"
	wallsEach(t, func(t *testing.T, w *harness.World) {
		roomy := limitsCreate(w, "--disk", "1g")
		for name, filler := range fillers {
			t.Run(name, func(t *testing.T) {
				w := w.For(t)
				wallsIn(w, roomy.Name).allows(t, filler+" && cd /workspace && "+clean)
				b := limitsCreate(w, "--disk", "4m", "--timeout", "30s")
				if got := b.sh.allows(t, "ulimit -f"); got != fmt.Sprintln(4<<20/512) {
					t.Fatalf("a file may have %q blocks", got)
				}
				if name == "after a start" {
					w.MustDraftbox("stop", b.Name)
				}
				// The total is polled, so the filler waits to be found.
				run := wallsJSON(t, w, b.Name, filler+" && sleep 600")
				if run.Reason != "disk" || !strings.Contains(fmt.Sprint(run.Notes), "disk limit of 4 MiB") {
					t.Fatalf("the filler ended with %d, %s, %v: %s", *run.ExitCode, run.Reason, run.Notes, run.Stderr)
				}
				b.works(t)
				b.sh.allows(t, clean+" && head -c 1M /dev/zero > fill")
			})
		}
	})
}

func TestLimitsWithoutCgroups(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithoutCgroups())
	for _, limit := range [][]string{{"--cpu", "1"}, {"--mem", "64m"}, {"--pids", "50"}, {"--profile", w.Write("../p.yaml", "mem: 64m\n")}} {
		wallsMentions(t, w.Draftbox("run", limit[0], limit[1], "--", "true"), 125, "cannot enforce", "hint:")
	}
	wallsMentions(t, w.Draftbox("run", "--disk", "8m", "--", "true"), 0, "warning:", "cpu, memory, pids", "hint:")
	if limits := limitsCreate(w).Limits; limits.CPU != 0 || limits.MemoryBytes != 0 || limits.Pids != 0 || limits.DiskBytes == 0 {
		t.Errorf("the limits in force are given as %+v", limits)
	}
	var checks []api.Check
	w.CLI("doctor", "--json").JSON(&checks)
	if !slices.ContainsFunc(checks, func(c api.Check) bool { return c.Name == "memory limit" && c.Status == api.CheckWarn && c.Hint != "" }) {
		t.Errorf("doctor does not warn: %+v", checks)
	}
}
