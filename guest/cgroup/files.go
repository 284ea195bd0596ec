//go:build linux

package cgroup

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// cgroupFS is what the cgroup file system does unlike an ordinary one.
type cgroupFS interface {
	mkdir(dir string) error
	rmdir(dir string) error
	write(path, value string) error
	// isChildGroup reports whether dir is a cgroup, and not the top of its mount.
	isChildGroup(dir string) bool
}

// kernel is replaced by a model in tests, since a machine runs only one version.
var kernel cgroupFS = realFS{}

// realFS uses bare descriptors: os.File would register each control file with the poller.
type realFS struct{}

func (realFS) mkdir(dir string) error { return unix.Mkdir(dir, 0o755) }
func (realFS) rmdir(dir string) error { return unix.Rmdir(dir) }

func (realFS) write(path, value string) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	for {
		// Setting a memory limit gives way to any signal, and the Go runtime sends them.
		if _, err = unix.Write(fd, []byte(value)); !errors.Is(err, unix.EINTR) {
			return errors.Join(err, unix.Close(fd))
		}
	}
}

func (realFS) isChildGroup(dir string) bool {
	for _, path := range []string{dir, filepath.Dir(dir)} {
		var fs unix.Statfs_t
		if unix.Statfs(path, &fs) != nil || fs.Type != unix.CGROUP_SUPER_MAGIC && fs.Type != unix.CGROUP2_SUPER_MAGIC {
			return false
		}
	}
	return true
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: path, Err: err}
}

func makeGroup(dir string) error { return pathError("make cgroup", dir, kernel.mkdir(dir)) }

// removeGroup removes an empty group, if it is there.
func removeGroup(dir string) error {
	return pathError("remove cgroup", dir, unlessAbsent(kernel.rmdir(dir)))
}

func unlessAbsent(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func write(dir, file, value string) error {
	path := dir + "/" + file
	return pathError("write "+value+" to", path, kernel.write(path, value))
}

func open(path string, flags int) (*os.File, error) {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, pathError("open", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// read returns a control file's text, or "" when it cannot be read.
func read(dir, file string) string {
	f, err := open(dir+"/"+file, unix.O_RDONLY)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	text, _ := io.ReadAll(f)
	return strings.TrimSpace(string(text))
}

// counter returns the number after key in a file of "key number" lines, or 0.
func counter(dir, file, key string) int64 {
	for line := range strings.SplitSeq(read(dir, file), "\n") {
		if value, ok := strings.CutPrefix(line, key+" "); ok {
			n, _ := strconv.ParseInt(value, 10, 64)
			return n
		}
	}
	return 0
}

func exists(dir, file string) bool { return unix.Access(dir+"/"+file, unix.F_OK) == nil }

func children(dir string) []string {
	entries, _ := os.ReadDir(dir) // what stays unlisted fails the removal of dir
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, dir+"/"+entry.Name())
		}
	}
	return dirs
}
