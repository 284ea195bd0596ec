//go:build linux

package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Path returns an absolute path as it is, and a relative one within the project.
func (w *World) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Project, path)
}

// Mkdir makes a folder of the user's, with any missing parents, and returns its full path.
func (w *World) Mkdir(path string) string {
	w.t.Helper()
	path = filepath.Clean(w.Path(path))
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path
	}
	w.Mkdir(filepath.Dir(path))
	w.check(os.MkdirAll(path, 0o755))
	w.check(os.Chown(path, w.UID, w.GID))
	w.Chmod(path, 0o755)
	return path
}

// Write writes a file of the user's, with any missing folders, and returns its
// full path. Its mode is 755 if it starts with "#!", else 644.
func (w *World) Write(path, content string) string {
	w.t.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	w.check(os.WriteFile(path, []byte(content), mode))
	w.check(os.Chown(path, w.UID, w.GID))
	w.Chmod(path, mode)
	return path
}

// WriteAll is [World.Write] for each path and content.
func (w *World) WriteAll(files map[string]string) {
	w.t.Helper()
	for path, content := range files {
		w.Write(path, content)
	}
}

// Symlink makes a link of the user's at path, and returns its full path.
func (w *World) Symlink(target, path string) string {
	w.t.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	w.check(os.Symlink(target, path))
	w.check(os.Lchown(path, w.UID, w.GID))
	return path
}

// Copy copies what the caller's folder source holds into dir, for the user to own.
func (w *World) Copy(source, dir string) {
	w.t.Helper()
	dir = w.Mkdir(dir)
	w.check(os.CopyFS(dir, os.DirFS(source)))
	w.check(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, w.UID, w.GID)
	}))
}

// Chmod sets a file's mode.
func (w *World) Chmod(path string, mode fs.FileMode) {
	w.t.Helper()
	w.check(os.Chmod(w.Path(path), mode))
}

// Remove removes a file, or a folder with all that it holds.
func (w *World) Remove(path string) {
	w.t.Helper()
	w.check(RemoveAll(w.Path(path)))
}

// Read returns a file's content.
func (w *World) Read(path string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.Path(path))
	w.check(err)
	return string(content)
}

// Exists reports whether anything is at path, a dangling link included.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// Commit commits all that dir holds, and first makes it a repository if it is none.
func (w *World) Commit(dir string) {
	w.t.Helper()
	w.Shell(`{ test -e .git || git init -q; } && git add -A && git commit -q --allow-empty -m "Add files"`).In(dir).Must()
}

// Repo writes files to the project and commits them.
func (w *World) Repo(files map[string]string) {
	w.t.Helper()
	w.WriteAll(files)
	w.Commit(w.Project)
}

// RemoveAll is [os.RemoveAll] for trees with closed folders, such as module
// caches and overlays' work folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
