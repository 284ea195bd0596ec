package ssh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

// facts is what the host says of itself.
type facts map[string]string

func (f facts) text(name string) string { return steps.Clean(f[name]) }

func (f facts) lacks(tool string) bool { return slices.Contains(strings.Fields(f["lacks"]), tool) }

func (f facts) arch() string {
	_, name, _ := strings.Cut(f["system"], " ")
	return map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[name]
}

func (f facts) size() api.MachineSize {
	var cpus uint16
	var blocks, blockSize, memory int64
	_, _ = fmt.Sscan(f["cpus"], &cpus)
	_, _ = fmt.Sscan(f["memory"], &memory)
	_, _ = fmt.Sscan(f["disk"], &blocks, &blockSize)
	return api.MachineSize{CPUs: int(cpus), MemoryBytes: max(0, memory<<10), DiskBytes: max(0, blocks*blockSize)}
}

func unfit(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeUnsupported, format, args...)
}

// owned refuses a folder that somebody else could have prepared.
func (f facts) owned(host string) error {
	if f["folder"] == "foreign" {
		return unfit("this machine's folder in %s on %s is a link, or another user's", f.text("base"), host).
			Hintf("Log in as the user who added the machine, and put the folder itself back.")
	}
	return nil
}

// program returns the path of this manager's guest in the folder, unless the host cannot run it.
func (f facts) program(host string, guest *shell.Guest) (string, error) {
	system, name, _ := strings.Cut(f.text("system"), " ")
	missing := slices.DeleteFunc(strings.Fields(basicTools), func(tool string) bool { return !f.lacks(tool) })
	switch {
	case len(missing) > 0:
		return "", unfit("%s lacks %s", host, strings.Join(missing, ", ")).Hintf("Install coreutils or BusyBox there, or mend the PATH that its shell sets.")
	case system != "Linux":
		return "", unfit("%s runs %s, and sandboxes need Linux", host, cmp.Or(system, "an unknown system")).Hintf("Name a Linux host.")
	case f.arch() == "":
		return "", unfit("%s has the architecture %q, for which there is no guest", host, name).Hintf("Name a host with x86_64 or aarch64.")
	}
	program, err := guest.Path(f.arch())
	if err != nil {
		return "", unfit("%s needs the guest for %s: %v", host, f.arch(), err).Hintf("In Draftbox's sources run `CGO_ENABLED=0 GOOS=linux GOARCH=%[1]s "+
			"go build -o draftbox-guest-linux-%[1]s ./guest/cmd/draftbox-guest`, and put the file beside draftboxd.", f.arch())
	}
	return program, f.owned(host)
}

// shown are the folders that the image host is made of.
var shown = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/etc"}

// holdsSandboxes judges a survey with a trial. Drafts that are there can be read without what it asks for.
func (f facts) holdsSandboxes(host string) error {
	const elsewhere = "Choose a folder on another disk with --dir."
	fields := strings.Fields(f.text("disk"))
	switch {
	case f.lacks("bwrap"):
		return unfit("bubblewrap (bwrap) is not on the PATH of %s", host).
			Hintf("Install it there: `sudo apt install bubblewrap`, `sudo dnf install bubblewrap` or `sudo pacman -S bubblewrap`.")
	case f["trial"] == "unwritable":
		return unfit("%s on %s is not a folder that you can write to", f.text("near"), host).Hintf("Choose another with --dir.")
	case f["trial"] == "noexec":
		return unfit("programs cannot be run from %s on %s, as when it is mounted noexec", f.text("near"), host).Hintf(elsewhere)
	case slices.ContainsFunc(shown, func(dir string) bool { return strings.HasPrefix(f["real"]+"/", dir+"/") }):
		return unfit("%s on %s is among the system's folders, which every sandbox sees", f.text("real"), host).Hintf("Choose another with --dir.")
	case len(fields) > 2 && slices.Contains([]string{"nfs", "cifs", "smb2", "afs", "overlayfs", "ecryptfs"}, fields[2]):
		return unfit("%s on %s is on %s, which cannot hold an overlay's writes", f.text("near"), host, fields[2]).Hintf(elsewhere)
	}
	return nil
}
