//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	volumeHint = "Give the machine a --storage-class whose volumes are ext4, XFS or Btrfs, or add it with --volume none."
	kernelHint = "A limit on processes needs a node with Linux 5.14 or later."
)

// noOverlay names file systems that cannot hold the writes to an overlay.
var noOverlay = map[uint32]string{
	unix.NFS_SUPER_MAGIC: "NFS", unix.CIFS_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB", unix.CEPH_SUPER_MAGIC: "CephFS",
	unix.V9FS_MAGIC: "9p", unix.OVERLAYFS_SUPER_MAGIC: "another overlay",
}

// pod is what a guest beneath [Hold] knows of its container. Any other guest has none.
type pod struct {
	Enclosure cgroup.Enclosure
	// Sole says that the enclosure's limits are meant for one sandbox.
	Sole bool
	// CountsTasks says that RLIMIT_NPROC counts each sandbox apart.
	CountsTasks bool
	// Missing is [cgroup.Tree.Missing].
	Missing map[string]string
}

// findPod looks at the folder that the process is in.
func findPod() (*pod, error) {
	if !isHeld() {
		return nil, nil
	}
	var fs unix.Statfs_t
	if err := unix.Statfs(".", &fs); err != nil {
		return nil, err
	}
	if kind, unfit := noOverlay[uint32(fs.Type)]; unfit {
		return nil, wire.Errorf("overlay_failed", "the pod's volume is %s, which cannot hold a draft", kind).Hintf(volumeHint)
	}
	var name unix.Utsname
	_ = unix.Uname(&name)
	return &pod{
		Enclosure: cgroup.Enclosing(), Sole: os.Getenv(wire.SoleVar) == "1", CountsTasks: countsTasks(unix.ByteSliceToString(name.Release[:])),
	}, nil
}

// countsTasks is false before Linux 5.14, where RLIMIT_NPROC counts all of a user's tasks on the node.
func countsTasks(release string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(release, "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 14
}

// lacks reports whether this is a pod in which sandboxes get no cgroup with a controller.
func (p *pod) lacks(controller string) bool { return p != nil && p.Missing[controller] != "" }

// boundsTasks reports whether RLIMIT_NPROC is the limit on processes.
func (p *pod) boundsTasks() bool { return p.lacks("pids") && p.CountsTasks }

// room returns the pod's CPU and memory limits, as far as they are its one sandbox's.
// They are read each time, since a pod can be resized.
func (p *pod) room() wire.Limits {
	if p == nil || !p.Sole {
		return wire.Limits{}
	}
	own := p.Enclosure.Own()
	return wire.Limits{CPU: own.CPU, Memory: max(own.Memory-wire.SoleOverhead, 0)}
}

// describe makes a hello the pod's, where it was the node's.
func (p *pod) describe(h *wire.Hello) {
	size := p.Enclosure.Tightest()
	if size.CPU > 0 {
		h.CPUs = min(h.CPUs, int(math.Ceil(size.CPU)))
	}
	if size.Memory > 0 {
		h.Memory = min(h.Memory, size.Memory)
	}
	h.Sole, h.Enforced, h.Unenforced = p.room(), map[string]string{}, map[string]string{}
	for _, controller := range []string{"cpu", "memory", "pids"} {
		switch {
		case !p.lacks(controller):
			h.Enforced[controller] = fmt.Sprintf("per sandbox, by cgroup v%d", h.Cgroup)
		case controller == "pids" && p.CountsTasks:
			h.Enforced[controller] = "per sandbox, by RLIMIT_NPROC"
		case controller == "cpu" && h.Sole.CPU > 0:
			h.Enforced[controller] = fmt.Sprintf("by the pod, at %g", h.Sole.CPU)
		case controller == "memory" && h.Sole.Memory > 0:
			h.Enforced[controller] = fmt.Sprintf("by the pod, at %s and %s more for the guest", wire.Size(h.Sole.Memory), wire.Size(wire.SoleOverhead))
			if p.Enclosure.KillsAll() {
				h.Enforced[controller] += "; running out ends the whole pod (memory.oom.group)"
			}
		default:
			h.Unenforced[controller] = "the pod can make no cgroup for a sandbox: " + p.Missing[controller]
		}
	}
	var hints []string
	if h.Unenforced["cpu"]+h.Unenforced["memory"] != "" {
		if hints = []string{"Add the machine with --per-pod 1, so that a sandbox's limits become its pod's."}; p.Sole {
			hints = []string{"This pod has no such limit itself. Ask for one with --cpu or --mem when you make a sandbox."}
		}
	}
	if h.Unenforced["pids"] != "" {
		hints = append(hints, kernelHint)
	}
	h.UnenforcedHint = strings.Join(hints, " ")
}

// Kubernetes rounds CPUs up to a thousandth, and the kernel rounds memory down to a page.
const (
	cpuSlack    = 0.0011
	memorySlack = 64 << 10
)

// admit refuses a limit that is left to the pod, where the pod's is looser. It also refuses to change
// one from old, where that is given, to what the pod would not let the sandbox have.
func (p *pod) admit(l wire.Limits, old *wire.Limits) error {
	room := p.room()
	refuse := func(controller, has, asked string) error {
		return wire.Errorf("limit_unenforceable", "the %s limit is the pod's, which is %s and cannot become %s", controller, has, asked).
			Hintf("Make a new sandbox with that limit. On a machine with --per-pod 1 it gets a pod to match.")
	}
	if p.lacks("cpu") && l.CPU > 0 {
		if room.CPU == 0 {
			return refuse("cpu", "unset", fmt.Sprint(l.CPU))
		}
		if l.CPU < room.CPU-cpuSlack || old != nil && l.CPU != old.CPU && l.CPU > room.CPU+cpuSlack {
			return refuse("cpu", fmt.Sprint(room.CPU), fmt.Sprint(l.CPU))
		}
	}
	if p.lacks("memory") && l.Memory > 0 {
		if room.Memory == 0 {
			return refuse("memory", "unset", wire.Size(l.Memory))
		}
		if l.Memory < room.Memory || old != nil && l.Memory != old.Memory && l.Memory > room.Memory+memorySlack {
			return refuse("memory", wire.Size(room.Memory), wire.Size(l.Memory))
		}
	}
	if p.lacks("pids") && !p.CountsTasks && l.Pids > 0 {
		return wire.Errorf("limit_unenforceable", "this pod cannot enforce the pids limit").Hintf(kernelHint)
	}
	return nil
}

// explain gives a failure to start the fix that a pod has.
func (p *pod) explain(err error) error {
	if e, ok := errors.AsType[*wire.Error](err); ok && p != nil {
		switch e.Code {
		case "overlay_failed":
			e.Hint = "The node needs Linux 5.12 or later. " + volumeHint
		case "no_user_namespaces", "bwrap_failed":
			e.Hint = "The pod must be allowed user namespaces and an unmasked /proc. Where the cluster cannot give those, add the machine with --privileged."
		}
	}
	return err
}
