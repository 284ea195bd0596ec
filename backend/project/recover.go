package project

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Recover rolls back an apply that a crash cut short, and removes its staging
// folder. It can be repeated, and with no journal it only removes the folder.
//
// Only an error that is [ErrUnfinished] means failure. Any other is for the user
// to read: it names what they wrote since, and where the older version now lies.
func Recover(dir, staging string, journal []byte) (restored map[string]tree.Entry, err error) {
	return thisHost.recover(dir, staging, journal)
}

func (h host) recover(dir, staging string, data []byte) (map[string]tree.Entry, error) {
	p, err := open(dir)
	if err != nil {
		return nil, unfinished(dir, staging, err)
	}
	defer p.close()
	if len(data) == 0 {
		return nil, unfinished(dir, staging, p.clear(staging))
	}
	j, err := decodeJournal(data)
	if err != nil {
		return nil, unfinished(dir, staging, err)
	}
	return h.rollBack(p, staging, j, nil)
}

// rollBack returns cause, with whatever the rollback has to add to it.
func (h host) rollBack(p *folders, staging string, j journal, cause error) (map[string]tree.Entry, error) {
	clear(p.touched)
	clear(p.modes)
	r := &rollback{folders: p, host: h, journal: j, stagingName: staging}
	if err := r.run(); err != nil {
		if cause != nil {
			err = fmt.Errorf("%w (after: %s)", err, cause.Error())
		}
		return nil, unfinished(p.root.Name(), staging, err)
	}
	if len(r.notes) == 0 {
		return r.restored(), cause
	}
	const shown = 20
	if len(r.notes) > shown {
		r.notes = append(r.notes[:shown], fmt.Sprintf("and %d more", len(r.notes)-shown))
	}
	what := "an apply was cut short and rolled back"
	if cause != nil {
		what = cause.Error()
	}
	return r.restored(), api.Errorf(api.CodeConflict, "%s, but %s", what, strings.Join(r.notes, "; ")).
		Hintf("Look at these files, which may hold part of the draft. Older versions end in %s.", keptSuffix)
}

// unfinishedError reads as its api.Error, and is [ErrUnfinished].
type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() []error { return []error{e.error, ErrUnfinished} }

func unfinished(dir, staging string, err error) error {
	if err == nil || errors.Is(err, ErrUnfinished) {
		return err
	}
	hint := "Keep %s, which holds your earlier files. Fix the cause and try again."
	if errors.Is(err, errNewer) {
		hint = "Upgrade Draftbox, and keep %s, which holds your earlier files."
	}
	return unfinishedError{api.Errorf("apply_unfinished", "an apply to %s was cut short and cannot be rolled back yet: %v", dir, err).
		Hintf(hint, filepath.Join(dir, staging))}
}
