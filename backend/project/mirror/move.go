package mirror

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// replaces reports whether old must go before its path can hold next.
func replaces(old, next state) bool {
	return old.Kind != 0 && (next.Kind == 0 || (old.Kind == tree.Dir) != (next.Kind == tree.Dir))
}

func (p *pass) seen(s step) Seen {
	hash, _ := hex.DecodeString(s.draft.Hash)
	e := p.drafted[s.path]
	e.Path = s.path
	return Seen{e, hash}
}

// took notes how the draft answered an edit.
func (p *pass) took(path string, err error) bool {
	switch {
	case err == nil:
		p.Edited = true
		delete(p.refused, path)
	case errors.Is(err, ErrChanged):
		p.Waiting, p.again = true, true
	default:
		p.refused[path] = refusal{p.host[path], err.Error()}
		p.keepOut(path, err.Error())
	}
	return err == nil
}

// bringIn writes the folder's edits to the draft.
func (p *pass) bringIn(ctx context.Context, steps []step) error {
	var doomed []Seen
	for _, s := range slices.Backward(steps) {
		if replaces(s.draft, s.host) {
			doomed = append(doomed, p.seen(s))
		}
	}
	if len(doomed) > 0 {
		err := p.writer.Remove(ctx, doomed)
		for _, e := range doomed {
			if p.took(e.Path, err) {
				p.forget(e.Path)
			}
		}
		if err == nil {
			// What is left of a folder is known only from another look.
			return ErrChanged
		}
	}
	for _, s := range steps {
		if s.host.Kind != 0 && !replaces(s.draft, s.host) && p.took(s.path, p.putInDraft(ctx, s)) {
			p.agree(s.path, s.host, p.host[s.path], "", true)
		}
	}
	return ctx.Err()
}

func (p *pass) putInDraft(ctx context.Context, s step) (err error) {
	for parent := range tree.Parents(s.path) {
		folder := tree.Entry{Path: parent, Kind: tree.Dir, Perm: 0o755}
		if kind := p.drafted[parent].Kind; kind == 0 {
			if err := p.writer.Put(ctx, Seen{}, folder, nil); err != nil {
				return err
			}
			p.drafted[parent] = folder
		} else if kind != tree.Dir {
			return fmt.Errorf("%q is no folder in the draft", parent)
		}
	}
	e, old := p.host[s.path], p.drafted[s.path]
	var content []byte
	if e.Kind == tree.File {
		if content, err = p.folder.read(e); err != nil {
			return err
		}
	}
	// A mirror shows only the execute bit, so the others stay the draft's.
	switch {
	case old.Kind == tree.File && s.host.Exec == s.draft.Exec:
		e.Perm = old.Perm
	case old.Kind == tree.File && s.host.Exec:
		e.Perm = old.Perm | 0o100 | old.Perm&0o044>>2
	case old.Kind == tree.File:
		e.Perm = old.Perm &^ 0o111
	case s.host.Exec || e.Kind == tree.Dir:
		e.Perm = 0o755
	default:
		e.Perm = 0o644
	}
	if err = p.writer.Put(ctx, p.seen(s), e, content); err == nil {
		p.drafted[s.path] = e
	}
	return err
}

// bringOut writes the draft's changes to the folder.
func (p *pass) bringOut(ctx context.Context, steps []step) error {
	if err := p.withdrawLinks(ctx); err != nil {
		return err
	}
	for _, s := range slices.Backward(steps) {
		if !replaces(s.host, s.draft) || p.host[s.path].Kind == 0 || p.drafted[s.path].Kind == s.host.Kind {
			continue
		}
		// A folder that still holds something stays, unless its name is needed.
		if err := p.folder.remove(p.host[s.path], p.agreed[s.path].Mine); err == nil {
			p.forget(s.path)
			delete(p.host, s.path)
		} else if s.draft.Kind != 0 && s.host.Kind == tree.Dir {
			p.moveAside(s.path)
		}
	}
	var total int64
	for _, a := range p.agreed {
		total += a.Size
	}
	for _, s := range steps {
		if s.draft.Kind == 0 || p.again || ctx.Err() != nil {
			continue
		}
		if s.host.Kind == 0 {
			p.forget(s.path)
		}
		growth := s.draft.Size - p.agreed[s.path].Size
		if reason := p.putInFolder(ctx, p.drafted[s.path], total+growth); reason != "" {
			p.hold(s.path, reason)
		} else {
			total += growth
		}
	}
	return ctx.Err()
}

// putInFolder returns why an entry is held back, or "".
func (p *pass) putInFolder(ctx context.Context, e tree.Entry, total int64) string {
	switch {
	case e.Kind == tree.Special:
		return "it is a socket, FIFO or device"
	case e.Size > MaxFile:
		return errLarge.Error()
	case total > MaxTotal:
		return fmt.Sprintf("the mirror would hold over %d GiB", MaxTotal>>30)
	}
	if reason := p.draft.Withholds(ctx, e); reason != "" {
		return reason
	}
	written, s, err := p.folder.put(ctx, p.draft, p.host[e.Path], e, p.agreed[e.Path].Mine)
	if err != nil {
		return err.Error()
	}
	p.agree(e.Path, s, written, p.draft.Stamp(e), false)
	return ""
}

// withdrawLinks takes out the draft's links that must no longer be there. Where
// one leads depends on the others, so a stale one could be a way out.
func (p *pass) withdrawLinks(ctx context.Context) error {
	var doomed []tree.Entry
	for path, a := range p.agreed {
		if e := p.drafted[path]; a.Kind == tree.Link && !a.Mine && p.looksAgreed(path) && e.Kind != 0 && p.draft.Withholds(ctx, e) != "" {
			doomed = append(doomed, p.host[path])
			p.forget(path)
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	// The record comes first, or after a crash this would pass for the user's deletion.
	err := p.save()
	for _, e := range doomed {
		if err == nil {
			err = p.folder.remove(e, false)
		}
	}
	if err != nil {
		return err
	}
	return ErrChanged
}
