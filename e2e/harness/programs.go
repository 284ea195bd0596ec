//go:build linux

package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// BinVar names the variable that points at a folder of programs that are already built.
const BinVar = "DRAFTBOX_TEST_BIN"

const (
	module     = "github.com/draftbox-dev/draftbox"
	cliPackage = module + "/backend/cmd/draftbox"
	// The manager is the one program that may be built with the race detector:
	// the guest must be static, and the CLI must start fast.
	managerPackage = module + "/backend/cmd/draftboxd"
	guestPackage   = module + "/guest/cmd/draftbox-guest"
)

// Programs returns a folder that holds the three programs and that every user
// can read: the one that [BinVar] names, or else dir, which it makes and fills.
func Programs(dir string) (string, error) { return programsIn(dir, raceEnabled) }

func programsIn(dir string, race bool) (string, error) {
	given := os.Getenv(BinVar)
	if given != "" {
		var err error
		if given, err = resolve(given); err != nil {
			return "", fmt.Errorf("%s: %w", BinVar, err)
		}
		// In place if possible, since an AppArmor profile goes by the guest's path.
		if os.Geteuid() != 0 || public(given) {
			return given, nil
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	var err error
	switch {
	case given != "":
		_, err = output(exec.Command("cp", "-R", given+"/.", dir))
	case race:
		err = errors.Join(build(dir, "0", cliPackage, guestPackage), build(dir, "1", "-race", managerPackage))
	default:
		err = build(dir, "0", cliPackage, managerPackage, guestPackage)
	}
	if err == nil {
		_, err = output(exec.Command("chmod", "-R", "a+rX", dir))
	}
	return dir, err
}

func programs() (string, error) { return Programs(filepath.Join(suite.dir, "bin")) }

// raceVar, when set, gives every scenario's manager the race detector.
const raceVar = "DRAFTBOX_TEST_RACE"

// concurrent matches the tests in which the manager does most at once.
var concurrent = regexp.MustCompile(`^Test(API|Approval|Audit|Crash|Egress|Gate|Lifecycle|Ports|Runs|Stream)`)

// racing reports whether a scenario's manager has the race detector, which makes it several times slower.
func racing(test string, who Who) bool {
	return os.Getenv(raceVar) != "" || who == User && concurrent.MatchString(test)
}

// plainPrograms have no race detector.
var plainPrograms = sync.OnceValues(func() (string, error) {
	if !raceEnabled || os.Getenv(BinVar) != "" {
		return suite.programs()
	}
	return programsIn(filepath.Join(suite.dir, "plain-bin"), false)
})

func build(dir, cgo string, args ...string) error {
	return goBuild(cgo, append([]string{"-tags", "faults", "-ldflags=-w", "-o", dir + "/"}, args...)...)
}

func goBuild(cgo string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	_, err := output(cmd)
	return err
}

// output runs one of the harness's own tools, as the caller.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(stdout)), nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// public reports whether every user can reach the folder.
func public(dir string) bool {
	dir, err := resolve(dir)
	for ; err == nil; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
		if dir == "/" {
			return true
		}
	}
	return false
}
