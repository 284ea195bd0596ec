package limatemplates

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fake stands for each program that would change a system. Installing makes the programs appear.
const fake = `#!/bin/sh
name=${0##*/}
echo "$name $*" >>/calls
cat >/dev/null
case "$name $*" in
"id "*) echo 1000 ;;
"python3 "*) [ -e /usr/bin/go ] ;;
"apt-get "*" install "* | "dnf "*)
	for tool in bwrap git node npm python3 go cc make curl; do cp /fake /usr/bin/$tool; done
	: >/usr/include/stdio.h
	[ ! -e /offline ] ;;
"systemctl restart user@1000.service") echo cpu memory pids >/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/cgroup.controllers ;;
"modprobe "*) [ ! -e /no-modules ] ;;
esac
`

// system is a root folder in which the script runs with no network. `make test-vm` runs it on a real one.
type system struct {
	t    *testing.T
	root string
}

func newSystem(t *testing.T, packager string) system {
	s := system{t, t.TempDir()}
	for _, file := range []string{
		"etc/ssl/certs/ca-certificates.crt", "usr/lib/systemd/user/dbus.socket", "usr/include/.keep", "run/user/1000/.keep",
		"sys/fs/cgroup/cgroup.controllers", "sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/cgroup.controllers",
		"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "proc/sys/kernel/osrelease",
	} {
		s.write(file, "1\n")
	}
	s.write("fake", fake)
	for _, name := range strings.Fields(packager + " dpkg id modprobe systemctl loginctl sudo sync gzip") {
		s.write("usr/bin/"+name, fake)
	}
	for _, name := range strings.Fields("sh cat cp rm mkdir sort tr grep flock") {
		path, err := exec.LookPath(name)
		s.check(err)
		program, err := os.ReadFile(path)
		s.check(err)
		s.write("usr/bin/"+name, string(program))
	}
	s.check(os.Symlink("usr/bin", s.root+"/bin"))
	bus, err := net.Listen("unix", s.root+"/run/user/1000/bus")
	s.check(err)
	t.Cleanup(func() { bus.Close() })
	return s
}

func (s system) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s system) write(name, content string) {
	path := filepath.Join(s.root, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte(content), 0o755))
}

func (s system) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.root, name))
	return string(content)
}

// provision checks the script's last line, and whether it failed. It returns the calls that it made.
func (s system) provision(works bool, last string) string {
	s.t.Helper()
	s.write("calls", "")
	cmd := exec.Command("bwrap", "--unshare-all", "--bind", s.root, "/", "--dev", "/dev",
		"--ro-bind", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64", "/bin/sh", "-s", "--", "ann")
	cmd.Stdin = strings.NewReader(Provision)
	said, err := cmd.CombinedOutput()
	if lines := strings.Split(strings.TrimSpace(string(said)), "\n"); (err == nil) != works || !strings.HasPrefix(lines[len(lines)-1], last) {
		s.t.Fatalf("%v, want %q at the end of\n%s", err, last, said)
	}
	return s.read("calls")
}

func TestProvisioning(t *testing.T) {
	for packager, packages := range map[string]string{
		"apt-get": " bubblewrap curl gcc git golang-go libc6-dev make nodejs npm python3 python3-venv\n",
		"dnf":     " bubblewrap curl gcc git-core glibc-devel golang make nodejs npm python3\n",
	} {
		t.Run(packager, func(t *testing.T) {
			s := newSystem(t, packager)
			s.write("offline", "")
			s.provision(false, "could not install")
			s.check(os.Remove(s.root + "/offline"))

			// The programs are there by now, and their install has yet to finish.
			calls := s.provision(true, "Trying a sandbox")
			for _, want := range []string{packages, "loginctl enable-linger ann\n", "systemctl restart user@1000", "sudo -u ann bwrap"} {
				if !strings.Contains(calls, want) {
					t.Errorf("%q is not in\n%s", want, calls)
				}
			}
			for file, want := range map[string]string{
				"etc/modules-load.d/draftbox.conf":                      "\nnft_redir\ntcp_diag\n",
				"etc/systemd/system/user@.service.d/draftbox.conf":      "\nDelegate=cpu memory pids\n",
				"etc/sysctl.d/90-draftbox.conf":                         "kernel.apparmor_restrict_unprivileged_userns = 0\n",
				"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "0\n",
			} {
				if got := s.read(file); !strings.HasSuffix(got, want) {
					t.Errorf("%s has %q", file, got)
				}
			}

			if calls := s.provision(true, "Trying a sandbox"); strings.Contains(calls, packager) || strings.Contains(calls, "systemctl") {
				t.Errorf("with all in place, it ran\n%s", calls)
			}
			s.check(os.Remove(s.root + "/usr/bin/make"))
			s.provision(true, "Trying a sandbox")
			if calls := s.read("calls"); !strings.Contains(calls, " make\n") || strings.Contains(calls, "nodejs") {
				t.Errorf("with only make missing, it ran\n%s", calls)
			}
			s.write("no-modules", "")
			s.provision(false, "the kernel lacks")
		})
	}
}
