package program

import (
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// finderPath is all that a Mac gives a program which no shell has started.
const finderPath = "/usr/bin:/bin:/usr/sbin:/sbin"

// usualFolders are where installers put git, editors and package managers. Each starts with a variable, or with none.
var usualFolders = map[hostpath.System][][2]string{
	hostpath.Mac: {
		{"", "/opt/homebrew/bin"}, {"", "/usr/local/bin"}, {"", "/opt/local/bin"}, {"", "/usr/local/go/bin"},
		{"HOME", "/.local/bin"}, {"HOME", "/.nix-profile/bin"}, {"HOME", "/.cargo/bin"}, {"HOME", "/.volta/bin"},
		{"HOME", "/.pyenv/shims"}, {"HOME", "/.asdf/shims"}, {"HOME", "/.local/share/mise/shims"},
		{"", "/Applications/Visual Studio Code.app/Contents/Resources/app/bin"}, {"", "/Applications/Cursor.app/Contents/Resources/app/bin"},
		{"", "/Applications/Sublime Text.app/Contents/SharedSupport/bin"},
		// The credential helpers of registries.
		{"HOME", "/.docker/bin"}, {"HOME", "/.orbstack/bin"}, {"HOME", "/.rd/bin"}, {"", "/Applications/Docker.app/Contents/Resources/bin"},
	},
	hostpath.Windows: {
		{"ProgramFiles", `\Git\cmd`}, {"LOCALAPPDATA", `\Programs\Git\cmd`}, {"ProgramFiles", `\nodejs`}, {"ProgramFiles", `\Go\bin`},
		{"LOCALAPPDATA", `\Microsoft\WinGet\Links`}, {"USERPROFILE", `\scoop\shims`},
		{"LOCALAPPDATA", `\Programs\Microsoft VS Code\bin`}, {"ProgramFiles", `\Microsoft VS Code\bin`},
	},
}

// CompletePath adds the usual folders that this process's PATH lacks, as that
// of a program started from the desktop does.
func CompletePath() {
	if hostpath.This != hostpath.Linux {
		_ = os.Setenv("PATH", completePath(hostpath.This, os.Getenv))
	}
}

// completePath also adds those that do not exist yet, since the user may be told to install something.
func completePath(system hostpath.System, getenv func(string) string) string {
	separator := ":"
	if system == hostpath.Windows {
		separator = ";"
	}
	path := getenv("PATH")
	has, lacks := slices.DeleteFunc(strings.Split(path, separator), func(dir string) bool { return dir == "" }), []string{}
	for _, usual := range usualFolders[system] {
		dir := getenv(usual[0]) + usual[1]
		same := func(other string) bool { return system.Within(dir, other) && system.Within(other, dir) }
		if (usual[0] == "" || getenv(usual[0]) != "") && !slices.ContainsFunc(has, same) {
			lacks = append(lacks, dir)
		}
	}
	if path == finderPath {
		// A shell has them first, and the system's git may only be an offer to install one.
		has, lacks = lacks, has
	}
	return strings.Join(append(has, lacks...), separator)
}
