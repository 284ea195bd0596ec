package hostpath

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRel(t *testing.T) {
	for _, c := range []struct {
		system          System
		dir, path, want string
	}{
		{Linux, "/a", "/a/b/c", "b/c"}, {Linux, "/a", "/a", "."}, {Linux, "/", "/a", "a"}, {Linux, "/a", `/a/b\c`, `b\c`},
		{Linux, "/a", "/A/b", ""}, {Linux, "/a", "/ab", ""}, {Linux, "/a/b", "/a", ""}, {Linux, "", "/a", ""}, {Linux, "/", "", ""}, {Linux, "/a", "a", ""},
		{Mac, "/Users/Zoë", "/users/ZOË/Src", "Src"}, {Mac, "/private/tmp", "/tmp", ""},
		{Windows, `C:\My Shop`, `c:/my shop\Src\a`, "Src/a"}, {Windows, `C:\`, `C:\a`, "a"}, {Windows, `C:\`, `C:\`, "."},
		{Windows, `C:\a`, `D:\a`, ""}, {Windows, `C:\a`, `C:\ab`, ""}, {Windows, `C:\a`, `\\?\C:\a\b`, "b"}, {Windows, `C:\a`, `\a`, ""},
		{Windows, `\\nas\work\a`, `\\?\UNC\NAS\work\a\b`, "b"}, {Windows, `\\nas\work`, `\\nas\workshop`, ""},
	} {
		if got, ok := c.system.Rel(c.dir, c.path); got != c.want || ok != (c.want != "") {
			t.Errorf("%s: from %q to %q is %q, %t", c.system, c.dir, c.path, got, ok)
		}
	}
}

func TestLongPaths(t *testing.T) {
	for plain, long := range map[string]string{`C:\a b`: `\\?\C:\a b`, `\\nas\work\a`: `\\?\UNC\nas\work\a`} {
		if Windows.Long(plain) != long || Windows.Long(long) != long || Windows.Plain(long) != plain || Mac.Plain(long) != long {
			t.Errorf("%q becomes %q, and %q %q", plain, Windows.Long(plain), long, Windows.Plain(long))
		}
	}
}

func TestCutMount(t *testing.T) {
	for _, c := range []struct {
		system            System
		mount, host, rest string
	}{
		{Windows, `C:\my data:/mnt/d:ro`, `C:\my data`, "/mnt/d:ro"}, {Windows, `c:/data:/mnt/d`, `c:/data`, "/mnt/d"},
		{Windows, `\\nas\work:/mnt/d:rw`, `\\nas\work`, "/mnt/d:rw"}, {Windows, `\\?\C:\data:/d`, `C:\data`, "/d"},
		{Windows, `.\data:/d`, `.\data`, "/d"}, {Windows, `c:/src:ro`, `c`, "/src:ro"}, {Windows, `C:\data`, `C:\data`, ""},
		{Mac, `c:/data:/d`, `c`, "/data:/d"},
	} {
		if host, rest, ok := c.system.CutMount(c.mount); host != c.host || rest != c.rest || ok != (c.rest != "") {
			t.Errorf("%s: %q is %q and %q", c.system, c.mount, host, rest)
		}
	}
}

func TestJudgements(t *testing.T) {
	objects := func(s System) func(string) bool { return func(name string) bool { return s.Objection(name) != "" } }
	for what, c := range map[string]struct {
		judge   func(string) bool
		yes, no string
	}{
		"a system folder of Linux":   {Linux.IsSystemFolder, "/etc|/etc/nginx|/usr|/var", "/usr/src/app|/var/www|/System|/ETC"},
		"a system folder of a Mac":   {Mac.IsSystemFolder, "/private/etc/ssh|/private/var|/System/Volumes/Data|/library", "/private/tmp/a|/private/var/folders/a|/Volumes/Work"},
		"a system folder of Windows": {Windows.IsSystemFolder, `C:\Windows|d:\WINDOWS\System32|C:\Program Files|C:\Users`, `C:\Users\me\shop|C:\etc|C:\WindowsApp|\\nas\Windows\a`},
		"a share":                    {Windows.IsShare, `\\nas\a|//nas/a|\/nas\a|\??\UNC\nas\a|\\.\pipe\a`, `C:\a|/workspace|a`},
		"a share on a Mac":           {Mac.IsShare, "", "//nas/a"},
		"a path with a volume":       {Windows.HasVolume, `C:\a|c:a|\\nas\a`, `/workspace|src\a|1:a`},
		"a link for Windows":         {Windows.CanLink, "a|../a/b", `/etc|//nas/a|C:/a|..\a|a:b`},
		"refused by Windows": {
			objects(Windows), "a:b|a\\b|a?|a\tb|a.|a |NUL|con.txt|aux .tar.gz|COM1|lpt².x|CONIN$|GIT~1|PROGRA~12.TXT|\xff",
			"a b|.env|console|com10|com|é|a~|a~b|~1|longname~1|a~1.html|a~1.b.c",
		},
		"refused by a Mac": {objects(Mac), "\xff", "a:b|nul|a."},
		"refused by Linux": {objects(Linux), "", "\xff|a\\b"},
	} {
		for want, list := range map[bool]string{true: c.yes, false: c.no} {
			for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '|' }) {
				if c.judge(text) != want {
					t.Errorf("%q is %s: %t", text, what, !want)
				}
			}
		}
	}
}

func TestLinkTarget(t *testing.T) {
	for target, want := range map[string]string{`..\lib`: "../lib", `c:\Shop\lib\x`: "../../lib/x", `C:\shop`: "../..", `D:\apart`: "D:/apart"} {
		if got := Windows.LinkTarget(`C:\shop`, "a/b/link", target); got != want {
			t.Errorf("%q becomes %q", target, got)
		}
	}
	if got := Mac.LinkTarget("/shop", "link", `/shop/a\b`); got != `/shop/a\b` {
		t.Errorf("on a Mac it becomes %q", got)
	}
}

func TestPerm(t *testing.T) {
	for _, c := range []struct {
		system     System
		name       string
		mode, want fs.FileMode
	}{
		{Windows, "a.txt", 0o666, 0o644}, {Windows, "a.txt", 0o444, 0o444}, {Windows, "run.sh", 0o666, 0o755},
		{Windows, "src", fs.ModeDir | 0o555, 0o755}, {Mac, "run.sh", 0o600, 0o600},
	} {
		if got := c.system.Perm(c.name, c.mode); got != c.want {
			t.Errorf("%s: %s with %o has %o", c.system, c.name, c.mode, got)
		}
	}
}

func TestOnlyWindowsIgnoresTheCaseOfVariables(t *testing.T) {
	if !Windows.SameVariable("Path", "PATH") || Mac.SameVariable("Path", "PATH") || !Linux.SameVariable("A", "A") {
		t.Error("Path and PATH are misjudged")
	}
}

func TestRealKeepsALongPath(t *testing.T) {
	top, err := Real(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(top, strings.Repeat("a b", 50), strings.Repeat("é", 120))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := Real(dir + "/."); got != dir || err != nil {
		t.Errorf("it is %q: %v", got, err)
	}
	if _, err := Real(filepath.Join(dir, "absent")); !os.IsNotExist(err) {
		t.Errorf("for what is absent: %v", err)
	}
}
