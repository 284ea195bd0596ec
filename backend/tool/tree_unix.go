//go:build unix

package tool

import (
	"os/exec"
	"slices"
	"sync"
	"syscall"
)

// tree is a server's process, and those beneath it.
type tree struct {
	mu sync.Mutex
	// groups starts with the server's own, and is empty once they were killed, since a number is used again.
	groups []int
}

// relative is one of the computer's processes.
type relative struct{ pid, parent, group int }

func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &tree{groups: []int{cmd.Process.Pid}}, nil
}

// note finds the descendants that have left the server's group, such as a browser, while they can still be traced to it.
func (t *tree) note() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.groups) == 0 {
		return
	}
	all, own := relatives(), syscall.Getpgrp()
	for found, i := []int{t.groups[0]}, 0; i < len(found); i++ {
		for _, p := range all {
			if p.parent != found[i] || slices.Contains(found, p.pid) {
				continue
			}
			if found = append(found, p.pid); p.group > 1 && p.group != own && !slices.Contains(t.groups, p.group) {
				t.groups = append(t.groups, p.group)
			}
		}
	}
}

func (t *tree) terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, group := range t.groups {
		_ = syscall.Kill(-group, syscall.SIGTERM)
	}
}

func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, group := range t.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	t.groups = nil
}
