package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

const (
	gitTimeout      = 10 * time.Second
	maxIncludeDepth = 10 // git's own limit
)

// listUserConfig asks git for the user's config as it applies in gitDir, which
// may be empty. It returns nil if there is no git, or git did not finish.
func listUserConfig(ctx context.Context, root, gitDir string) *userConfig {
	git, path := findGit(root)
	if git == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	// With GIT_DIR set, git looks for no repository by itself.
	env := append(configEnv(), "PATH="+path, "GIT_DIR="+cmp.Or(gitDir, os.DevNull))
	globals := globalFiles()
	files := append([]string{cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")}, globals...)
	if gitDir != "" {
		files = append(files, filepath.Join(gitDir, "HEAD")) // for includeIf "onbranch:"
	}
	// A file is stamped before git reads it, so that no edit goes unseen. When a
	// listing names further files, it is therefore made again.
	for range maxIncludeDepth {
		c := &userConfig{values: map[string]string{}, stamps: map[string]fs.FileInfo{}}
		for _, name := range files {
			c.stamps[name] = stamp(name)
		}
		listing, ok := "", true
		if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
			listing, ok = gitConfig(ctx, git, "--system", env)
		}
		// Git reads both global files, but --global lists only one unless told which.
		for _, name := range globals {
			if ok && c.stamps[name] != nil {
				var more string
				more, ok = gitConfig(ctx, git, "--global", append(env, "GIT_CONFIG_GLOBAL="+name))
				listing += more
			}
		}
		if !ok {
			return nil
		}
		known := len(files)
		for _, name := range c.parse(listing) {
			if _, stamped := c.stamps[name]; !stamped {
				c.stamps[name] = nil
				files = append(files, name)
			}
		}
		if len(files) == known {
			return c
		}
	}
	return nil
}

// gitConfig lists one scope. Git fails on an absent or malformed file, and what
// it listed until then still counts; ok is false only if it did not run to its end.
func gitConfig(ctx context.Context, git, scope string, env []string) (listing string, ok bool) {
	cmd := exec.CommandContext(ctx, git, "--no-pager", "config", scope, "--includes", "--show-origin", "-z", "--list")
	cmd.Dir, cmd.Env, cmd.WaitDelay = filepath.Dir(git), env, time.Second
	out, err := cmd.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	return string(out), ctx.Err() == nil && (err == nil || failed && exit.Exited())
}

// parse takes in a listing, and returns the files that it came from or includes.
func (c *userConfig) parse(listing string) (files []string) {
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		origin := strings.TrimPrefix(fields[0], "file:")
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		c.values[key] = value
		files = append(files, origin)
		conditional := strings.HasPrefix(key, "includeif.") && strings.HasSuffix(key, ".path")
		c.conditional = c.conditional || conditional
		if conditional || key == "include.path" {
			files = append(files, includedPath(origin, value))
		}
	}
	return files
}

// includedPath returns the file that an include in the config from names.
func includedPath(from, value string) string {
	if value = expandHome(value); filepath.IsAbs(value) {
		return value
	}
	dir, _ := filepath.Split(from)
	return dir + value
}

// findGit returns the first git on PATH that the project cannot have supplied,
// and PATH without the entries that it could have filled.
func findGit(root string) (git, path string) {
	outside := func(name string) bool {
		resolved, err := hostpath.Real(name)
		return err == nil && !holds(root, name) && !holds(root, resolved)
	}
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || !outside(dir) {
			continue
		}
		dirs = append(dirs, dir)
		if git == "" {
			if found, err := exec.LookPath(filepath.Join(dir, "git")); err == nil && outside(found) {
				git = found
			}
		}
	}
	return git, strings.Join(dirs, string(filepath.ListSeparator))
}

// configEnv returns the variables that git needs to start and to find the user's config.
func configEnv() []string {
	var env []string
	for _, name := range []string{
		"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
		"USERPROFILE", "HOMEDRIVE", "HOMEPATH", "SYSTEMROOT", "DEVELOPER_DIR",
	} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// globalFiles returns the user's config files, weakest first.
func globalFiles() []string {
	if name, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		return []string{name}
	}
	return []string{xdgFile("config"), under(homeDir(), ".gitconfig")}
}

func homeDir() string { return cmp.Or(os.Getenv("HOME"), os.Getenv("USERPROFILE")) }

func xdgFile(name string) string {
	return under(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), under(homeDir(), ".config")), "git/"+name)
}

// under joins dir and name, or gives "" if dir is unset or relative.
func under(dir, name string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, name)
}

// expandHome resolves a leading "~/" or "~name/".
func expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, rest, _ := strings.Cut(rest, "/")
	if name == "" {
		return under(homeDir(), rest)
	}
	u, err := user.Lookup(name)
	if err != nil {
		return ""
	}
	return under(u.HomeDir, rest)
}
