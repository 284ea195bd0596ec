package lima

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

// LimactlVar names the variable that gives limactl's path, in place of the search.
const LimactlVar = "DRAFTBOX_LIMACTL"

// tools are the programs that the driver runs, and the PATH in which Lima finds its own.
type tools struct {
	limactl, ssh string
	path         []string
}

// find returns the first program of that name that has its companions beside it, or "".
func find(dirs []string, name string, companions ...string) string {
	in := func(dir, name string) string {
		path, _ := exec.LookPath(filepath.Join(dir, name))
		return path
	}
	for _, dir := range dirs {
		if path := in(dir, name); path != "" && !slices.ContainsFunc(companions, func(other string) bool { return in(dir, other) == "" }) {
			return path
		}
	}
	return ""
}

func (h host) findTools() (tools, error) {
	t := tools{path: h.places()}
	named := h.getenv(LimactlVar)
	if named == "" {
		if t.limactl = find(t.path, "limactl"); t.limactl == "" {
			return t, api.Errorf(CodeToolMissing, "the VM needs Lima, and limactl is not installed").Hintf("%s", h.howToGet("limactl"))
		}
	} else if path, err := exec.LookPath(named); err == nil && filepath.IsAbs(named) {
		t.limactl = path
	} else {
		return t, api.Errorf(CodeToolMissing, "%s is %q, which is not the full path of a program", LimactlVar, named).
			Hintf("Correct or unset it, then run `draftbox shutdown` so that the manager reads it again.")
	}
	t.path = slices.Insert(t.path, 0, filepath.Dir(t.limactl))

	// Lima writes its config for the ssh that it picks, so this picks the same one.
	if h.goos == "windows" {
		t.ssh = find(t.path, "ssh", "scp", "ssh-keygen")
	}
	if t.ssh == "" {
		t.ssh = find(t.path, "ssh")
	}
	qemu := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[h.goarch]
	qemuVar := map[string]string{"amd64": "QEMU_SYSTEM_X86_64", "arm64": "QEMU_SYSTEM_AARCH64"}[h.goarch]
	switch {
	case t.ssh == "":
		return t, api.Errorf(CodeToolMissing, "the VM is reached by ssh, which is not installed").Hintf("%s", h.howToGet("ssh"))
	case named != "":
		// It may be a wrapper that sees to the rest, and it says so itself if not.
	case h.root:
		return t, errRoot()
	case h.vmType() == limatemplates.QEMU && h.getenv(qemuVar) == "" && find(t.path, "qemu-system-"+qemu) == "":
		return t, api.Errorf(CodeToolMissing, "the VM needs QEMU, and qemu-system-%s is not installed", qemu).Hintf("%s", h.howToGet("qemu"))
	}
	return t, nil
}

func errRoot() error {
	return api.Errorf(api.CodeUnsupported, "Lima refuses to run as root").Hintf("Run Draftbox as an ordinary user, or use `--machine local`.")
}

func (h host) howToGet(tool string) string {
	const lima = "Lima " + limatemplates.MinimumLima + " or later from https://lima-vm.io"
	switch windows := h.goos == "windows"; {
	case tool == "qemu" && h.goarch == "arm64":
		return "Install it, as with `sudo apt install qemu-system-arm qemu-utils`."
	case tool == "qemu":
		return "Install it, as with `sudo apt install qemu-system-x86 qemu-utils`."
	case tool == "ssh" && windows:
		return "Add OpenSSH Client under Optional features in Windows's settings."
	case tool == "ssh":
		return "Install OpenSSH's client, as with `sudo apt install openssh-client`."
	case windows:
		return "Run `wsl --install --no-distribution`, and unpack " + lima + ` into %LOCALAPPDATA%\Programs\Lima.`
	case h.goos == "darwin":
		return "Run `brew install lima`, or install " + lima + "."
	}
	return "Install " + lima + ", or name its limactl in " + LimactlVar + "."
}

var versionPattern = regexp.MustCompile(`(\d{1,6})\.(\d{1,6})\.(\d{1,6})`)

func parseVersion(text string) (numbers []int) {
	for i, part := range versionPattern.FindStringSubmatch(text) {
		if n, _ := strconv.Atoi(part); i > 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// checkVersion lets a build without a version pass, as Lima itself does.
func (h host) checkVersion(limactl, said string) error {
	if have := parseVersion(said); have == nil || slices.Compare(have, parseVersion(limatemplates.MinimumLima)) >= 0 {
		return nil
	}
	return api.Errorf(CodeToolMissing, "%s is Lima %s, and the VM needs %s or later", limactl, versionPattern.FindString(said), limatemplates.MinimumLima).
		Hintf("%s", h.howToGet("limactl"))
}
