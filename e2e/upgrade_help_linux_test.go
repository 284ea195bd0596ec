package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// A state folder names its projects by their paths. So a fixture is made and opened in a mount
// namespace in which the world's folder is here, on any computer.
const (
	fixtureRoot    = "/srv"
	fixtureProject = fixtureRoot + "/home/project"
	fixturesDir    = "testdata/upgrade"
)

// fixed is a world as the programs see it at fixtureRoot.
type fixed struct {
	*harness.World
	t     *testing.T
	enter []string
}

func newFixed(t *testing.T, w *harness.World) fixed {
	unshare, enter := []string{"unshare", "--mount"}, []string{"--mount"}
	if w.Who != harness.Root {
		unshare, enter = append(unshare, "--map-current-user", "--keep-caps"), append(enter, "--user", "--preserve-credentials")
	}
	holder := w.Host(append(unshare, "sh", "-ec", `mount --bind "$0" "$1"; echo ready; exec cat`, w.Dir, fixtureRoot)...).Within(10 * harness.Patience).Start()
	holder.Expect("ready")
	f := fixed{w, t, append(append([]string{"nsenter", "--target", fmt.Sprint(holder.PID())}, enter...),
		"env", "-C", fixtureProject, "HOME="+fixtureRoot+"/home", "DRAFTBOX_HOME="+fixtureRoot+"/state", "PATH="+harness.SystemPath,
		"USER=user", "LOGNAME=user", filepath.Join(w.Bin, "draftbox"))}
	t.Cleanup(func() { f.cli("shutdown").Run() })
	return f
}

func (f fixed) cli(args ...string) *harness.Command {
	return f.Host(append(f.enter[:len(f.enter):len(f.enter)], args...)...)
}

func (f fixed) must(args ...string) string {
	f.t.Helper()
	return f.cli(args...).Must()
}

func (f fixed) sh(script string) string {
	f.t.Helper()
	return f.must("exec", "work", "--", "sh", "-ec", script)
}

// fixtures lists the archives of all releases.
func fixtures(t *testing.T) []string {
	archives, err := filepath.Glob(fixturesDir + "/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal(cmp.Or(err, fmt.Errorf("%s has no fixture", fixturesDir)))
	}
	return archives
}

// openFixture unpacks the half of an archive that is for the world's kind of user.
func openFixture(t *testing.T, w *harness.World, archive string) fixed {
	// Only root's drafts belong to another id.
	owners := "--no-same-owner"
	if w.Who == harness.Root {
		owners = "--numeric-owner"
	}
	content := outputAtRoot(t, nil, "cat", "e2e/"+archive)
	w.Host("tar", "-xzp", "--xattrs", "--xattrs-include=user.*", owners, "--strip-components=1", string(w.Who)).In(w.Dir).Stdin(content).Must()
	return newFixed(t, w)
}
