//go:build linux

package soak

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// inventory holds, by kind, each thing that Draftbox has. A kind's name is the same for any manager and guest.
type inventory map[string][]string

func (in inventory) add(kind, thing string) { in[kind] = append(in[kind], thing) }

var (
	// lasting matches the files that grow in number by design, within bounds.
	lasting = regexp.MustCompile(`^(manager[^/]*\.log[^/]*|faults|guest/(log[^/]*|etc|faults))$`)
	// ofSandbox matches the files that only a sandbox or a base accounts for.
	ofSandbox = regexp.MustCompile(`^file (applied/|guest/(sandboxes|trash)/|guest/layers/[^.])`)
	creator   = regexp.MustCompile(`(?m)^created by (\S+)`)
	inode     = regexp.MustCompile(`:\[\d+\]$`)
)

func (s *soak) takeInventory() inventory {
	in := inventory{}
	for _, command := range s.world.Processes() {
		program, _, _ := strings.Cut(command, " ")
		in.add("process "+filepath.Base(program), command)
	}
	for _, dir := range s.world.Cgroups() {
		in.add("cgroup", dir)
	}
	_ = fs.WalkDir(os.DirFS(s.world.Paths().State), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !lasting.MatchString(path) {
			in.add("file "+path, "")
		}
		if err == nil && entry.IsDir() && (lasting.MatchString(path) || ofSandbox.MatchString("file "+path)) {
			return fs.SkipDir
		}
		return nil
	})
	for who, pid := range map[string]int{"manager": s.manager.PID(), "guest": s.world.FindGuest()} {
		for _, target := range links(fmt.Sprintf("/proc/%d/fd/*", pid)) {
			in.add(who+"'s descriptor "+inode.ReplaceAllString(target, ""), target)
		}
		// A sandbox's mounts are in the namespace of one of the guest's threads.
		for _, namespace := range slices.Compact(links(fmt.Sprintf("/proc/%d/task/*/ns/mnt", pid))) {
			in.add(who+"'s mount namespace", namespace)
		}
		mounts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", pid))
		for line := range strings.Lines(string(mounts)) {
			in.add(who+"'s mount", line)
		}
		for stack := range strings.SplitSeq(s.world.Goroutines(who == "guest", pid), "\n\n") {
			if by := creator.FindStringSubmatch(stack); by != nil {
				in.add(who+"'s goroutine from "+by[1], stack)
			}
		}
	}
	return in
}

// links returns the targets in order.
func links(pattern string) (targets []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil {
			targets = append(targets, target)
		}
	}
	slices.Sort(targets)
	return targets
}

// beyond lists the kinds of which there are more than in other.
func (in inventory) beyond(other inventory) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in)), func(kind string) bool { return len(in[kind]) <= len(other[kind]) })
}

// awaitRest returns what a Draftbox without sandboxes has, once that holds still.
func (s *soak) awaitRest() (now inventory) {
	s.world.Eventually("Draftbox comes to rest", func() bool {
		before := now
		time.Sleep(50 * time.Millisecond)
		now = s.takeInventory()
		return len(before.beyond(now))+len(now.beyond(before)) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(now)), ofSandbox.MatchString)
	})
	for _, kind := range []string{"process draftboxd", "file draftbox.db", "manager's descriptor socket", "guest's descriptor socket", "guest's mount namespace", "guest's mount"} {
		if len(now[kind]) == 0 {
			s.t.Fatalf("the inventory is blind to each %s: %q", kind, now.beyond(nil))
		}
	}
	return now
}

func (s *soak) checkLeftovers(atRest inventory) {
	var now inventory
	within(healing, func() bool {
		// A create whose client vanished may have ended only now.
		s.removeAll()
		time.Sleep(50 * time.Millisecond)
		now = s.takeInventory()
		return len(now.beyond(atRest)) == 0
	})
	for _, kind := range now.beyond(atRest) {
		s.failf("left over: %s, %d in place of %d\n%.4000s", kind, len(now[kind]), len(atRest[kind]), strings.Join(now[kind], "\n"))
	}
}
