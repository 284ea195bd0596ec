//go:build unix

package login

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths"
)

// places are where an entry may be. Wanted is the link that enables a unit.
type places struct{ agent, unit, wanted, autostart string }

func (e Entry) places() (places, error) {
	home, homeErr := os.UserHomeDir()
	config, err := os.UserConfigDir()
	units := filepath.Join(config, "systemd", "user")
	return places{
		agent: filepath.Join(home, "Library", "LaunchAgents", "dev."+e.name()+".manager.plist"),
		unit:  filepath.Join(units, e.name()+".service"), wanted: filepath.Join(units, "default.target.wants", e.name()+".service"),
		autostart: filepath.Join(config, "autostart", e.name()+"-manager.desktop"),
	}, errors.Join(homeErr, err)
}

func (e Entry) enable() (string, error) {
	p, err := e.places()
	if err != nil {
		return "", err
	}
	if err := refuseOthers(p.agent, p.unit, p.autostart); err != nil {
		return "", err
	}
	if runtime.GOOS == "darwin" {
		return p.agent, paths.Replace(p.agent, []byte(e.LaunchAgent()), nil)
	}
	// An earlier unit stays the entry, though this shell may not see its systemd.
	if _, err := os.Stat(p.unit); err != nil && !hasSystemd() {
		return p.autostart, paths.Replace(p.autostart, []byte(e.DesktopFile()), nil)
	}
	if err := paths.Replace(p.unit, []byte(e.SystemdUnit()), nil); err != nil {
		return "", err
	}
	if _, err := remove(p.autostart, p.wanted); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(p.wanted), 0o700); err != nil {
		return "", err
	}
	return p.unit, os.Symlink(p.unit, p.wanted)
}

// hasSystemd reports whether the user's session has one.
func hasSystemd() bool {
	dir := os.Getenv("XDG_RUNTIME_DIR")
	_, err := os.Stat(filepath.Join(dir, "systemd"))
	return filepath.IsAbs(dir) && err == nil
}

func (e Entry) disable() (bool, error) {
	p, err := e.places()
	if err != nil {
		return false, err
	}
	if err := refuseOthers(p.agent, p.unit, p.autostart); err != nil {
		return false, err
	}
	return remove(p.agent, p.wanted, p.unit, p.autostart)
}

// refuseOthers fails at an entry that the user wrote.
func refuseOthers(files ...string) error {
	for _, file := range files {
		if text, err := os.ReadFile(file); err == nil && !strings.Contains(string(text), writtenBy) {
			return fmt.Errorf("%s was not written by Draftbox", file)
		}
	}
	return nil
}

func remove(files ...string) (found bool, _ error) {
	for _, file := range files {
		if err := os.Remove(file); err == nil {
			found = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return found, nil
}
