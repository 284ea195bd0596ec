//go:build linux && wine

package wine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	installed      = `C:\My Tools\Draftbox`
	uninstallEntry = `HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Draftbox`
)

// makeInstaller packs the tests' programs, with the CLI in the app's place.
func makeInstaller(t *testing.T) string {
	stage := top + "/stage"
	check(t, os.MkdirAll(stage+"/bin", 0o755))
	for name, source := range map[string]string{"draftbox": "draftbox", "draftboxd": "draftboxd", "draftbox-app": "draftbox"} {
		check(t, os.Link(onLinux(programs)+"/"+source+".exe", stage+"/bin/"+name+".exe"))
	}
	pack := exec.Command("build/package/windows/installer.sh", stage, "1.2.3", stage)
	pack.Env = []string{"PATH=" + os.Getenv("PATH"), "WINRES=true"}
	check(t, inTurn(pack))
	return stage + "_setup-unsigned.exe"
}

// registry returns a value's type and data, or "".
func registry(t *testing.T, key, name string) string {
	r, err := capture(wine("wine", "reg", "query", key, "/v", name))
	check(t, err)
	_, value, _ := strings.Cut(r.stdout, "    REG_")
	return strings.TrimSpace(value)
}

func TestInstallerLeavesRunningProgramsAndTheUsersOwn(t *testing.T) {
	installer, w := makeInstaller(t), newWorld(t)
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := wine("wine", append([]string{program}, args...)...)
		cmd.Env = append(cmd.Env, w.env...)
		r, err := capture(cmd)
		if check(t, err); r.code != 0 {
			t.Fatalf("%s ended with %d: %s%s", cmd, r.code, r.stdout, r.stderr)
		}
		return r.stdout
	}
	// NSIS takes the rest of the line for the folder, with no quotes.
	install := func() { run(installer, strings.Fields("/S /D="+installed)...) }
	uninstall := func() {
		t.Helper()
		// It goes on in a copy of itself.
		run(installed+`\uninstall-draftbox.exe`, "/S")
		for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
			if _, err := os.Stat(onLinux(installed)); os.IsNotExist(err) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("%s is still there", installed)
			}
		}
	}
	shortcuts := func() int {
		found, _ := filepath.Glob(drive + "/users/*/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Draftbox.lnk")
		return len(found)
	}
	const cli, bin = installed + `\bin\draftbox.exe`, installed + `\bin`

	install()
	w.equal("the version", registry(t, uninstallEntry, "DisplayVersion"), "SZ    1.2.3")
	manager := run(cli, "endpoint", "--json")
	install()
	w.equal("the manager after an upgrade", run(cli, "endpoint", "--json"), manager)
	w.equal("PATH", registry(t, `HKCU\Environment`, "Path"), "EXPAND_SZ    "+bin)
	before := shortcuts()
	uninstall()
	w.equal("what is left in the registry", registry(t, uninstallEntry, "DisplayVersion")+registry(t, `HKCU\Environment`, "Path"), "")
	if _, err := os.Stat(onLinux(w.home) + "/draftbox.db"); err != nil || before != 1 || shortcuts() != 0 {
		t.Errorf("there were %d shortcuts and are %d, and of the state: %v", before, shortcuts(), err)
	}

	// It is longer than an NSIS string.
	long := strings.Repeat(`%USERPROFILE%\tools;`, 200) + bin + "2"
	for path, want := range map[string]string{long: long + ";" + bin, `C:\a;`: `C:\a;` + bin + ";"} {
		run("reg", "add", `HKCU\Environment`, "/f", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", path)
		install()
		w.equal("PATH", registry(t, `HKCU\Environment`, "Path"), "EXPAND_SZ    "+want)
		uninstall()
		w.equal("PATH afterwards", registry(t, `HKCU\Environment`, "Path"), "EXPAND_SZ    "+path)
	}
}
