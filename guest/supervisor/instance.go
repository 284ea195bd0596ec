//go:build linux

package supervisor

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// instance is a sandbox from one start to the next stop.
type instance struct {
	*bwrap.Sandbox
	config  bwrap.Config
	pod     *pod
	meter   cgroup.Meter
	disk    diskUse
	polling atomic.Bool
	watches atomic.Int32
	lookout lookout
	secrets secrets
	stopped chan struct{}
	// limits are those of the spec, until they are changed.
	limits   atomic.Pointer[wire.Limits]
	solitude atomic.Pointer[solitude]

	mu sync.Mutex
	// lastRun changes only under the sandbox's lock too, so either will do for reading it.
	lastRun int
	// runs holds those whose ending is not yet on disk.
	runs map[string]*run
	// runIDs names the last runs by their numbers.
	runIDs map[int]string
	// forksRefused is the cgroup's count when leftovers were last looked for.
	forksRefused int64
}

func newInstance(s *bwrap.Sandbox, config bwrap.Config, fresh bool) *instance {
	in := &instance{Sandbox: s, config: config, stopped: make(chan struct{}), runs: map[string]*run{}, runIDs: map[int]string{}}
	in.limits.Store(&config.Spec.Limits)
	in.disk.init(string(config.Dir), config.Spec.Limits.Disk, fresh)
	return in
}

// await returns when the instance should stop by itself, or has been stopped.
func (in *instance) await() cause {
	var lifetime <-chan time.Time
	if in.config.Spec.Lifetime > 0 {
		lifetime = time.After(in.config.Spec.Lifetime)
	}
	select {
	case <-lifetime:
		return causeLifetime(in.config.Spec.Lifetime)
	case <-in.Gone():
	case <-in.stopped:
	}
	return causeDied
}

func (in *instance) gone() bool {
	select {
	case <-in.Gone():
		return true
	default:
		return false
	}
}

func (in *instance) run(id string) *run {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.runs[id]
}

func (in *instance) liveRuns() []*run {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Collect(maps.Values(in.runs))
}

// endAll ends every process, and returns when each run has its ending on disk.
func (in *instance) endAll(cause cause) {
	runs := in.liveRuns()
	for _, r := range runs {
		r.blame(cause)
	}
	_ = in.End(pid1.AllRuns, cause.grace)
	for _, r := range runs {
		select {
		case <-r.saved:
		case <-time.After(time.Second):
			// Its process is stuck in the kernel. Losing PID 1 ends the run regardless.
			in.Client.Close()
			<-r.saved
		}
	}
}

// busy reports whether any process lives in the sandbox.
func (in *instance) busy() bool {
	census, err := in.Census()
	return err != nil || len(census.Tasks) > 0
}

// environment is a clean one, with extra laid over it.
func (in *instance) environment(dir string, extra []string) []string {
	c := in.config
	var git []string
	if c.Frozen == nil {
		// Or `git status` copies a live base's index into the draft, where it goes stale.
		git = []string{"GIT_OPTIONAL_LOCKS=0"}
	}
	user, home := c.Login()
	all := slices.Concat([]string{
		"HOME=" + home, "USER=" + user, "LOGNAME=" + user,
		"SHELL=" + in.shell(), "LANG=C.UTF-8", "PWD=" + dir, "DRAFTBOX_SANDBOX=" + c.Spec.Name,
	}, git, c.Image.Env, in.networkEnv(), in.Trust.Env(), extra)

	position := map[string]int{}
	var env []string
	for _, entry := range all {
		name, _, _ := strings.Cut(entry, "=")
		if i, seen := position[name]; seen {
			env[i] = entry
		} else {
			position[name], env = len(env), append(env, entry)
		}
	}
	return in.Trust.WithJava(in.withTools(env))
}

func (in *instance) shell() string {
	if in.config.Root != nil {
		return imageShell(in.config.Root)
	}
	return hostimage.Shell(in.config.Spec.HostEnv["SHELL"])
}
