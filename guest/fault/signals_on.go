//go:build faults && unix

package fault

import (
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
)

// Listen obeys a test's signals. SIGUSR1 writes the stacks of all goroutines to
// the file "goroutines" in [Dir], and SIGUSR2 calls cutLink, unless that is nil.
func Listen(cutLink func()) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2)
	go func() {
		for s := range signals {
			if s == syscall.SIGUSR1 {
				writeGoroutines(filepath.Join(Dir, "goroutines"))
			} else if cutLink != nil {
				cutLink()
			}
		}
	}()
}

func writeGoroutines(path string) {
	stacks := make([]byte, 16<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	if os.MkdirAll(Dir, 0o700) == nil && os.WriteFile(path+".new", stacks, 0o600) == nil {
		_ = os.Rename(path+".new", path)
	}
}
