package paths

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Command returns the path by which another program's config should name
// draftbox. A link on PATH is preferred, since it outlasts an upgrade.
func Command() (string, error) {
	program, err := Program("draftbox")
	if err != nil {
		return "", err
	}
	if link, err := exec.LookPath("draftbox"); err == nil && filepath.IsAbs(link) {
		a, errA := os.Stat(link)
		b, errB := os.Stat(program)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return link, nil
		}
	}
	return program, nil
}

// Vars returns the variables with which a program that inherits none finds this home.
func (h Home) Vars() map[string]string {
	found, _ := Find()
	if h.State == h.Config && (os.Getenv(HomeVar) != "" || h != found) {
		return map[string]string{HomeVar: h.State}
	}
	vars := map[string]string{}
	for _, name := range HomeVars()[1:] {
		if dir := os.Getenv(name); runtime.GOOS == "linux" && filepath.IsAbs(dir) {
			vars[name] = dir
		}
	}
	return vars
}

// HomeVars lists all that [Home.Vars] may hold.
func HomeVars() []string { return []string{HomeVar, "XDG_CONFIG_HOME", "XDG_STATE_HOME"} }
