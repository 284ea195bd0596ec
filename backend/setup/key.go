// Package setup is the cache of setup commands: what their result depends on, which
// of their writes are kept, and who waits for them. It runs nothing itself.
package setup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// keyFormat changes whenever what is kept does.
const keyFormat = 1

// Key is all that a result depends on, besides its machine.
type Key struct {
	Commands []string
	// Image is a digest, or what the host image shows.
	Image []string
	Env   []string
	// The rest is empty without a project.
	Project, From string
	Hide, Include []string
	Inputs        string
}

// Sum names the result. Scope is "" for one that all may use.
func (k Key) Sum(scope string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q", keyFormat, k, scope)))
}

// Files is a frozen base.
type Files interface {
	Lookup(path string) tree.Entry
	Children(dir string) []tree.Entry
	Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error)
}

// Judge answers a question about one path of a project.
type Judge func(path string, isDir bool) bool

// Project is a base, and the rules for its paths.
type Project struct {
	Files
	Ignored, Hidden Judge
	// Include lists the ignored paths that setup gets to see.
	Include []string
}

const (
	maxInputs     = 5000
	maxInputBytes = 256 << 20
)

// lockFiles say what gets installed, and .gitignore what is kept of that.
var lockFiles = strings.Fields(`.gitignore
	package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb
	deno.lock .npmrc .yarnrc .yarnrc.yml .nvmrc .node-version
	pyproject.toml uv.lock poetry.lock pdm.lock pylock.toml Pipfile Pipfile.lock setup.py setup.cfg .python-version
	Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml go.mod go.sum go.work go.work.sum
	pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.lockfile libs.versions.toml
	Gemfile Gemfile.lock .ruby-version composer.json composer.lock mix.lock pubspec.lock packages.lock.json
	mise.toml .mise.toml mise.lock .tool-versions`)

func isLockFile(file string) bool {
	dir, name := tree.Split(file)
	return slices.Contains(lockFiles, name) ||
		path.Ext(name) == ".txt" && (strings.Contains(name, "requirements") || strings.HasPrefix(name, "constraints") || path.Base(dir) == "requirements")
}

// Inputs sums the paths and the content of the lock files, and of all that named matches.
// Folders that git ignores hold none.
func (p Project) Inputs(ctx context.Context, named Judge) (string, error) {
	var files []tree.Entry
	var visit func(dir string, all bool)
	visit = func(dir string, all bool) {
		for _, e := range p.Children(dir) {
			switch name := path.Base(e.Path); {
			case name == ".git":
			case e.Kind != tree.Dir:
				if named(e.Path, false) || all || isLockFile(e.Path) {
					files = append(files, e)
				}
			case p.seen(e.Path):
				if all := all || named(e.Path, true); all || name != "node_modules" {
					visit(e.Path, all)
				}
			}
		}
	}
	visit("", false)
	sum, left := sha256.New(), int64(maxInputBytes)
	for _, e := range files {
		if left -= e.Size; left < 0 || len(files) > maxInputs {
			return "", api.Errorf(api.CodeTooLarge, "setup's lock files and inputs are over %d files or %d MiB", maxInputs, maxInputBytes>>20).
				Hintf("Name fewer under setup_inputs, or start with --no-setup.")
		}
		_, _ = fmt.Fprintf(sum, "%q %q %d\n", e.Path, e.Target, e.Size)
		if e.Kind != tree.File || e.Size == 0 {
			continue
		}
		file, err := p.Open(ctx, e)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(sum, file)
		if _ = file.Close(); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
