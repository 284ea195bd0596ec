package approval

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// Grant is an answer that is remembered. Its JSON is part of the database's format.
type Grant struct {
	Format int `json:"format"`
	api.Grant
	// CreatedBy made its sandbox, if it has one.
	CreatedBy string `json:"created_by,omitempty"`
}

// Text is what is granted.
func (g Grant) Text() string { return g.Grant.Grant }

// Target decides who sees the grant's events.
func (g Grant) Target() auth.Target {
	return auth.Target{Project: string(g.Project), CreatedBy: g.CreatedBy}
}

// HoldsFor reports whether the grant's scope takes in a sandbox of a project. Either may be "".
func (g Grant) HoldsFor(sandbox, project string) bool {
	switch g.Scope {
	case api.ScopeSandbox:
		return sandbox != "" && g.SandboxID == sandbox
	case api.ScopeProject:
		return project != "" && string(g.Project) == project
	}
	return g.Scope == api.ScopeAlways
}

func (g Grant) same(other Grant) bool {
	return g.Text() == other.Text() && g.Scope == other.Scope && g.SandboxID == other.SandboxID && g.Project == other.Project
}

func (d *Desk) tellOf(tx store.Tx, g Grant, kind, by string) error {
	detail := g.Text()
	switch g.Scope {
	case api.ScopeProject:
		detail += " for the project " + string(g.Project)
	case api.ScopeAlways:
		detail += " for every sandbox"
	}
	return d.Tell(tx, g.Target(), api.Event{Type: kind, SandboxID: g.SandboxID, Sandbox: g.Sandbox, By: by, Detail: detail})
}

func (d *Desk) loadGrants(ctx context.Context) error {
	rows, err := d.Store.ListGrants(ctx)
	grants := make([]Grant, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row, &grants[i]); err != nil {
			return fmt.Errorf("read a grant from the database: %w", err)
		}
		if err := checkFormat(grants[i].Format); err != nil {
			return err
		}
	}
	d.grants.Store(&grants)
	return err
}

// Grants returns all of them, oldest first, without waiting. The list must not be changed.
func (d *Desk) Grants() []Grant { return *d.grants.Load() }

func (d *Desk) covered(grants []Grant, q Question) bool {
	for _, needed := range q.Grants {
		if !slices.ContainsFunc(grants, func(g Grant) bool {
			return g.HoldsFor(q.SandboxID, string(q.Project)) && (g.Text() == needed || d.Covers(g.Text(), needed))
		}) {
			return false
		}
	}
	return len(q.Grants) > 0
}

func (q Question) liftedBy(g Grant) bool {
	return q.LiftedBy != nil && g.HoldsFor(q.SandboxID, string(q.Project)) && q.LiftedBy(g.Text())
}

// Allow makes a grant whose text is in its normal form, unless it is there, and settles what it covers.
func (d *Desk) Allow(g Grant, by string) (Grant, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.grant([]Grant{g}, api.Answer{Decision: api.Approve, Scope: g.Scope}, by, nil); err != nil {
		return g, err
	}
	return d.Grants()[slices.IndexFunc(d.Grants(), g.same)], nil
}

// grant writes grants and the answers that follow from them in one step. Answered may be nil.
func (d *Desk) grant(wanted []Grant, answer api.Answer, by string, answered *item) error {
	before := d.Grants()
	grants := slices.Clip(before)
	for _, g := range wanted {
		if !slices.ContainsFunc(grants, g.same) {
			g.Format, g.ID, g.CreatedAt = format, store.NewID("grt_"), time.Now().UTC()
			grants = append(grants, g)
		}
	}
	if len(grants) > maxGrants {
		return api.Errorf(api.CodeTooLarge, "there are %d grants already", maxGrants).Hintf("Take some back with `draftbox revoke`, or use wildcards.")
	}
	var settled []*item
	var next []entry
	for _, it := range d.items {
		if it == answered || it.open() && (d.covered(grants, it.Question) || slices.ContainsFunc(wanted, it.liftedBy)) {
			settled, next = append(settled, it), append(next, it.answered(answer, by))
		}
	}
	err := d.Store.WriteDurably(func(tx store.Tx) error {
		for _, g := range grants[len(before):] {
			if err := d.insert(tx, g, by); err != nil {
				return err
			}
		}
		for _, e := range next {
			if err := d.put(tx, e); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	d.grants.Store(&grants)
	for i, it := range settled {
		it.become(next[i], nil)
	}
	return nil
}

func (d *Desk) insert(tx store.Tx, g Grant, by string) error {
	record, err := json.Marshal(g)
	if err == nil {
		err = tx.InsertGrant(tx.Ctx, db.InsertGrantParams{ID: g.ID, SandboxID: sql.NullString{String: g.SandboxID, Valid: g.SandboxID != ""}, Record: record})
	}
	if err != nil {
		return err
	}
	return d.tellOf(tx, g, api.EventGranted, by)
}

// Revoke ends a grant for good.
func (d *Desk) Revoke(id, by string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	named := func(g Grant) bool { return g.ID == id }
	i := slices.IndexFunc(d.Grants(), named)
	if i < 0 {
		return api.Errorf(api.CodeNotFound, "there is no grant %.80q", id).Hintf("See `draftbox grants`.")
	}
	err := d.Store.WriteDurably(func(tx store.Tx) error {
		if err := tx.DeleteGrant(tx.Ctx, id); err != nil {
			return err
		}
		return d.tellOf(tx, d.Grants()[i], api.EventRevoked, by)
	})
	if err == nil {
		d.dropGrants(named)
	}
	return err
}

func (d *Desk) dropGrants(match func(Grant) bool) {
	if slices.ContainsFunc(d.Grants(), match) {
		d.grants.Store(new(slices.DeleteFunc(slices.Clone(d.Grants()), match)))
	}
}
