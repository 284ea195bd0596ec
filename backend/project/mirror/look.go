package mirror

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const (
	// settleTime is how long deletions must stand still, since an editor may save
	// by renaming, and an `rm -r` of the whole folder may be under way.
	settleTime = 400 * time.Millisecond
	// tick outlasts the step of a file system's clock, within which a second write leaves no trace.
	tick = 20 * time.Millisecond
	// manyFiles is the least that counts as emptying a mirror which still holds some.
	manyFiles = 20
)

// scratchNames are the files that editors, and copies into a sandbox, keep for a while.
var scratchNames = []string{".*.sw[a-px]", "*~", ".#*", "#*#", "4913", "*___jb_tmp___", "*___jb_old___", ".DS_Store", ".draftbox-copy-*", ".draftbox-put-*"}

func isScratch(e tree.Entry) bool {
	_, name := tree.Split(e.Path)
	return e.Kind != tree.Dir && slices.ContainsFunc(scratchNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func stateOf(e tree.Entry) state {
	s := state{Kind: e.Kind, Target: api.Text(e.Target)}
	if e.Kind == tree.File {
		s.Size, s.Exec = e.Size, e.Perm&0o100 != 0
	}
	return s
}

// walk lists one side. What the rule bars is left out, unless it was mirrored before.
func (p *pass) walk(children func(dir string) ([]tree.Entry, error), leftOut func(path, reason string, everyday bool)) (map[string]tree.Entry, error) {
	found := map[string]tree.Entry{}
	for dirs := []string{""}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := children(dirs[0])
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			reason, everyday := "", false
			if _, known := p.agreed[e.Path]; !known {
				if reason, everyday = p.rule(e.Path, e.Kind == tree.Dir); isScratch(e) || e.Kind == tree.Special {
					continue
				}
			}
			if reason != "" {
				leftOut(e.Path, reason, everyday)
			} else if found[e.Path] = e; e.Kind == tree.Dir {
				dirs = append(dirs, e.Path)
			}
		}
		if len(found) > MaxPaths {
			return nil, api.Errorf(api.CodeTooLarge, "a mirror holds at most %d paths", MaxPaths).Hintf("Delete some, or have the project's .gitignore name them.")
		}
	}
	return found, nil
}

// lookAtHost scans the folder, and judges what it lacks.
func (p *pass) lookAtHost() (err error) {
	p.host, err = p.walk(p.folder.children, func(path, reason string, _ bool) { p.keepOut(path, reason) })
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	var missing []string
	for path := range p.agreed {
		if p.host[path].Kind == 0 {
			missing = append(missing, path)
		}
	}
	if slices.Sort(missing); !slices.Equal(missing, p.missing) {
		p.missing, p.missingSince = missing, time.Now()
	}
	if p.unsettled = len(missing) > 0 && time.Since(p.missingSince) < settleTime; len(missing) > 0 && !p.unsettled && p.emptied() {
		for _, path := range missing {
			p.forget(path)
		}
		p.Notes = append(p.Notes, "the mirror was emptied, so it was filled again and nothing was deleted in the draft")
	}
	return nil
}

// emptied is true if most files have gone, or all that `rm -r *` takes.
func (p *pass) emptied() bool {
	inodes := map[uint64]bool{}
	for _, e := range p.host {
		inodes[e.Inode] = e.Inode != 0
	}
	var files, gone, plain, plainGone int
	for path, a := range p.agreed {
		if a.Kind == tree.Dir {
			continue
		}
		// One that was only moved is still there.
		isGone, isPlain := p.host[path].Kind == 0 && !inodes[a.Inode], !strings.HasPrefix(path, ".")
		files, gone, plain, plainGone = files+1, gone+one(isGone), plain+one(isPlain), plainGone+one(isPlain && isGone)
	}
	return len(p.host) == 0 || gone > 0 && gone == files || plain > 0 && plainGone == plain || gone >= manyFiles && gone > files/2
}

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// looksAgreed reports, without reading it, that the folder has a path as the record does.
func (p *pass) looksAgreed(path string) bool {
	e, a := p.host[path], p.agreed[path]
	s := p.hostLooks(e)
	s.Hash = a.Hash
	return s == a.state && (e.Kind != tree.File || e.Inode == a.Inode && e.Changed == a.Changed && e.Modified == a.Modified)
}

func (p *pass) hostLooks(e tree.Entry) state {
	s := stateOf(e)
	if runtime.GOOS == "windows" && e.Kind == tree.File {
		s.Exec = p.agreed[e.Path].Exec
	}
	return s
}

var errLarge = fmt.Errorf("it is over %d MiB", MaxFile>>20)

func (p *pass) hostState(path string) (state, error) {
	e, a := p.host[path], p.agreed[path]
	switch {
	case p.looksAgreed(path):
		return a.state, nil
	case e.Kind == tree.Special:
		return state{}, errors.New("it is a socket, FIFO or device")
	case e.Kind != tree.File:
		return stateOf(e), nil
	case e.Size > MaxFile:
		return state{}, errLarge
	case e.Size == 0 && a.Size > 0 && !a.Mine && e.Inode == a.Inode && e.Modified == a.Modified:
		// A power cut took its content: an edit would have changed its time.
		p.agree(path, state{Kind: tree.File, Exec: a.Exec, Hash: fmt.Sprintf("%x", sha256.Sum256(nil))}, e, "", false)
		return p.agreed[path].state, nil
	}
	time.Sleep(min(tick, tick-time.Since(time.Unix(0, e.Changed))))
	content, err := p.folder.read(e)
	s := p.hostLooks(e)
	s.Hash = fmt.Sprintf("%x", sha256.Sum256(content))
	return s, err
}

// draftState leaves out the hash of a file whose size already tells it from the other two.
func (p *pass) draftState(ctx context.Context, path string) (state, error) {
	e, a, host := p.drafted[path], p.agreed[path], p.host[path]
	s := stateOf(e)
	switch stamp := p.draft.Stamp(e); {
	case e.Kind != tree.File:
	case stamp != "" && stamp == a.Stamp:
		s.Hash = a.Hash
	case a.Kind == tree.File && a.Size == e.Size, host.Kind == tree.File && host.Size == e.Size:
		hash, err := p.draft.Hash(ctx, e)
		s.Hash = fmt.Sprintf("%x", hash)
		return s, err
	}
	return s, nil
}
