//go:build linux

package bwrap

import (
	"cmp"
	"context"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const installHint = "Install bubblewrap 0.4 or later: `sudo apt install bubblewrap`, `sudo dnf install bubblewrap` or `sudo pacman -S bubblewrap`."

// AppArmorProfile lets the guest at a path use user namespaces. Each path has a profile of its own,
// since a host may have the guests of several homes. The packages install this very one.
func AppArmorProfile(guest string) (name, text string) {
	name = "draftbox-guest-" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(guest))), 10)
	return name, "abi <abi/4.0>, profile " + name + " " + strconv.Quote(guest) + " flags=(unconfined) { userns, }"
}

// ErrNoNamespaces explains a machine that withholds user namespaces or their powers.
func ErrNoNamespaces(cause error) error {
	hint := "Draftbox needs Linux 5.12 or later with unprivileged user namespaces: check `sysctl user.max_user_namespaces`. A container must allow them too."
	if on, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); strings.TrimSpace(string(on)) == "1" {
		self, _ := os.Executable()
		name, profile := AppArmorProfile(self)
		hint = "AppArmor restricts user namespaces here. Allow them for Draftbox: echo '" + strings.ReplaceAll(profile, "'", `'\''`) +
			"' | sudo tee /etc/apparmor.d/" + name + " && sudo apparmor_parser -r /etc/apparmor.d/" + name
	}
	return wire.Errorf("no_user_namespaces", "this machine does not let Draftbox use namespaces: %v", cause).Hintf("%s", hint)
}

// find searches the user's PATH, or the guest's if there is none. It passes over
// the project, whose programs must never run outside a sandbox.
func find(c Config) (string, error) {
	spec, closed := c.Spec, ""
	for _, dir := range filepath.SplitList(cmp.Or(spec.HostEnv["PATH"], os.Getenv("PATH"), "/usr/bin:/bin")) {
		path := filepath.Join(dir, "bwrap")
		if !filepath.IsAbs(dir) || unix.Access(path, unix.X_OK) != nil {
			continue
		}
		resolved, err := filepath.EvalSymlinks(path)
		inside := func(root string) bool { return root != "" && (tree.Within(path, root) || tree.Within(resolved, root)) }
		switch {
		case err != nil, inside(spec.Project):
		case slices.ContainsFunc(spec.Mounts, func(m wire.Mount) bool { return m.Writable && inside(m.Source) }):
		case c.Account.UID == 0 && !anyoneRuns(resolved):
			closed = resolved
		default:
			return resolved, nil
		}
	}
	if closed != "" {
		return "", wire.Errorf("bwrap_missing", "only root can run %s, and root's sandboxes run as an unused user", closed).Hintf(installHint)
	}
	return "", wire.Errorf("bwrap_missing", "bubblewrap (bwrap) is not on PATH outside the project, and nothing runs without it").Hintf(installHint)
}

func anyoneRuns(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o001 != 0 && (path == "/" || anyoneRuns(filepath.Dir(path)))
}

// maskedProc lists what /proc tells any user about the host, and bwrap leaves.
var maskedProc = sync.OnceValue(func() (args []string) {
	for _, name := range []string{"keys", "cmdline", "kallsyms", "kcore", "timer_list", "sched_debug", "latency_stats", "acpi", "scsi", "asound"} {
		info, err := os.Stat("/proc/" + name)
		switch {
		case err != nil || info.Mode()&0o004 == 0:
		case info.IsDir():
			args = append(args, "--ro-bind", emptyDir, "/proc/"+name)
		default:
			args = append(args, "--ro-bind", emptyFile, "/proc/"+name)
		}
	}
	return args
})

// arguments is bwrap's command line. PID 1 is run from its descriptor, so an
// upgrade on disk does not touch a running guest.
func arguments(c Config, cgroupV2 bool, masks []string) []string {
	args := []string{"bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"}
	if !cgroupV2 {
		// On v2 the sandbox shares the guest's cgroup namespace. One of its own
		// would be rooted at PID 1's group, which could then not reach the runs'.
		args = append(args, "--unshare-cgroup")
	}
	uid, gid := c.ids()
	args = append(args,
		"--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid), "--hostname", c.Spec.Name,
		"--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1", "--chdir", "/",
		// Every mount but the few devices is nodev already.
		"--dev-bind", rootPath, "/", "--proc", "/proc")
	return append(append(args, masks...), "/proc/self/fd/"+strconv.Itoa(pid1.ControlFD+1), "pid1")
}

// explainExit says why bwrap gave up. It asks for flags rather than reading
// the message, whose wording differs between versions.
func explainExit(program string, args []string, stderr string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	ask := exec.CommandContext(ctx, program, "--help")
	ask.WaitDelay = time.Second
	if help, err := ask.CombinedOutput(); err == nil {
		for _, arg := range args {
			if strings.HasPrefix(arg, "--") && !slices.Contains(strings.Fields(string(help)), arg) {
				return wire.Errorf("bwrap_too_old", "%s is too old: it lacks %s", program, arg).Hintf(installHint)
			}
		}
	}
	return wire.Errorf("bwrap_failed", "%s could not start the sandbox: %s", program, strings.TrimSpace(stderr)).
		Hintf("Check that `bwrap --unshare-all --ro-bind / / --proc /proc true` works, and that it is bubblewrap 0.4 or later.")
}
