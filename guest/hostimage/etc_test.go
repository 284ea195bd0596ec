//go:build linux

package hostimage

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func (m machine) etc(cache string) string {
	m.t.Helper()
	dir, err := etc(m.root, m.root+"/etc", cache)
	m.check(err)
	return dir
}

func TestEtcCopiesOnlyWhatIsPublic(t *testing.T) {
	m := newMachine(t, "/usr/share/zoneinfo/UTC", "/nix/store/e/services", "/var/lib/ca/a.pem = a", "/opt/bundle = bundle", "/closed/c = s3cret")
	m.add(under("/etc", "shadow = s3cret", "passwd = s3cret", "npmrc = s3cret", "profile = s3cret", "ld.so.cache = cache",
		"ssl/private/k = s3cret", "ssl/other = s3cret", "ssl/certs/both.pem = -----BEGIN EC PRIVATE KEY-----\ns3cret",
		"ssl/certs/ca.pem = ca", "ssl/certs/1.0 -> ca.pem", "ssl/certs/k -> ../private/k", "ssl/certs/more -> /var/lib/ca",
		"ssl/certs/c -> /closed/c", "ssl/certs/gone -> nowhere", "ssl/cert.pem -> /opt/bundle",
		"fonts/all -> /", "fonts/up -> ..", "fonts/loop -> loop", "vim/mine = s3cret", "perl/a = s3cret",
		"java-17/net.properties = a=1\nhttp.proxyPassword=s3cret\n", "java-17/jmxremote.password = s3cret",
		"localtime -> ../usr/share/zoneinfo/UTC", "static -> /nix/store/e", "services -> /etc/static/services",
		"alternatives/java -> /opt/jdk/bin/java", "maven/settings.xml = "+privateSettings)...)
	m.check(os.Chmod(m.root+"/etc/vim/mine", 0o640))
	m.check(os.Chmod(m.root+"/etc/perl", 0o750))
	m.check(os.Chmod(m.root+"/closed", 0o700))
	m.check(unix.Mkfifo(m.root+"/etc/protocols", 0o644))
	cache := t.TempDir()
	defer unix.Umask(unix.Umask(0o077))
	dir := m.etc(cache)

	var got []string
	m.check(filepath.WalkDir(dir, func(p string, entry fs.DirEntry, err error) error {
		m.check(err)
		rel := strings.TrimPrefix(p, dir+"/")
		if target, err := os.Readlink(p); err == nil {
			got = append(got, rel+" -> "+target)
			return nil
		}
		info, err := entry.Info()
		m.check(err)
		if mode := info.Mode().Perm(); mode != 0o755 && (entry.IsDir() || mode != 0o644) {
			t.Errorf("%s has mode %o", rel, mode)
		}
		if !entry.IsDir() {
			content, err := os.ReadFile(p)
			m.check(err)
			if strings.Contains(string(content), secret) {
				t.Errorf("%s holds a secret", rel)
			}
			if _, generated := etcGenerated[rel]; !generated && rel != "maven/settings.xml" {
				rel += " = " + string(content)
			}
			got = append(got, rel)
		}
		return nil
	}))
	want := []string{
		"ld.so.cache = cache", "ssl/certs/ca.pem = ca", "ssl/certs/1.0 -> ca.pem", "ssl/certs/more/a.pem = a", "ssl/cert.pem = bundle",
		"java-17/net.properties = a=1\n", "localtime -> ../usr/share/zoneinfo/UTC", "services -> /nix/store/e/services",
		"alternatives/java -> /opt/jdk/bin/java", "maven/settings.xml", "mtab -> ../proc/self/mounts",
		"profile", "bash.bashrc", "bashrc", "nsswitch.conf", "resolv.conf",
	}
	for _, name := range PerSandbox {
		want = append(want, name+" -> /run/draftbox/etc/"+name)
	}
	wantSet(t, "etc", got, want...)
}

func TestEtcIsSharedRebuiltAndPruned(t *testing.T) {
	m := newMachine(t, "/etc/ld.so.cache = old")
	cache := filepath.Join(t.TempDir(), "cache")
	m.check(PruneEtc(cache, ""))
	dirs := make([]string, 8)
	var wg sync.WaitGroup
	for i := range dirs {
		wg.Go(func() {
			var err error
			if dirs[i], err = Etc(m.root+"/etc", cache); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	entries := func() []string {
		paths, err := filepath.Glob(cache + "/*")
		m.check(err)
		return paths
	}
	for _, dir := range dirs {
		wantSet(t, "copies", entries(), dir)
	}

	m.add("/etc/ld.so.cache = newer")
	fresh := m.etc(cache)
	content, err := os.ReadFile(fresh + "/ld.so.cache")
	m.check(err)
	wantText(t, string(content), "newer")
	wantSet(t, "copies", entries(), dirs[0], fresh)

	m.check(os.Mkdir(cache+"/other", 0o700))
	m.check(os.Mkdir(dirs[0]+".old", 0o700))
	m.check(PruneEtc(cache, fresh))
	wantSet(t, "after pruning", entries(), fresh, cache+"/other")
}

func TestEtcErrorsLeaveNothing(t *testing.T) {
	m := newMachine(t, "/etc/fonts/"+strings.Repeat("a/", maxEtcDepth+1))
	cache := t.TempDir()
	for source, want := range map[string]string{"/etc": "past the limit", "/gone": "must be a folder", "/usr/bin/sh": "must be a folder"} {
		if _, err := Etc(m.root+source, cache); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", source, err, want)
		}
	}
	if left, _ := os.ReadDir(cache); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestProfileKeepsPath(t *testing.T) {
	dir := newMachine(t).etc(t.TempDir())
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", `unset PS1; . "$0/profile"; echo "$PATH"`, dir)
	cmd.Env = []string{"PATH=/mine"}
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "/mine\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestIdentity(t *testing.T) {
	files := Identity("dev", 1000, 100, "/home/dev", "box")
	wantText(t, string(files[0].Content), "dev:x:1000:100::/home/dev:/", "\nroot:x:0:0:")
	wantText(t, string(files[1].Content), "dev:x:100:\n")
	wantText(t, string(files[2].Content), "127.0.0.1\tlocalhost\n", "\tbox\n")
	if passwd := string(Identity("root", 0, 0, "/root", "box")[0].Content); strings.Count(passwd, "root:x") != 1 {
		t.Errorf("root is listed twice:\n%s", passwd)
	}

	text := rapid.StringOf(rapid.RuneFrom([]rune("a:\n\r\t #,+-\x00é")))
	rapid.Check(t, func(t *rapid.T) {
		got := Identity(text.Draw(t, "user"), 1000, 100, text.Draw(t, "home"), text.Draw(t, "hostname"))
		for i, name := range []string{"passwd", "group", "hosts", "hostname"} {
			marks := []string{"\n", "\r", ":", "\t", "\x00"}
			if name != "passwd" {
				marks = append(marks, " ", "#", ",")
			}
			for _, mark := range marks {
				if got[i].Path != name || strings.Count(string(got[i].Content), mark) != strings.Count(string(files[i].Content), mark) {
					t.Fatalf("%s changed shape: %q", name, got[i].Content)
				}
			}
		}
	})
}

func BenchmarkEtcWarm(b *testing.B) {
	m, cache := newMachine(b), b.TempDir()
	m.etc(cache)
	for b.Loop() {
		m.etc(cache)
	}
}
