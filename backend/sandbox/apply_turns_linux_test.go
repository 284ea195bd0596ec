package sandbox

import (
	"cmp"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestWritersTakeTurnsOnlyWhereFoldersNest(t *testing.T) {
	top := t.TempDir()
	if err := cmp.Or(os.MkdirAll(top+"/a/b/c", 0o700), os.Mkdir(top+"/a/bc", 0o700), os.Symlink("a", top+"/alias")); err != nil {
		t.Fatal(err)
	}
	for other, waits := range map[string]bool{
		"/a/b": true, "/a": true, "/a/b/c": true, "/a/b/missing": true, "/a/bc": false, "/d": false,
		"/alias": true, "/alias/b": true, "/alias/b/c": true, "/alias/bc": false,
	} {
		synctest.Test(t, func(t *testing.T) {
			var all turns
			var entered atomic.Bool
			release := all.take(top + "/a/b")
			go func() {
				all.take(top + other)()
				entered.Store(true)
			}()
			if synctest.Wait(); entered.Load() == waits {
				t.Errorf("%s: want waiting to be %t", other, waits)
			}
			release()
			if synctest.Wait(); !entered.Load() {
				t.Errorf("%s never had its turn", other)
			}
		})
	}
}

func TestASlowApplyHoldsUpNoOtherProject(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	m.sh("mkdir q")
	_, err := m.Create(t.Context(), auth.Owner, api.CreateSandbox{Name: "other", Project: api.Text(m.around + "/q")})
	m.must(err)
	reading, goOn, slow := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	var asked atomic.Bool
	m.say(replies{readFile: func(s *wire.Stream) error {
		if !asked.Swap(true) {
			close(reading)
			<-goOn
		}
		return content(draftText)(s)
	}})
	go func() { slow <- m.use("apply") }()
	<-reading
	_, err = m.Apply(t.Context(), auth.Owner, Ref{Name: "other"}, api.Selection{})
	close(goOn)
	m.must(cmp.Or(err, <-slow))
	if files := m.files(); !strings.HasSuffix(files["q/f"], draftText) || !strings.HasSuffix(files["p/f"], "H\n2\nD\n") {
		t.Errorf("got %q", files)
	}
}

func TestATurnRollsBackOnlyItsOwnFolders(t *testing.T) {
	m := newMocked(t, api.BaseLive)
	const staging = draft.StagingPrefix + "x"
	m.sh("mkdir p/" + staging)
	m.must(m.Store.Write(func(tx store.Tx) error {
		return tx.PutJournal(tx.Ctx, db.PutJournalParams{Staging: staging, Project: m.around + "/p", Journal: []byte{}})
	}))
	for _, turn := range []struct {
		dir  string
		left bool
	}{{"", true}, {m.around + "/outside", true}, {m.around + "/p/d", false}} {
		release, err := m.takeTurn(turn.dir)
		m.must(err)
		release()
		if _, left := m.files()["p/"+staging]; left != turn.left {
			t.Errorf("after a turn in %q, want the staging folder's being there to be %t", turn.dir, turn.left)
		}
	}
}
