package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxWalkDepth = 64
	maxGlobs     = 64
)

// Walk names a file, or those beneath a folder.
type Walk struct {
	Path string
	// Glob is a gitignore pattern below Path, with braces for alternatives. "" matches all.
	Glob string
	// From is the path of a [Found] at which to resume.
	From string
	// Depth 1 is a folder's own entries. With 0 it is the most there can be.
	Depth int
	// EnterIgnored goes into .git, and into what a .gitignore names.
	EnterIgnored bool
}

// Found is one entry of a walk.
type Found struct {
	api.FileEntry
	// Path is relative to the draft, unless it lies outside.
	Path string
	// Matches says that it fits the glob.
	Matches, Ignored bool
	// Read returns nil for a file that is over the limit or cannot be opened.
	Read func(limit int64) ([]byte, error)
}

// ignoreFile is a .gitignore, and the start of the paths that it speaks for.
type ignoreFile struct {
	prefix   string
	patterns gitrepo.Patterns
}

type walker struct {
	Walk
	files  openedFiles
	glob   gitrepo.Patterns
	visit  func(Found) error
	missed []string
}

// WalkFiles visits entries by name, a folder before its own, and follows no link beneath the start. Visit may
// return [fs.SkipAll]. It returns the first paths that it could not read in full.
func (s *Service) WalkFiles(ctx context.Context, caller auth.Caller, name string, walk Walk, visit func(Found) error) (missed []string, _ error) {
	files, err := s.openFiles(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	globs := expandBraces(strings.TrimPrefix(walk.Glob, "./"))
	if len(globs) > maxGlobs {
		return nil, api.Errorf(api.CodeTooLarge, "the glob has over %d alternatives", maxGlobs).Hintf("Use fewer braces.")
	}
	w := &walker{Walk: walk, files: files, glob: gitrepo.ParsePatterns(globs), visit: visit}
	if w.Path = files.record.relativePath(walk.Path); w.Depth <= 0 || w.Depth > maxWalkDepth {
		w.Depth = maxWalkDepth
	}
	if err = w.start(); errors.Is(err, fs.SkipAll) {
		err = nil
	}
	return w.missed, err
}

func (w *walker) start() error {
	at, info, err := w.files.follow(w.Path)
	if err != nil {
		return err
	}
	if info.Kind != wire.PathFolder {
		return w.visit(Found{FileEntry: fileEntry(info), Path: w.Path, Matches: true, Read: w.reader(at)})
	}
	var rules []ignoreFile
	if w.Path != "." && tree.ValidPath(w.Path) {
		dir := "."
		for part := range strings.SplitSeq(w.Path, "/") {
			rules, dir = w.withRulesOf(dir, rules), path.Join(dir, part)
		}
	}
	return w.enter(w.Path, info, rules, 1)
}

// beneath returns what the paths in a folder start with.
func beneath(dir string) string {
	if dir == "." {
		return ""
	}
	return strings.TrimSuffix(dir, "/") + "/"
}

func (w *walker) withRulesOf(dir string, rules []ignoreFile) []ignoreFile {
	data, _ := w.files.read(beneath(dir)+".gitignore", maxRuleFile)
	return append(slices.Clip(rules), ignoreFile{beneath(dir), gitrepo.ParsePatterns(strings.Split(string(data), "\n"))})
}

func (w *walker) miss(at string) {
	if len(w.missed) < maxHiddenListed {
		w.missed = append(w.missed, at)
	}
}

func (w *walker) reader(at string) func(int64) ([]byte, error) {
	return func(limit int64) ([]byte, error) {
		data, err := w.files.read(at, limit)
		if aboutOnePath(err) {
			w.miss(at)
			return nil, nil
		}
		return data, err
	}
}

func (w *walker) enter(dir string, folder wire.PathInfo, rules []ignoreFile, depth int) error {
	if folder.Truncated {
		w.miss(dir)
	}
	if slices.ContainsFunc(folder.Entries, func(e wire.PathInfo) bool { return e.Name == ".gitignore" }) {
		rules = w.withRulesOf(dir, rules)
	}
	for _, entry := range folder.Entries {
		at, isDir := beneath(dir)+entry.Name, entry.Kind == wire.PathFolder
		if w.From == at {
			w.From = ""
		}
		// A slash sorts before any byte of a name.
		passed := strings.ReplaceAll(at, "/", "\x00") < strings.ReplaceAll(w.From, "/", "\x00")
		if passed && !strings.HasPrefix(w.From, at+"/") {
			continue
		}
		below := at[len(beneath(w.Path)):]
		found := Found{
			FileEntry: fileEntry(entry), Path: at, Read: w.reader(at),
			Matches: w.Glob == "" || w.glob.Match(below, isDir) || w.glob.Match(at, isDir), Ignored: entry.Name == ".git" || isIgnored(rules, at, isDir),
		}
		if !passed {
			if err := w.visit(found); err != nil {
				return err
			}
		}
		if !isDir || found.Ignored && !w.EnterIgnored {
			continue
		}
		if depth >= w.Depth {
			if depth == maxWalkDepth {
				w.miss(at)
			}
			continue
		}
		inner, err := w.files.stat(at)
		if err == nil {
			err = w.enter(at, inner, rules, depth+1)
		} else if aboutOnePath(err) {
			w.miss(at)
			err = nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isIgnored(rules []ignoreFile, at string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		if matched, decided := rule.patterns.Decide(at[len(rule.prefix):], isDir); decided {
			return matched
		}
	}
	return false
}

// expandBraces turns *.{c,h} into *.c and *.h. It stops once there are too many.
func expandBraces(glob string) (all []string) {
	end := strings.IndexByte(glob, '}')
	start := strings.LastIndexByte(glob[:max(end, 0)], '{')
	if start < 0 {
		return []string{glob}
	}
	for choice := range strings.SplitSeq(glob[start+1:end], ",") {
		if all = append(all, expandBraces(glob[:start]+choice+glob[end+1:])...); len(all) > maxGlobs {
			break
		}
	}
	return all
}
