package forward

import (
	"context"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// A browser keeps what a page stored for its origin: the UI's token, or a
// sandbox's service worker. So a port that has served one side never serves the other.
const (
	forManager = "manager"
	forSandbox = "sandbox"
)

// DefaultManagerPort is where any manager of this user may have been.
const DefaultManagerPort = 7717

func useSetting(port uint16) string { return "port." + strconv.Itoa(int(port)) }

// claim gives a port to one side for good.
func claim(tx store.Tx, port uint16, side string) error {
	use, err := tx.GetSetting(tx.Ctx, useSetting(port))
	if port == DefaultManagerPort {
		use, err = forManager, nil
	}
	switch {
	case store.IsMissing(err):
		return tx.PutSetting(tx.Ctx, db.PutSettingParams{Name: useSetting(port), Value: side})
	case err != nil || use == side:
		return err
	}
	return errTaken(port, "it is kept for the pages of the "+use+", and a browser would share what they stored")
}

// ClaimForManager keeps forwards off a port, unless one has had it.
func (f *Forwards) ClaimForManager(ctx context.Context, port uint16) error {
	if use, _ := f.store.GetSetting(ctx, useSetting(port)); use == forManager || port == DefaultManagerPort {
		return nil
	}
	return f.store.WriteDurably(func(tx store.Tx) error { return claim(tx, port, forManager) })
}

func errTaken(port uint16, why string) error {
	return api.Errorf(api.CodeConflict, "cannot use the host's port %d: %s", port, why).Hintf("Choose another, or leave it out to get a free one.")
}
