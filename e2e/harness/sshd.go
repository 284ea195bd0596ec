//go:build linux

package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// SSHName is both the alias of a world's SSH host and the name of its machine.
const SSHName = "far"

// sshdProgram is the system's, or a copy of what build/sshd.sh has unpacked.
var sshdProgram = sync.OnceValues(func() (string, error) {
	for _, dir := range filepath.SplitList(SystemPath) {
		if path, err := exec.LookPath(filepath.Join(dir, "sshd")); err == nil {
			return path, nil
		}
	}
	dir := filepath.Join(suite.dir, "sshd")
	if _, err := output(exec.Command("cp", "-Rp", filepath.Join("..", "build", "tools", "sshd"), dir)); err != nil {
		return "", fmt.Errorf("there is no sshd: run build/sshd.sh, as `make test` does: %w", err)
	}
	return filepath.Join(dir, "sshd"), nil
})

// SSHD is a real sshd on loopback, for the world's user with a home of its own. It sees none of the world's files.
type SSHD struct {
	// Link lies between ssh and the sshd.
	*Link
	// Config is for ssh -F. Key is the user's, and KnownHosts has the host's.
	Config, Key, KnownHosts string
	// Home is the user's there.
	Home string
	// Port is the sshd's own.
	Port int

	w   *World
	dir string
}

// OnSSH puts the sandboxes of all of t's subtests on one SSH host, as an ordinary user.
func OnSSH(t *testing.T) {
	t.Helper()
	w := newWorld(t, User)
	w.StartSSHD().Add()
	// The next manager takes the machine for its default.
	w.MustDraftbox("shutdown")
	w.share(t)
}

// StartSSHD gives the world an SSH host. No file of the real user's is read, there or here.
func (w *World) StartSSHD() *SSHD {
	w.t.Helper()
	dir, keys := w.Mkdir(filepath.Join(w.Dir, "host")), w.Mkdir(filepath.Join(w.Dir, "keys"))
	s := &SSHD{
		w: w, dir: dir, Home: w.Mkdir(filepath.Join(dir, "a home")),
		Config: filepath.Join(keys, "config"), Key: filepath.Join(keys, "key"), KnownHosts: filepath.Join(keys, "known_hosts"),
	}
	w.sshd = s
	w.Write(filepath.Join(dir, "authorized_keys"), s.NewKey(s.Key))
	w.Write(s.KnownHosts, SSHName+" "+s.NewKey(filepath.Join(dir, "host_key")))
	w.check(copyPublic("/etc", filepath.Join(dir, "etc")))
	w.check(os.Lchown(filepath.Join(dir, "etc"), w.UID, w.GID))
	w.Remove(filepath.Join(dir, "etc/passwd"))
	s.SetShell("/bin/sh")
	server := s.listen()
	var err error
	s.Link, err = newLink(fmt.Sprint("127.0.0.1:", s.Port))
	w.check(err)
	s.Configure("")
	// This comes before the world's own end, which allows no process to be left.
	w.t.Cleanup(func() {
		s.Up()
		if result := w.CLI("shutdown").In("/").Run(); result.Code != 0 {
			w.t.Errorf("draftbox shutdown: %s", result)
		}
		s.close()
		_ = server.cmd.Process.Kill()
		if w.t.Failed() {
			w.t.Logf("--- sshd's log\n%s", tail(readOrEmpty(filepath.Join(dir, "log"))))
		}
	})
	return s
}

func (s *SSHD) listen() *Process {
	w := s.w
	w.t.Helper()
	program, err := sshdProgram()
	w.check(err)
	config := fmt.Sprintf("ListenAddress 127.0.0.1\nHostKey %[1]s/host_key\nAuthorizedKeysFile %[1]s/authorized_keys\nPidFile none\nStrictModes no\n"+
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitOpen 127.0.0.1:*\nAcceptEnv *\nSetEnv %s=%s\n", s.dir, paths.HomeVar, w.State)
	for option, name := range map[string]string{"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"} {
		if path := filepath.Join(filepath.Dir(program), name); w.Exists(path) {
			config += option + " " + path + "\n"
		}
	}
	args := []string{"bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", w.Dir, "--bind", s.dir, s.dir, "--ro-bind", s.dir + "/etc", "/etc"}
	if w.Who == Root {
		// Root's sshd wants an empty folder, and an account that is not locked.
		w.Write(filepath.Join(s.dir, "etc/shadow"), w.Username+":*:::::::\n")
		args = append(args, "--tmpfs", "/run", "--dir", "/run/sshd")
	}
	log := filepath.Join(s.dir, "log")
	args = append(args, program, "-D", "-f", w.Write(filepath.Join(s.dir, "sshd_config"), config), "-E", log)
	for tries := 1; ; tries++ {
		// sshd takes no port 0, and another test may take this one first.
		free, err := net.Listen("tcp", "127.0.0.1:0")
		w.check(err)
		s.Port = free.Addr().(*net.TCPAddr).Port
		w.check(free.Close())
		server := w.Host(append(args, "-p", fmt.Sprint(s.Port))...).In("/").Env("LD_LIBRARY_PATH=" + filepath.Dir(program) + "/lib").Within(time.Hour).Start()
		w.Eventually("sshd listens or fails", func() bool { return server.Ended() || strings.Contains(readOrEmpty(log), "Server listening") })
		if !server.Ended() {
			return server
		} else if tries == 5 {
			w.t.Fatalf("sshd does not start: %s\n%s", server.Wait(), readOrEmpty(log))
		}
	}
}

// copyPublic copies what anyone may read. A bind of /etc/passwd alone would fall off when another test adds a user.
func copyPublic(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		// Files come and go there.
		info, statErr := os.Lstat(path)
		copied := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case err != nil || statErr != nil:
		case info.IsDir() && info.Mode()&0o005 != 0o005:
			return fs.SkipDir
		case info.IsDir():
			return errors.Join(os.Mkdir(copied, 0o755), os.Chmod(copied, 0o755))
		case entry.Type() == fs.ModeSymlink:
			if target, err := os.Readlink(path); err == nil {
				return os.Symlink(target, copied)
			}
		case info.Mode().IsRegular() && info.Mode()&0o004 != 0:
			return errors.Join(os.WriteFile(copied, []byte(readOrEmpty(path)), 0o600), os.Chmod(copied, info.Mode().Perm()))
		}
		return nil
	})
}

// GuestPID waits until a guest runs there, and returns its process id. The world may have a local one too.
func (s *SSHD) GuestPID() (found int) {
	s.w.t.Helper()
	s.w.Eventually("the host has one guest", func() bool {
		count := 0
		for pid, command := range s.w.Processes() {
			if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)); command == "draftbox-guest serve" && strings.HasPrefix(dir, s.Home) {
				found, count = pid, count+1
			}
		}
		return count == 1
	})
	return found
}

// NewKey makes a key at path, and returns its public half.
func (s *SSHD) NewKey(path string) string {
	s.w.t.Helper()
	s.w.Host("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path).In("/").Must()
	return s.w.Read(path + ".pub")
}

// SetShell sets the user's login shell there.
func (s *SSHD) SetShell(path string) {
	s.w.t.Helper()
	w := s.w
	w.Write(filepath.Join(s.dir, "etc/passwd"), fmt.Sprintf("%s:x:%d:%d::%s:%s\nsshd:x:65533:65533::/run/sshd:/bin/false\n", w.Username, w.UID, w.GID, s.Home, path))
}

// Configure rewrites ssh's config. The given lines come first, and so outrank the rest.
func (s *SSHD) Configure(lines string) {
	s.w.t.Helper()
	s.w.Write(s.Config, fmt.Sprintf("%s\nHost *\nHostName 127.0.0.1\nPort %d\nUser %s\nHostKeyAlias %s\nIdentityFile %s\nIdentityAgent none\n"+
		"UserKnownHostsFile %s\nGlobalKnownHostsFile %s\nKexAlgorithms curve25519-sha256\nCiphers aes128-gcm@openssh.com\n",
		lines, s.port(), s.w.Username, SSHName, s.Key, s.KnownHosts, os.DevNull))
}

// Adding prepares `machine add` for the host.
func (s *SSHD) Adding(flags ...string) *Command {
	return s.w.CLI(append([]string{"machine", "add", SSHName, "--ssh", SSHName, "--ssh-config", s.Config}, flags...)...).Env(api.MachineVar + "=")
}

// Add adds the host as the world's machine.
func (s *SSHD) Add() {
	s.w.t.Helper()
	s.Adding().Must()
	s.w.Setenv(api.MachineVar, SSHName)
}

// Folder is the machine's folder in the default place, as this computer sees it.
func (s *SSHD) Folder() string {
	pattern := filepath.Join(s.Home, ".local/state/draftbox-machines/draftbox-*")
	if found, _ := filepath.Glob(pattern); len(found) > 0 {
		return found[0]
	}
	return pattern
}
