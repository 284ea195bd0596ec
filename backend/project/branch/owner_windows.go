package branch

import (
	"io/fs"
	"os"
	"os/exec"
)

// Files take their access rights from their folder on Windows.
type owner struct{}

func ownerOf(fs.FileInfo) owner { return owner{} }

func (owner) environ() []string { return os.Environ() }

func (owner) become(*exec.Cmd) {}

func (owner) give(string) error { return nil }
