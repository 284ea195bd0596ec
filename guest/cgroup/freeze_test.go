//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// The freezer needs no controller, so a hybrid machine can show it.
func TestFreezeOnTheKernel(t *testing.T) {
	for _, g := range []*Group{{version: 1, tops: []string{t.TempDir()}}, {version: 2}} {
		if _, err := g.Freeze(time.Second); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%+v must leave the pause to signals, and gave %v", g, err)
		}
	}
	h := thisHost()
	_, path, _ := strings.Cut(h.membership, "0::")
	own, err := h.folder(path, isV2)
	if err != nil || !isRoot() || unix.Access(own, unix.W_OK) != nil {
		return
	}
	g := &Group{version: 2}
	t.Cleanup(func() { must(t, g.Destroy()) })
	must(t, g.create([]string{own}, fmt.Sprintf("draftbox-test-freeze-%d", os.Getpid()), Limits{}, nobody))
	log := t.TempDir() + "/log"
	cmd := pid1(t, g, "echo ready; while :; do echo >>"+log+"; sleep 0.01; done")
	startReady(t, cmd)

	thaw, err := g.Freeze(time.Minute)
	must(t, err)
	if counter(g.tops[0]+workLeaf, "cgroup.events", "frozen") != 1 || counter(g.tops[0], "cgroup.events", "frozen") != 0 {
		t.Error("the runs must be frozen, and PID 1 not")
	}
	before, _ := os.ReadFile(log)
	must(t, thaw())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if now, _ := os.ReadFile(log); len(now) > len(before) {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the run did not go on")
		}
	}
	must(t, g.Destroy())
	_ = cmd.Wait()
}
