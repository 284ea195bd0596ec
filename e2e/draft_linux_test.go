package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// draftCase is one project in a shared world, and the sandbox of the same name.
type draftCase struct {
	*harness.World
	t    *testing.T
	name string
}

// liveStem starts the names of the cases that have a live base.
const liveStem = "live"

func (d draftCase) base() string {
	if strings.HasPrefix(d.name, liveStem) {
		return "live"
	}
	return "frozen"
}

var draftCount atomic.Int64

// draftCases runs each case for each user, in an empty project of its own.
func draftCases(t *testing.T, cases map[string]func(d draftCase)) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		for name, scenario := range cases {
			if w.Remote() && (strings.HasPrefix(name, onLive) || strings.HasPrefix(name, onLocal)) || !w.Remote() && strings.HasPrefix(name, onRemote) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				d := draftCase{w.For(t), t, fmt.Sprint("d", draftCount.Add(1))}
				if strings.HasPrefix(name, onLive) {
					d.name = liveStem + d.name
				}
				d.Project = d.Mkdir(filepath.Join(w.Home, d.name))
				scenario(d)
			})
		}
	})
}

// onLive starts the name of a case whose base is live.
const onLive = "live: "

// onLocal starts the name of another case that only the local machine can have.
const onLocal = "local: "

// onRemote starts the name of a case that only a machine without the host's files can have.
const onRemote = "remote: "

// onBothBases is draftCases with a twin of each case on a live base.
func onBothBases(t *testing.T, cases map[string]func(d draftCase)) {
	for name, scenario := range maps.Clone(cases) {
		cases[onLive+strings.TrimPrefix(name, onLive)] = scenario
	}
	draftCases(t, cases)
}

// create runs a script on the host, and then makes the sandbox.
func (d draftCase) create(script string) harness.Result {
	d.t.Helper()
	d.host(script)
	result := d.Draftbox("create", "--name", d.name, "--base", d.base())
	d.says(result, 0)
	// A diff waits for the base's listing.
	d.changes("")
	return result
}

func (d draftCase) host(script string) string {
	d.t.Helper()
	return d.Host("sh", "-ec", "umask 022; "+script).Must()
}

func (d draftCase) inside(script string) string {
	d.t.Helper()
	return d.MustDraftbox("exec", d.name, "--", "sh", "-ec", script)
}

func (d draftCase) do(verb string, args ...string) harness.Result {
	d.t.Helper()
	return d.Draftbox(append([]string{verb, d.name}, args...)...)
}

func (d draftCase) is(got, want string) {
	d.t.Helper()
	if got != want {
		d.t.Fatalf("got %q, want %q", got, want)
	}
}

func (d draftCase) changes(want string) {
	d.t.Helper()
	d.is(d.MustDraftbox("diff", "--name-status", d.name), want)
}

func (d draftCase) says(result harness.Result, code int, texts ...string) {
	d.t.Helper()
	ok := result.Code == code
	for _, text := range texts {
		ok = ok && strings.Contains(result.Stderr, text)
	}
	if !ok {
		d.t.Fatalf("want exit code %d and %q, got %s", code, texts, result)
	}
}

// fingerprint changes with any write at or beneath dir.
func (d draftCase) fingerprint(dir string) string {
	d.t.Helper()
	return d.Host("find", dir, "-printf", `%p %y %m %s %i %C@\n`).Must()
}

func TestDraftEverydayEdits(t *testing.T) {
	onBothBases(t, map[string]func(draftCase){
		"a folder is deleted and remade": func(d draftCase) {
			d.create("mkdir d; touch d/old")
			d.inside("rm -r d; mkdir d; touch d/new")
			d.changes("A\td/new\nD\td/old\n")
			d.says(d.do("apply"), 0)
			d.is(d.host("ls -A . d"), ".:\nd\n\nd:\nnew\n")
		},
		"chmod +x": func(d draftCase) {
			d.create("echo true >run.sh")
			d.inside("chmod +x run.sh")
			d.is(d.do("diff").Stdout, "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n")
			d.says(d.do("apply"), 0)
			d.is(d.host("stat -c %a run.sh"), "755\n")
		},
		"nested folders are renamed": func(d draftCase) {
			d.create("mkdir -p a/b/c; echo x >a/b/c/f; ln -s c/f a/b/l; chmod 555 a/b/c")
			d.inside(`python3 -c 'import os; os.rename("a/b", "a/m"); os.rename("a", "z")'`)
			d.changes("D\ta/b/c/f\nD\ta/b/l\nA\tz/m/c/f\nA\tz/m/l\n")
			d.says(d.do("apply"), 0)
			d.is(d.host("ls -A; cat z/m/l; stat -c %a z/m/c"), "z\nx\n555\n")
		},
		"a moved file stays when its deletion is discarded": func(d draftCase) {
			d.create("echo x >a")
			d.inside("mv a b; echo y >>b")
			d.says(d.do("discard", "a"), 0)
			d.is(d.inside("cat a b"), "x\nx\ny\n")
		},
		"a hidden .env is overwritten": func(d draftCase) {
			d.says(d.create("echo real >.env; echo example >.env.example"), 0, "hidden from the sandbox: .env")
			d.is(d.inside("ls -A; cp .env.example .env"), ".env.example\n")
			d.says(d.do("apply"), 0, "left out .env: it is hidden")
			d.says(d.Draftbox("run", "--apply", "--", "cp", ".env.example", ".env"), 0, "left out .env: it is hidden")
			d.is(d.Read(".env"), "real\n")
		},
		"the user saves a file in a deleted folder": func(d draftCase) {
			d.create("mkdir d; touch d/old")
			d.inside("rm -r d")
			d.Write("d/new", "mine")
			d.says(d.do("apply"), 0, "left out d/new: it was made on the host")
			d.is(d.host("ls d"), "new\n")
		},
		"live: a folder that holds a hidden file follows the host": func(d draftCase) {
			d.create("mkdir d e; touch d/key e/key; echo 'hide: [key]' >draftbox.yaml")
			d.inside("chmod 750 d")
			d.says(d.do("apply"), 0)
			d.host("rm -r e")
			d.is(d.inside("stat -c %a d; ls; touch d/f"), "750\nd\ndraftbox.yaml\n")
			d.changes("A\td/f\n")
			d.host("mkdir e; touch e/key e/seen")
			d.is(d.inside("ls e"), "seen\n")
		},
		onLocal + "the project holds a mount point": func(d draftCase) {
			d.Mkdir("data")
			// Its own Draftbox, so that the guest starts in the mount namespace.
			unshare := []string{"unshare", "--mount"}
			if d.UID != 0 {
				unshare = append(unshare, "--map-current-user", "--keep-caps")
			}
			script := `mount -t tmpfs none data; trap 'draftbox shutdown' EXIT; setpriv --ambient-caps=-all --inh-caps=-all draftbox run -- true`
			result := d.Host(append(unshare, "sh", "-ec", script)...).Env("DRAFTBOX_HOME=" + filepath.Join(d.Dir, d.name)).Run()
			d.says(result, 125, "holds the mount point "+d.Path("data"), "hint:")
		},
		"a setgid project": func(d draftCase) {
			d.create("chmod g+s .; mkdir d; echo old >d/f")
			d.inside("echo new >d/f; mkdir d/e; touch d/e/g; chmod 00750 d")
			d.says(d.do("apply"), 0)
			d.is(d.host("stat -c %a . d d/e; cat d/f"), "2755\n2750\n2755\nnew\n")
			d.changes("")
		},
	})
}

func TestDraftOwners(t *testing.T) {
	t.Parallel()
	const owner, group, team = 61001, 61002, 61003
	harness.Each(t, func(t *testing.T, w *harness.World) {
		d := draftCase{w, t, "owners"}
		d.host("mkdir shared; echo old >shared/f; echo old >theirs")
		uid, gid, other := w.UID, w.GID, w.GID
		if w.Who == harness.Root {
			uid, gid, other = owner, group, team
			d.host(fmt.Sprintf("chown -R %d:%d .; chgrp -R %d shared theirs", uid, gid, other))
		}
		d.create("chmod g+s shared")
		d.inside("echo new | tee theirs shared/f shared/g plain; mkdir dir shared/dir; ln -s plain link")
		d.says(d.do("apply"), 0)
		for path, want := range map[string]int{"plain": gid, "dir": gid, "link": gid, "theirs": other, "shared/f": other, "shared/g": other, "shared/dir": other} {
			info, err := os.Lstat(w.Path(path))
			if err != nil {
				t.Fatal(err)
			}
			if st := info.Sys().(*syscall.Stat_t); int(st.Uid) != uid || int(st.Gid) != want {
				t.Errorf("%s belongs to %d:%d, want %d:%d", path, st.Uid, st.Gid, uid, want)
			}
		}
		// Only root can give an ordinary user's project away.
		if w.Who == harness.User && os.Chown(w.Project, -1, team) == nil {
			d.says(w.Draftbox("run", "--", "true"), 0, "belongs to another user or group")
		}
	})
}
