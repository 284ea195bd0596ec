package lima

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

var (
	finder = host{
		goos: "darwin", goarch: "arm64", home: "/Users/ann", programs: "/Applications/Draftbox.app/Contents/MacOS",
		env: []string{"PATH=/usr/bin:/bin:.:node_modules/.bin:"},
	}
	explorer = host{
		goos: "windows", goarch: "amd64", home: `C:\Users\Ann Lee`, programs: `C:\Program Files\Draftbox`,
		env: []string{`Path=C:\Windows;"D:\my tools";bin`, `ProgramFiles=C:\Program Files`, `SystemRoot=C:\Windows`, "lima_home=x"},
	}
)

func TestEachSystemsChoices(t *testing.T) {
	for _, c := range []struct {
		host   host
		vmType string
		// places must come in this order.
		places []string
	}{
		{finder, "vz", []string{finder.programs, finder.programs + "/../Resources/lima/bin", "/usr/bin", "/opt/homebrew/bin", "/usr/local/bin", "/Users/ann/.local/bin"}},
		{explorer, "wsl2", []string{`C:\Program Files\Draftbox\lima\bin`, `D:\my tools`, `C:\Program Files\Lima\bin`, `C:\Windows\System32\OpenSSH`}},
		{host{goos: "linux", goarch: "arm64"}, "qemu", []string{"/usr/local/bin", "/usr/bin"}},
	} {
		check(t, c.host.supported())
		places := c.host.places()
		if slices.ContainsFunc(places, func(dir string) bool { return !c.host.isAbs(dir) }) {
			t.Errorf("%s: a place is relative: %q", c.host.goos, places)
		}
		got := slices.DeleteFunc(places, func(dir string) bool { return !slices.Contains(c.places, dir) })
		if !slices.Equal(got, c.places) || c.host.vmType() != c.vmType {
			t.Errorf("%s: %s in %q", c.host.goos, c.host.vmType(), got)
		}
	}
	wantError(t, host{goos: "windows", goarch: "arm64"}.supported(), api.CodeUnsupported, "arm64")

	if got := explorer.environ(`C:\l`, []string{`C:\a`, `C:\b`}); !slices.Equal(got[2:], []string{`LIMA_HOME=C:\l`, `PATH=C:\a;C:\b`}) {
		t.Errorf("Windows's variables: %q", got)
	}
	mac := host{goos: "darwin", env: []string{"SSH=evil", "SSH_AUTH_SOCK=/s", "LIMA_HOME=/mine", "HTTPS_PROXY=p"}}
	if got := mac.environ("/l", []string{"/a"}); !slices.Equal(got, []string{"HTTPS_PROXY=p", "LIMA_HOME=/l", "PATH=/a"}) {
		t.Errorf("a Mac's variables: %q", got)
	}
}

func TestToolsAreFoundOrTheFixIsNamed(t *testing.T) {
	// Windows has no fixed places, so what this computer has installed plays no part.
	dir := t.TempDir()
	h := host{goos: "windows", goarch: "amd64"}
	_, err := h.findTools()
	wantError(t, err, CodeToolMissing, "wsl --install")
	for _, named := range []string{"sh", dir, dir + "/absent"} {
		h.env = []string{LimactlVar + "=" + named}
		_, err = h.findTools()
		wantError(t, err, CodeToolMissing, LimactlVar)
	}

	bundle := filepath.Join(dir, "lima", "bin")
	check(t, os.MkdirAll(bundle, 0o755))
	check(t, os.WriteFile(bundle+"/limactl", nil, 0o755))
	h.env = []string{LimactlVar + "=" + bundle + "/limactl"}
	_, err = h.findTools()
	wantError(t, err, CodeToolMissing, "OpenSSH Client")

	check(t, os.WriteFile(bundle+"/ssh", nil, 0o755))
	h = host{goos: "darwin", goarch: "arm64", programs: dir}
	if found, err := h.findTools(); err != nil || found.limactl != bundle+"/limactl" || found.ssh != bundle+"/ssh" {
		t.Errorf("found %+v: %v", found, err)
	}
	h.root = true
	_, err = h.findTools()
	wantError(t, err, api.CodeUnsupported, "root")

	for said, fits := range map[string]bool{"2.3.0": true, "2.10.0-4-gabc": true, "3.0.0": true, "<unknown>": true, "2.2.9": false, "0.23.2": false} {
		if err := h.checkVersion("limactl", "limactl version "+said); (err == nil) != fits {
			t.Errorf("%s: %v", said, err)
		}
	}
}

func TestLayoutFitsSocketsAndKeepsHomesApart(t *testing.T) {
	never := func(string) bool { return false }
	// 68 bytes, the instance and the longest socket make 103.
	fits := "/" + strings.Repeat("a", 67)
	if l := chooseLayout(finder, fits, never); l.home != fits || l.instance != "draftbox" {
		t.Errorf("a path that fits: %+v", l)
	}
	one, other := chooseLayout(finder, fits+"1", never), chooseLayout(finder, fits+"2", never)
	if !strings.HasPrefix(one.home, "/Users/ann/.draftbox-vm/") || one.home == other.home {
		t.Errorf("paths that do not fit: %+v, %+v", one, other)
	}
	wantError(t, chooseLayout(finder, fits+"1", func(string) bool { return true }).check(), api.CodeUnsupported, "too long")
	for _, home := range []string{"", fits} {
		wantError(t, chooseLayout(host{goos: "darwin", home: home}, fits+"1", never).check(), api.CodeUnsupported, "too long")
	}

	a, again, b := chooseLayout(explorer, `C:\a`, never), chooseLayout(explorer, `c:\A`, never), chooseLayout(explorer, `C:\b`, never)
	if a.instance != again.instance || a.instance == b.instance {
		t.Errorf("WSL's names: %s, %s, %s", a.instance, again.instance, b.instance)
	}
}

func TestSizes(t *testing.T) {
	for _, c := range [][4]int64{{1, gib, 1, gib}, {2, 8*gib - 1, 2, 3840 * mib}, {10, 16 * gib, 5, 8 * gib}, {64, 512 * gib, 8, 8 * gib}} {
		if got := (host{cpus: int(c[0]), memory: c[1]}).defaultSize(); int64(got.CPUs) != c[2] || got.MemoryBytes != c[3] {
			t.Errorf("%v: %+v", c, got)
		}
	}
	h := host{cpus: 4, memory: 8 * gib}
	check(t, h.checkSize(api.MachineSize{CPUs: 4, MemoryBytes: 8 * gib, DiskBytes: maxDisk}, minDisk))
	for _, size := range []api.MachineSize{{CPUs: 5}, {CPUs: -1}, {MemoryBytes: mib}, {MemoryBytes: 9 * gib}, {DiskBytes: -1}, {DiskBytes: 1 << 62}} {
		wantError(t, h.checkSize(size, minDisk), api.CodeInvalidRequest, "Give from")
	}
	wantError(t, explorer.checkSize(api.MachineSize{CPUs: 1}, 0), api.CodeUnsupported, ".wslconfig")
}
