package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// wallsSecret is the content of each file that a sandbox must not read.
const wallsSecret = "canary-4f1c"

// wallsEach is [harness.Each] with the users side by side.
func wallsEach(t *testing.T, scenario func(t *testing.T, w *harness.World)) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		scenario(t, w)
	})
}

// A wallsShell runs a script somewhere: on the host, or in one sandbox.
type wallsShell func(script string) harness.Result

func wallsHost(w *harness.World) wallsShell {
	return func(script string) harness.Result { return w.Shell(script).Run() }
}

func wallsCreate(w *harness.World, options ...string) string {
	return strings.TrimSpace(w.MustDraftbox(append([]string{"create"}, options...)...))
}

func wallsIn(w *harness.World, name string) wallsShell {
	return func(script string) harness.Result { return shIn(w, name, script).Run() }
}

func wallsSandbox(w *harness.World, options ...string) wallsShell {
	return wallsIn(w, wallsCreate(w, options...))
}

func (sh wallsShell) allows(t *testing.T, script string) string {
	t.Helper()
	result := sh(script)
	if result.Code != 0 {
		t.Errorf("%s\nshould succeed: %s", script, result)
	}
	return result.Stdout
}

// refuses wants the script's own failure, and not one of Draftbox or of a missing program.
func (sh wallsShell) refuses(t *testing.T, script string) {
	t.Helper()
	result := sh(script)
	if result.Code < 1 || result.Code > 2 {
		t.Errorf("%s\nshould be refused: %s", script, result)
	}
}

// wallsHolds shows that a script fails behind a wall, and that it works without one.
func wallsHolds(t *testing.T, walled, twin wallsShell, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		walled.refuses(t, script)
		twin.allows(t, script)
	}
}

func wallsRead(path string) string { return "grep -rqs " + wallsSecret + " " + path }

// wallsPython is a script that runs Python, where call(name, ...) is a checked call of the C library.
func wallsPython(code string) string {
	return `exec python3 -S - <<'END'
import ctypes, os, resource, signal, socket, sys
libc = ctypes.CDLL(None, use_errno=True)
def call(name, *args):
    if getattr(libc, name)(*args) < 0:
        sys.exit(name + ": " + os.strerror(ctypes.get_errno()))
` + code + "\nEND"
}

func wallsMentions(t *testing.T, result harness.Result, code int, words ...string) {
	t.Helper()
	for _, word := range words {
		if result.Code != code || !strings.Contains(result.Stderr, word) {
			t.Errorf("want exit code %d and %q: %s", code, word, result)
			return
		}
	}
}

func TestWallsHideFiles(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"README": "hello\n", "sub/file": "hello\n"})
		w.WriteAll(map[string]string{".env": wallsSecret, "keys/a.pem": wallsSecret})
		w.Shell("git remote add origin https://user:" + wallsSecret + "@example.com/r.git && " +
			"git config http.extraHeader 'Authorization: Bearer " + wallsSecret + "'").Must()
		key := w.Write(filepath.Join(w.Home, ".ssh/id"), wallsSecret)
		own := w.Write(filepath.Join(w.State, "canary"), wallsSecret)
		w.Symlink(key, "to-key")
		w.Symlink(".env", "to-env")
		profile := w.Write(filepath.Join(w.Dir, "hide.yaml"), "extends: standard\nhide: ['*.pem']\n")
		host, inside := wallsHost(w), wallsSandbox(w, "--base", "live", "--profile", profile, "--mount", w.Project+":/mnt/project:ro")
		frozen := wallsSandbox(w, "--profile", profile, "--mount", w.Project+":/mnt/project:ro")

		wallsHolds(t, inside, host, wallsRead(key), wallsRead("../.ssh/id"), wallsRead("to-key"), wallsRead(own),
			wallsRead(".env"), wallsRead("to-env"), wallsRead("keys"), wallsRead(".git/config"), "test -e .env", "test -e "+w.State)
		inside.allows(t, "grep -q hello /mnt/project/README && git remote get-url origin | grep example.com/r.git")
		inside.refuses(t, wallsRead("/mnt/project /workspace/ $HOME /tmp /etc"))
		wallsSandbox(w, "--mount", filepath.Dir(key)+":/mnt/keys:ro").allows(t, wallsRead("/mnt/keys/id"))

		// The sandbox has looked these names up before the host makes them.
		inside.refuses(t, "cat .env.local sub/b.pem /mnt/project/.env.local /mnt/project/sub/b.pem sub/new")
		w.WriteAll(map[string]string{".env.local": wallsSecret, "sub/b.pem": wallsSecret, "sub/new": "new\n"})
		w.Shell("git remote add later https://user:" + wallsSecret + "@example.com/later.git").Must()
		wallsHolds(t, inside, host, wallsRead(".env.local"), wallsRead("sub/b.pem"), wallsRead(".git/config"))
		inside.refuses(t, wallsRead("/mnt/project/.env.local /mnt/project/sub/b.pem /mnt/project"))
		inside.allows(t, "cat sub/new /mnt/project/sub/new && git remote get-url later")
		wallsHolds(t, frozen, host, wallsRead(key), wallsRead("to-key"), wallsRead("to-env"), wallsRead(".git/config"), "test -e "+w.State)
		frozen.refuses(t, wallsRead("/mnt/project /workspace/ $HOME /tmp /etc"))
		frozen.allows(t, "cat /mnt/project/sub/new && test ! -e sub/new")

		// An rw mount has no layer to hide anything with.
		wallsMentions(t, w.Draftbox("run", "--mount", w.Project+":/mnt/project:rw", "--", "true"), 125, "would show", "hint:")
		writable := wallsSandbox(w, "--profile", profile, "--mount", w.Mkdir("out")+":/mnt/out:rw")
		writable.allows(t, "ls /mnt/out")
		w.Write("out/c.pem", wallsSecret)
		wallsMentions(t, writable("cat /mnt/out/c.pem"), 125, "would show")
	})
}

func TestWallsHideDraftboxHome(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		outer := filepath.Join(w.Dir, "outer")
		w.State = w.Mkdir(filepath.Join(outer, "deep/state"))
		w.Chmod(w.State, 0o700)
		w.Setenv("DRAFTBOX_HOME", w.State)
		w.Write(filepath.Join(w.State, "canary"), wallsSecret)
		w.Write(filepath.Join(outer, "deep/beside"), wallsSecret)
		wallsHost(w).allows(t, wallsRead(w.State))

		for _, options := range [][]string{
			{"--project", outer},
			{"--mount", outer + ":/mnt/outer:ro", "--workdir", "/mnt/outer"},
			{"--mount", outer + ":/mnt/outer:rw", "--workdir", "/mnt/outer"},
		} {
			inside := wallsSandbox(w, options...)
			inside.allows(t, wallsRead("deep/beside"))
			inside.refuses(t, "ls -A deep/state | grep .")
			inside.refuses(t, wallsRead("deep/state/canary"))
			inside("echo x > deep/state/planted; mv deep/state deep/moved; mv deep moved")
			if w.Exists(filepath.Join(w.State, "planted")) || !w.Exists(filepath.Join(w.State, "canary")) {
				t.Fatalf("with %q the sandbox changed DRAFTBOX_HOME", options)
			}
		}
		wallsMentions(t, w.Draftbox("run", "--mount", w.State+":/mnt/state:ro", "--", "true"), 125, "Draftbox's own folder")
		wallsMentions(t, w.Draftbox("run", "--project", w.Paths().Guest(), "--", "true"), 125, "Draftbox's own folder")
	})
}

func TestWallsKeepWritesInTheDraft(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		w.Write("file", "base\n")
		tool := w.Write(filepath.Join(w.Home, ".cargo/bin/tool"), "#!/bin/sh\necho tool\n")
		w.Setenv("PATH", filepath.Dir(tool)+":"+w.Getenv("PATH"))
		data, out := filepath.Join(w.Dir, "data"), filepath.Join(w.Dir, "out")
		w.WriteAll(map[string]string{data + "/file": "data\n", data + "/single": "single\n", out + "/a/repo/file": "file\n"})
		w.Commit(out + "/a/repo")
		host := wallsHost(w)
		inside := wallsSandbox(w, "--mount", data+":"+data+":ro", "--mount", out+":"+out+":rw", "--mount", data+"/single:/mnt/single:ro")

		inside.allows(t, "tool && echo draft > file && echo own > $HOME/own && echo own > /tmp/own")
		if w.Read("file") != "base\n" || w.Exists(filepath.Join(w.Home, "own")) {
			t.Error("a write reached the host")
		}
		// The machine's real folders are only asked, never tried.
		inside.allows(t, wallsPython(`
for path in "/", "/usr", "/usr/bin", "/bin", "/etc", "/dev":
    assert os.statvfs(path).f_flag & os.ST_RDONLY, path
assert not os.statvfs(".").f_flag & os.ST_RDONLY
assert not os.access("/proc/sys/kernel/core_pattern", os.W_OK)
assert not os.access("/etc/shadow", os.R_OK)`))
		inside.refuses(t, "echo x >> /mnt/single")
		git := out + "/a/repo/.git"
		wallsHolds(t, inside, host, "echo >> "+tool, "touch "+tool+"2",
			"echo x >> "+data+"/file", "touch "+data+"/new", "chmod 600 "+data+"/file", "ln "+data+"/file "+out+"/link", "rm "+data+"/file",
			"echo >> "+git+"/config", "mkdir "+git+"/planted", "ln "+git+"/config "+out+"/config",
			fmt.Sprintf("mv %[1]s %[1]s2 && mv %[1]s2 %[1]s", git), fmt.Sprintf("mv %[1]s/a %[1]s/b && mv %[1]s/b %[1]s/a", out))
		wallsHolds(t, wallsSandbox(w, "--profile", gateAnyCommand(w, "strict")), inside, "echo x > file", "touch new", "mkdir folder", "rm file")

		inside.allows(t, "cd "+out+" && mkdir made && echo kept > made/file && ln -s file made/link && echo more >> a/repo/file")
		for _, name := range []string{"made", "made/file", "made/link", "a/repo/file"} {
			info, err := os.Lstat(filepath.Join(out, name))
			if err != nil {
				t.Fatal(err)
			}
			if st := info.Sys().(*syscall.Stat_t); int(st.Uid) != w.UID || int(st.Gid) != w.GID {
				t.Errorf("%s belongs to %d:%d, want %d:%d", name, st.Uid, st.Gid, w.UID, w.GID)
			}
		}

		empty := "cd " + out + " && rm -f id && "
		wallsHolds(t, inside, host, empty+"touch id && chmod u+s id", empty+"touch id && chmod g+s id",
			empty+wallsPython(`os.open("id", os.O_CREAT, 0o4755)`), empty+wallsPython(`os.mknod("id", 0o104755)`))
		inside.allows(t, empty+"touch id && chmod 755 id")

		if w.Who == harness.Root {
			wallsCheckRootIsNotLent(t, w)
		}
	})
}

// wallsCheckRootIsNotLent mounts a folder of someone else's that holds a file of root's.
func wallsCheckRootIsNotLent(t *testing.T, w *harness.World) {
	const owner = 54321
	dir := filepath.Join(w.Dir, "shared")
	canary := w.Write(filepath.Join(dir, "canary"), wallsSecret)
	w.Chmod(canary, 0o600)
	if err := os.Chown(dir, owner, owner); err != nil {
		t.Fatal(err)
	}
	inside := wallsSandbox(w, "--mount", dir+":"+dir+":rw")
	wallsHolds(t, inside, wallsHost(w), wallsRead(canary), "echo >> "+canary, "chmod 640 "+canary)
	inside.allows(t, "touch "+dir+"/made")
	if got := w.Host("stat", "-c", "%u:%g", dir+"/made").Must(); got != fmt.Sprintf("%d:%[1]d\n", owner) {
		t.Errorf("the new file belongs to %s, want the folder's owner", got)
	}
}
