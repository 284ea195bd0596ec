//go:build linux && wine

// Package wine_test runs the Windows builds under Wine, for `make test-wine`.
package wine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// top holds the scratch prefix, and drive is its C:.
var top, drive string

const programs = `C:\Program Files\Draftbox`

func TestMain(m *testing.M) {
	var err error
	if top, err = os.MkdirTemp("", "draftbox-wine-"); err == nil {
		drive = top + "/prefix/drive_c"
		err = cmp.Or(os.Chmod(top, 0o755), os.Chdir("../.."))
	}
	for _, step := range []func() error{writeOverlay, buildPrograms, boot, addRandomness} {
		if err == nil {
			err = step()
		}
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_, _ = wine("wineserver", "-k").Run(), wine("wineserver", "-w").Run()
	_ = exec.Command("chmod", "-R", "u+rwX", top).Run()
	_ = os.RemoveAll(top)
	os.Exit(code)
}

// wine has a clean environment, and neither Mono nor Gecko, which it would download.
func wine(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + top, "WINEPREFIX=" + top + "/prefix",
		"WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=",
	}
	return cmd
}

// onLinux is the real path of one on drive C.
func onLinux(path string) string { return drive + strings.ReplaceAll(path[len("C:"):], `\`, "/") }

type result struct {
	code           int
	stdout, stderr string
}

// capture writes to files, since what Wine leaves running would hold a pipe open.
func capture(cmd *exec.Cmd) (result, error) {
	var files [2]*os.File
	for i := range files {
		file, err := os.CreateTemp(top, "output-")
		if err != nil {
			return result{}, err
		}
		defer file.Close()
		files[i] = file
	}
	cmd.Stdout, cmd.Stderr = files[0], files[1]
	if err := cmd.Start(); err != nil {
		return result{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	_ = cmd.Wait()
	stdout, outErr := os.ReadFile(files[0].Name())
	stderr, errErr := os.ReadFile(files[1].Name())
	return result{cmd.ProcessState.ExitCode(), string(stdout), string(stderr)}, errors.Join(outErr, errErr)
}

func inTurn(cmds ...*exec.Cmd) error {
	for _, cmd := range cmds {
		if r, err := capture(cmd); err != nil || r.code != 0 {
			return errors.Join(err, fmt.Errorf("%s ended with %d: %s%s", cmd, r.code, r.stdout, r.stderr))
		}
	}
	return nil
}

func boot() error {
	if err := os.MkdirAll(top+"/prefix", 0o755); err != nil {
		return err
	}
	return inTurn(wine("wineserver", "-p"), wine("wine", "wineboot", "-i"), wine("wine", "winecfg", "-v", "win10"))
}

// addRandomness gives Wine 8 the one function that Go needs and it lacks, as a DLL that forwards to an older one.
func addRandomness() error {
	dll := drive + "/windows/system32/bcryptprimitives.dll"
	if _, err := os.Stat(dll); err == nil {
		return nil
	}
	const exports = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
	return cmp.Or(os.WriteFile(top+"/prng.def", []byte(exports), 0o600), inTurn(
		exec.Command("as", "-o", top+"/empty.o", os.DevNull), exec.Command("objcopy", "-O", "pe-x86-64", top+"/empty.o"),
		exec.Command("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", dll, top+"/empty.o", top+"/prng.def")))
}

// Wine 8 lacks the newer way to delete, and says so in words that Go does not
// know. This makes Go take the older way, as it does on FAT.
const olderDelete = `package %s
import _ "unsafe"
//go:linkname olderDelete internal/syscall/windows.TestDeleteatFallback
var olderDelete bool
func init() { olderDelete = true }
`

// writeOverlay adds that to each program and each package under test, for these builds alone.
func writeOverlay() error {
	files := map[string]string{"backend/cmd/draftbox/wine.go": "main", "backend/cmd/draftboxd/wine.go": "main"}
	for _, dir := range unitPackages {
		files[dir+"/wine_test.go"] = filepath.Base(dir)
	}
	for file, name := range files {
		files[file] = top + "/" + name + ".go"
		if err := os.WriteFile(files[file], fmt.Appendf(nil, olderDelete, name), 0o600); err != nil {
			return err
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": files})
	return os.WriteFile(top+"/overlay.json", overlay, 0o600)
}

func goFor(system, verb string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", append([]string{verb, "-overlay", top + "/overlay.json", "-ldflags=-checklinkname=0 -s -w"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH=amd64")
	return cmd
}

func buildPrograms() error {
	bin := onLinux(programs) + "/"
	return cmp.Or(inTurn(
		goFor("windows", "build", "-o", bin, "./backend/cmd/draftbox", "./backend/cmd/draftboxd", "./e2e/wine/lima"),
		goFor("linux", "build", "-o", bin+"draftbox-guest-linux-amd64", "./guest/cmd/draftbox-guest"),
	), os.Link(bin+"lima.exe", bin+"ssh.exe"), os.Rename(bin+"lima.exe", bin+"limactl.exe"))
}

// unitPackages have tests that need neither git nor a shell.
var unitPackages = []string{
	"backend/paths", "backend/paths/hostpath", "backend/paths/program", "backend/store", "backend/cli",
	"backend/project", "backend/draft", "backend/draft/frozen",
}

func TestUnitsPassOnWindows(t *testing.T) {
	for _, dir := range unitPackages {
		t.Run(dir, func(t *testing.T) {
			check(t, inTurn(goFor("windows", "test", "-c", "-vet=off", "-o", drive+"/tests/", "./"+dir)))
			cmd := wine("wine", drive+"/tests/"+filepath.Base(dir)+".test.exe", "-test.v", "-test.timeout=3m")
			cmd.Dir = dir
			giveConsole(t, cmd)
			r, err := capture(cmd)
			passed := strings.Count(r.stdout, "\n--- PASS")
			if t.Logf("%d passed", passed); err != nil || r.code != 0 || passed == 0 {
				t.Errorf("%v\n%s%s", err, r.stdout, r.stderr)
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
