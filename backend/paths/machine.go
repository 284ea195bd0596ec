package paths

import (
	"path/filepath"
	"runtime"
)

// Machine holds what the manager keeps about a machine other than the local one.
func (h Home) Machine(name string) string { return filepath.Join(h.State, "machines", name) }

// GuestFor finds the guest for a Linux machine, by Go's name for its architecture.
// A build leaves those of other systems beside the programs, a package in share, and a Mac's app in Resources.
func GuestFor(arch string) (string, error) {
	if runtime.GOOS == "linux" && runtime.GOARCH == arch {
		return Program("draftbox-guest")
	}
	return near("draftbox-guest-linux-"+arch, ".", "../share/draftbox", "../Resources")
}
