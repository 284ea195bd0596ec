package gitrepo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const maxCachedRepos = 64

// Settings is what a sandbox gets of the user's own git settings.
type Settings struct {
	// Config is git config text with at most user.name, user.email,
	// core.autocrlf, core.eol and init.defaultBranch.
	Config []byte
	// Excludes is the content of the user's global excludes file.
	Excludes []byte
}

// User reads and caches the user's git settings. The zero value is ready, and
// it is safe for concurrent use.
type User struct {
	mu    sync.Mutex
	cache map[string]*userConfig // by GitDir; "" holds the settings outside any repository
}

// userConfig is one listing of the user's config. It never changes once cached.
type userConfig struct {
	values      map[string]string // by key in lower case
	conditional bool              // it has an includeIf, so repositories may differ
	env         string
	stamps      map[string]fs.FileInfo // the files it rests on; nil for an absent one
}

// Settings returns the user's system and global settings as they apply in r.
// Nothing comes from the repository's own config. Without a usable git the
// result is empty. While the user's config files are unchanged, no program runs.
func (u *User) Settings(ctx context.Context, r Repo) Settings {
	c := u.config(ctx, r.Root, "")
	if c == nil {
		return Settings{}
	}
	if c.conditional && r.GitDir != "" && r.safeAsContext() {
		if own := u.config(ctx, r.Root, r.GitDir); own != nil {
			c = own
		}
	}
	return Settings{Config: c.text(), Excludes: c.excludes(r.Root)}
}

func (u *User) config(ctx context.Context, root, gitDir string) *userConfig {
	env := strings.Join(append(configEnv(), os.Getenv("PATH")), "\x00")
	u.mu.Lock()
	c := u.cache[gitDir]
	u.mu.Unlock()
	if c != nil && c.env == env && c.fresh() {
		return c
	}
	if c = listUserConfig(ctx, root, gitDir); c == nil {
		return nil
	}
	c.env = env
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.cache == nil {
		u.cache = map[string]*userConfig{}
	}
	for key := range u.cache {
		if key != "" && len(u.cache) > maxCachedRepos {
			delete(u.cache, key)
		}
	}
	u.cache[gitDir] = c
	return c
}

// safeAsContext reports whether git can start in r without waiting on a FIFO
// or following a link.
func (r Repo) safeAsContext() bool {
	configs := []string{filepath.Join(r.GitDir, "config.worktree"), filepath.Join(r.CommonDir, "config")}
	return !slices.ContainsFunc(append([]string{filepath.Join(r.GitDir, "HEAD"), filepath.Join(r.GitDir, "commondir")}, configs...), func(name string) bool {
		info, err := os.Lstat(name)
		return err == nil && (!info.Mode().IsRegular() || info.Size() > maxConfigSize)
	}) && includePlainFiles(configs)
}

// includePlainFiles follows the includes of configs, as a newer git does when it starts, whichever scope it is asked for.
func includePlainFiles(configs []string) bool {
	const most = 64
	for i := 0; i < len(configs); i++ {
		f, err := os.OpenFile(configs[i], readFlags, 0)
		if absent(err) {
			continue
		} else if err != nil {
			return false
		}
		data, unread := readRegular(f, maxConfigSize)
		_ = f.Close()
		c, malformed := parseConfig(string(data))
		if unread != nil || malformed != nil {
			return false
		}
		for _, s := range c.sections {
			for _, e := range s.entries {
				if kind := s.kind(); (kind == "include" || kind == "includeif") && strings.EqualFold(e.key, "path") {
					configs = append(configs, includedPath(configs[i], e.value))
				}
			}
		}
		if len(configs) > most {
			return false
		}
	}
	return true
}

func stamp(name string) fs.FileInfo {
	info, err := os.Stat(name)
	if err != nil {
		return nil
	}
	return info
}

func (c *userConfig) fresh() bool {
	for name, then := range c.stamps {
		now := stamp(name)
		if now == nil && then == nil {
			continue
		}
		if now == nil || then == nil || !os.SameFile(then, now) ||
			now.Size() != then.Size() || now.Mode() != then.Mode() || !now.ModTime().Equal(then.ModTime()) {
			return false
		}
	}
	return true
}

func (c *userConfig) text() []byte {
	var out config
	for _, keys := range [][]string{{"user", "name", "email"}, {"core", "autocrlf", "eol"}, {"init", "defaultBranch"}} {
		s := section{name: keys[0]}
		for _, key := range keys[1:] {
			if value, ok := c.values[s.name+"."+strings.ToLower(key)]; ok {
				s.entries = append(s.entries, entry{key: key, value: value})
			}
		}
		if s.entries != nil {
			out.sections = append(out.sections, s)
		}
	}
	if out.sections == nil {
		return nil
	}
	return out.text()
}

// excludes reads the global excludes file. As in git, an unreadable one is empty.
func (c *userConfig) excludes(root string) []byte {
	name, ok := c.values["core.excludesfile"]
	if !ok {
		name = xdgFile("ignore")
	}
	if name = expandHome(name); !filepath.IsAbs(name) {
		// Git looks for it in the work tree, so it is one of the project's files.
		data, _ := readFile(root, name, maxIgnoreSize)
		return data
	}
	f, err := os.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := readRegular(f, maxIgnoreSize)
	return data
}
