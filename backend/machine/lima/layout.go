package lima

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// Lima's files, in an instance's folder.
const (
	agentSocket = "ha.sock"
	agentPID    = "ha.pid"
	vzPID       = "vz.pid"
	configFile  = "lima.yaml"
	sshConfig   = "ssh.config"
	// longestSocket is ssh's, while it is being made.
	longestSocket = "ssh.sock.1234567890123456"
)

// layout names the VM's files.
type layout struct {
	// home is LIMA_HOME, and instance the VM's name in it.
	home, instance string
	// annex is the folder around home, where that had to lie outside Draftbox's own.
	annex   string
	tooLong bool
}

func findLayout(home paths.Home, h host) layout {
	if h.home != "" {
		h.home = resolve(h.home)
	}
	return chooseLayout(h, resolve(home.Machine(Name)), func(dir string) bool {
		_, err := os.Stat(dir)
		return err == nil
	})
}

// chooseLayout keeps the VM in own, unless the paths of its sockets would be too
// long there. A link would not help, since Lima follows it.
func chooseLayout(h host, own string, exists func(string) bool) layout {
	separator, _ := h.separators()
	l := layout{home: own, instance: "draftbox"}
	limit := 108
	switch h.goos {
	case "darwin":
		limit = 104
	case "windows":
		// WSL has one list of names for all of the user's homes.
		own = strings.ToLower(own)
		l.instance += "-" + fingerprint(own)[:6]
	}
	fits := func(dir string) bool { return len(dir+separator+l.instance+separator+longestSocket) < limit }
	if fits(l.home) {
		return l
	}
	// A VM that was moved here with its home is not to be forgotten.
	annex := h.home + separator + paths.Annex
	if short := annex + separator + fingerprint(own)[:12]; h.isAbs(h.home) && fits(short) && !exists(l.home+separator+l.instance) {
		l.home, l.annex = short, annex
	} else {
		l.tooLong = true
	}
	return l
}

func (l layout) check() error {
	if l.tooLong {
		return api.Errorf(api.CodeUnsupported, "the path %s is too long for Lima's sockets", l.home).
			Hintf("Move Draftbox's folder to a path of at most 45 bytes, and name that in %s.", paths.HomeVar)
	}
	if l.annex == "" {
		return nil
	}
	// Whoever can write there chooses what ssh runs.
	for _, dir := range []string{l.annex, l.home} {
		if info, err := os.Lstat(dir); err == nil && !private(info) {
			return api.Errorf(api.CodeUnsupported, "%s is not a folder that only you can write to", dir).
				Hintf("Run `chmod 700` on it if it is yours, or set %s to a shorter path.", paths.HomeVar)
		}
	}
	return nil
}

func (l layout) make() error {
	if err := os.MkdirAll(l.home, 0o700); err != nil {
		return err
	}
	return l.check()
}

func (l layout) instanceDir() string     { return filepath.Join(l.home, l.instance) }
func (l layout) file(name string) string { return filepath.Join(l.instanceDir(), name) }

// The driver's own files. Lima takes no name with an underscore for an instance.
func (l layout) record() string   { return filepath.Join(l.home, "_draftbox.json") }
func (l layout) log() string      { return filepath.Join(l.home, "_draftbox.log") }
func (l layout) template() string { return filepath.Join(l.home, "_draftbox.yaml") }

// boot tells one boot of the VM from another. It is "" if there is none.
func (l layout) boot() string {
	info, err := os.Stat(l.file(agentPID))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano())
}

func fingerprint[T string | []byte](content T) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
