package report

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

const missing = "missing"

func programs(ctx context.Context) []Fact {
	manager, _ := paths.Program("draftboxd")
	guest, _ := paths.GuestFor(runtime.GOARCH)
	guestIs, appIs := present(guest), missing
	if runtime.GOOS == "linux" && guest != "" {
		guestIs = "protocol " + firstLine(ctx, guest, "version")
	}
	if app, err := paths.Program("draftbox-app"); err == nil {
		appIs = present(app)
	}
	return []Fact{
		{"draftbox", api.Version + ", built with " + runtime.Version()},
		{"draftboxd", strings.TrimPrefix(firstLine(ctx, manager, "--version"), "draftboxd ")},
		{"draftbox-guest", guestIs}, {"draftbox-app", appIs},
	}
}

func present(path string) string {
	if path == "" {
		return missing
	}
	return "present"
}

// firstLine returns what a program prints first, or why it did not.
func firstLine(ctx context.Context, path string, args ...string) string {
	if path == "" {
		return missing
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return "unknown: " + err.Error()
	}
	line, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return strings.TrimSpace(line)
}

func system(ctx context.Context, finder program.Finder) []Fact {
	facts := []Fact{{"platform", runtime.GOOS + "/" + runtime.GOARCH}, {"kernel", kernel()}}
	if runtime.GOOS != "linux" {
		return facts
	}
	account := "an ordinary user"
	if os.Geteuid() == 0 {
		account = "root"
	}
	facts = append(facts, Fact{"system", distribution()}, Fact{"run by", account}, Fact{"bwrap", bwrap(ctx, finder)}, Fact{"cgroups", cgroups()})
	// Each of these can forbid the user namespace that a sandbox needs.
	for _, name := range []string{"user.max_user_namespaces", "kernel.unprivileged_userns_clone", "kernel.apparmor_restrict_unprivileged_userns"} {
		if value := read("/proc/sys/" + strings.ReplaceAll(name, ".", "/")); value != "" {
			facts = append(facts, Fact{name, value})
		}
	}
	return facts
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

func distribution() string {
	for line := range strings.Lines(cmp.Or(read("/etc/os-release"), read("/usr/lib/os-release"))) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			return strings.Trim(name, "\"'\r\n")
		}
	}
	return "unknown"
}

func bwrap(ctx context.Context, finder program.Finder) string {
	path := finder.Find("bwrap")
	version := firstLine(ctx, path, "--version")
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSetuid != 0 {
		version += ", setuid"
	}
	return version
}

func cgroups() string {
	controllers, err := os.ReadFile("/sys/fs/cgroup/cgroup.controllers")
	if !errors.Is(err, fs.ErrNotExist) {
		return "v2, with: " + strings.TrimSpace(string(controllers))
	}
	entries, _ := os.ReadDir("/sys/fs/cgroup")
	if len(entries) == 0 {
		return "none mounted"
	}
	text := "v1, with:"
	for _, entry := range entries {
		text += " " + entry.Name()
	}
	return text
}
