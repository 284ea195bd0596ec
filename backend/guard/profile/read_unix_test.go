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

func TestASavedProfileKeepsItsLinkAndMode(t *testing.T) {
	l, target := Library{Dir: t.TempDir()}, write(t, t.TempDir(), "shared.yaml", "cpu: 1")
	check(t, os.Chmod(target, 0o644))
	check(t, os.Symlink(target, filepath.Join(l.Dir, "mine.yaml")))
	_, err := l.Save("mine", "cpu: 2", false)
	check(t, err)
	info, err := os.Stat(target)
	check(t, err)
	equal(t, info.Mode(), 0o644)

	check(t, os.Chmod(target, 0o444))
	_, err = l.Save("mine", "cpu: 3", false)
	wantError(t, err, api.CodeInvalidProfile, "read-only")
	p, err := l.File(target)
	check(t, err)
	equal(t, p.CPU, 2)
}
