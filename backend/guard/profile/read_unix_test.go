//go:build unix

package profile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestAFIFOIsNeverRead(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, ProjectFile)
	check(t, syscall.Mkfifo(fifo, 0o600))
	_, err := Library{}.ForProject(dir, nil, untrusted)
	wantError(t, err, api.CodeInvalidProfile, "not a regular file")
	for _, path := range []string{fifo, write(t, dir, "a.yaml", "extends: draftbox.yaml"), write(t, dir, "b.yaml", "seccomp: ./draftbox.yaml")} {
		_, err = Library{}.File(path)
		wantError(t, err, api.CodeInvalidProfile, "not a regular file")
	}

	regular, err := os.Stat(filepath.Join(dir, "a.yaml"))
	check(t, err)
	_, err = readKnown(fifo, regular)
	wantError(t, err, api.CodeInvalidProfile, "was replaced")
}

func TestOnlyAFileThatTheUserNamedMayBeALink(t *testing.T) {
	for _, target := range []string{"absent.yaml", write(t, t.TempDir(), "real.yaml", "cpu: 2")} {
		dir := t.TempDir()
		link := filepath.Join(dir, ProjectFile)
		check(t, os.Symlink(target, link))
		_, err := Library{}.ForProject(dir, nil, untrusted)
		wantError(t, err, api.CodeInvalidProfile, "symbolic link")
		_, _, err = Library{}.ProjectDigest(dir)
		wantError(t, err, api.CodeInvalidProfile, "symbolic link")
		p, err := Library{}.File(link)
		equal(t, err == nil && p.CPU == 2, filepath.IsAbs(target))
	}
}
