//go:build faults

// Package fault labels the steps at which tests end a process or fill its disk.
// Only a build with the tag "faults" acts on them.
package fault

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Dir holds a test's orders. Each program sets it to "faults" in its own folder.
var Dir string

// At marks a step. It notes the label in the file "seen", and obeys a file
// LABEL.kill once, and a file LABEL.full for as long as that exists.
// The former may hold how many times the step is to pass first.
func At(label string) error {
	if Dir == "" {
		return nil
	}
	seen, err := os.OpenFile(filepath.Join(Dir, "seen"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil //nolint:nilerr // No test is watching.
	}
	_, _ = seen.WriteString(label + "\n")
	_ = seen.Close()
	if kill := filepath.Join(Dir, label+".kill"); due(kill, label) && os.Remove(kill) == nil {
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Kill() == nil {
			select {}
		}
	}
	if _, err := os.Stat(filepath.Join(Dir, label+".full")); err == nil {
		return syscall.ENOSPC
	}
	return nil
}

func due(order, label string) bool {
	text, err := os.ReadFile(order)
	if err != nil {
		return false
	}
	passes, _ := strconv.Atoi(string(text))
	seen, _ := os.ReadFile(filepath.Join(Dir, "seen"))
	for line := range strings.FieldsSeq(string(seen)) {
		if line == label {
			passes--
		}
	}
	return passes < 0
}
