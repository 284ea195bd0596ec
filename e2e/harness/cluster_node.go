//go:build linux && cluster

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Cluster is an [outpost] that is looked at from its node, since its sandboxes are in many pods.

// podGuest is the guest's folder in a pod.
const podGuest = "/var/lib/draftbox/guest"

func (*Cluster) shell(w *World, script string) *Command {
	root := *w
	root.UID = os.Geteuid()
	return root.Host("sh", "-c", script).In("/")
}

// guestDir lists the folders on all volumes that the namespace has ever claimed.
func (c *Cluster) guestDir() string {
	paths := c.Kubectl("get", "persistentvolumes", "-o", `jsonpath={.items[?(@.spec.claimRef.namespace=="`+c.Namespace+`")].spec.local.path}`)
	dirs := []string{os.DevNull}
	for path := range strings.FieldsSeq(paths) {
		dirs = append(dirs, filepath.Join(c.dir, strings.TrimPrefix(path, "/var"), "guest"))
	}
	return strings.Join(dirs, " ")
}

// controlFile is the sandbox's own, or else its container's.
func (c *Cluster) controlFile(sandboxID, file string) string {
	controller, _, _ := strings.Cut(file, ".")
	for _, pid := range c.pids() {
		proc := fmt.Sprint("/proc/", pid)
		if _, err := os.Stat(proc + "/root" + podGuest + "/sandboxes/" + sandboxID); err != nil || !strings.Contains(readOrEmpty(proc+"/cmdline"), "\x00hold\x00") {
			continue
		}
		container := cgroupOf(pid, controller)
		if own, _ := filepath.Glob(filepath.Join(container, "*", sandboxID, file)); len(own) == 1 {
			return own[0]
		}
		return filepath.Join(container, file)
	}
	return os.DevNull
}

// cgroupOf returns the folder of a process's v1 group.
func cgroupOf(pid int, controller string) string {
	for line := range strings.Lines(readOrEmpty(fmt.Sprintf("/proc/%d/cgroup", pid))) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); slices.Contains(strings.Split(fields[1], ","), controller) {
			return filepath.Join("/sys/fs/cgroup", fields[1], fields[2])
		}
	}
	return ""
}

// pids lists the processes of the namespace's pods.
func (c *Cluster) pids() (pids []int) {
	// The kubelet names these NAMESPACE_POD_UID.
	logs, _ := filepath.Glob(filepath.Join(c.dir, "logs/pods", c.Namespace+"_*"))
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		groups := readOrEmpty("/proc/" + entry.Name() + "/cgroup")
		if slices.ContainsFunc(logs, func(log string) bool {
			return strings.Contains(groups, "/pod"+log[strings.LastIndexByte(log, '_')+1:]+"/")
		}) {
			pids = append(pids, pid)
		}
	}
	return pids
}
