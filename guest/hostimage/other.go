//go:build linux

package hostimage

import (
	"slices"
	"strings"
)

// ResolvConf is that of other images. It lacks the host image's "search .", with which older versions of musl resolve nothing.
const ResolvConf = "nameserver " + Nameserver + "\noptions ndots:0\n"

// ForOther returns what an image with its own programs and env takes over: where the user's
// package managers fetch from. Its files move from the home to the sandbox's.
func (i Image) ForOther(env []string, home, sandboxHome string) Image {
	named := func(entry string, names ...string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	}
	other := Image{Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, OfflineEnv: i.OfflineEnv}
	for _, entry := range i.Env {
		if named(entry, "npm_config_registry", "GOSUMDB", "GONOSUMDB", "GOPRIVATE") {
			other.Env = append(other.Env, entry)
		}
	}
	for _, entry := range env {
		if !named(entry, "HOME", "PWD", "USER", "LOGNAME", "DRAFTBOX_SANDBOX") {
			other.Env = append(other.Env, entry)
		}
	}
	for _, entry := range i.OnlineEnv {
		// Toolchains can be installed in an image.
		if !named(entry, "RUSTUP_AUTO_INSTALL", "MISE_OFFLINE") {
			other.OnlineEnv = append(other.OnlineEnv, entry)
		}
	}
	for _, f := range i.Files {
		switch rest := strings.TrimPrefix(f.Path, home); rest {
		case "/.npmrc", "/.config/pip/pip.conf", "/.config/uv/uv.toml", "/.m2/settings.xml":
			other.Files = append(other.Files, File{Path: sandboxHome + rest, Content: f.Content})
		}
	}
	return other
}
