package lima

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

// host is all that the driver's choices depend on, so that each system's can be tested on any.
type host struct {
	goos, goarch string
	env          []string
	// programs is the folder of Draftbox's own. home and cache are the user's.
	programs, home, cache string
	root                  bool
	cpus                  int
	memory                int64
}

func thisHost() host {
	h := host{goos: runtime.GOOS, goarch: runtime.GOARCH, env: os.Environ(), root: os.Geteuid() == 0, cpus: runtime.NumCPU(), memory: totalMemory()}
	h.home, _ = os.UserHomeDir()
	h.cache, _ = os.UserCacheDir()
	if self, err := os.Executable(); err == nil {
		h.programs = filepath.Dir(resolve(self))
	}
	return h
}

func (h host) vmType() string {
	switch h.goos {
	case "darwin":
		return limatemplates.VZ
	case "windows":
		return limatemplates.WSL2
	}
	return limatemplates.QEMU
}

func (h host) supported() error {
	if slices.Contains([]string{"darwin/arm64", "darwin/amd64", "linux/arm64", "linux/amd64", "windows/amd64"}, h.goos+"/"+h.goarch) {
		return nil
	}
	return api.Errorf(api.CodeUnsupported, "there is no VM image for %s on %s", h.goos, h.goarch).
		Hintf("Use macOS or Linux on amd64 or arm64, or Windows on amd64.")
}

// variable splits NAME=VALUE. Windows ignores the case of names.
func (h host) variable(pair string) (name, value string) {
	name, value, _ = strings.Cut(pair, "=")
	if h.goos == "windows" {
		name = strings.ToUpper(name)
	}
	return name, value
}

func (h host) getenv(wanted string) string {
	for _, pair := range slices.Backward(h.env) {
		if name, value := h.variable(pair); name == wanted {
			return value
		}
	}
	return ""
}

// separators returns what parts the names in a path, and the paths in a list.
func (h host) separators() (inPath, inList string) {
	if h.goos == "windows" {
		return `\`, ";"
	}
	return "/", ":"
}

func (h host) isAbs(path string) bool {
	if h.goos != "windows" {
		return strings.HasPrefix(path, "/")
	}
	path = strings.ReplaceAll(path, "/", `\`)
	return strings.HasPrefix(path, `\\`) || len(path) > 2 && path[1:3] == `:\`
}

// places lists where programs are looked for, in order: with Draftbox, on PATH,
// and where installers put them, since an app that a desktop starts has a bare PATH.
func (h host) places() (dirs []string) {
	inPath, inList := h.separators()
	add := func(base string, beneath ...string) {
		for _, rest := range beneath {
			dir := base + strings.ReplaceAll(rest, "/", inPath)
			// A relative one would follow the folder that the manager was started in.
			if h.isAbs(base) && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	add(h.programs, "", "/lima/bin")
	if h.goos == "darwin" {
		add(h.programs, "/../Resources/lima/bin")
	}
	for dir := range strings.SplitSeq(h.getenv("PATH"), inList) {
		add(strings.Trim(dir, `"`), "")
	}
	switch h.goos {
	case "windows":
		add(h.getenv("PROGRAMFILES"), "/Lima/bin", "/WinGet/Links")
		add(h.getenv("LOCALAPPDATA"), "/Programs/Lima/bin", "/Microsoft/WinGet/Links")
		add(h.home, "/scoop/shims")
		add(h.getenv("SYSTEMROOT"), "/System32/OpenSSH", "/System32")
		return dirs
	case "darwin":
		if h.goarch == "arm64" {
			add("/opt/homebrew", "/bin")
		}
		add("/usr/local", "/bin")
		add("/opt", "/homebrew/bin", "/local/bin")
	default:
		add("/usr/local", "/bin")
		add("/home/linuxbrew/.linuxbrew", "/bin")
	}
	add(h.home, "/.local/bin", "/.nix-profile/bin")
	add("/run/current-system/sw", "/bin")
	add("/", "usr/bin", "bin", "usr/sbin", "sbin")
	return dirs
}

// environ is for limactl and ssh. It leaves out the settings of the user's own Lima, and their SSH agent.
func (h host) environ(limaHome string, path []string) []string {
	env := slices.DeleteFunc(slices.Clone(h.env), func(pair string) bool {
		name, _ := h.variable(pair)
		return name == "PATH" || name == "SSH" || strings.HasPrefix(name, "SSH_") || strings.HasPrefix(name, "LIMA_")
	})
	_, inList := h.separators()
	return append(env, "LIMA_HOME="+limaHome, "PATH="+strings.Join(path, inList))
}
