//go:build linux

package hostimage

import (
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// maxGitRepos is how many of Cargo's git clones are checked for credentials.
// With more, none is shown.
const maxGitRepos = 128

func (f *finder) cargoHome() string { return f.place("CARGO_HOME", f.inHome(".cargo")) }

// addCargoBin binds only the programs: their parent holds the registries' tokens.
func (f *finder) addCargoBin(prefix string) bool {
	home := f.cargoHome()
	if prefix != f.folder(home) {
		if home = prefix; !f.has(prefix, "env", "bin/rustup") {
			return false
		}
	}
	if !f.bind(home + "/bin") {
		return false
	}
	f.hide(home, "credentials.toml", "credentials", "config.toml", "config")
	f.setenv("CARGO_INSTALL_ROOT", f.inHome(".local")) // "cargo install" needs a folder it can write
	return true
}

// addRustup binds rustup's toolchains, wherever on PATH rustup itself is.
func (f *finder) addRustup() {
	home := f.place("RUSTUP_HOME", f.inHome(".rustup"))
	if f.has(home, "settings.toml", "toolchains") && f.which("rustup") != "" && f.bind(home) {
		f.setenv("RUSTUP_HOME", f.reach(home))
		f.setenv("RUSTUP_TOOLCHAIN", f.vars["RUSTUP_TOOLCHAIN"])
	}
}

func (f *finder) addCargoSettings() {
	home := f.cargoHome()
	f.addCache("cargo", home+"/registry", f.inHome(".cargo/registry"))
	// Checkouts are left out: Cargo remakes them, and their submodules record addresses.
	if db := home + "/git/db"; f.clonesArePublic(db) {
		f.addCache("cargo-git", db, f.inHome(".cargo/git/db"))
	}
	f.setenv("CARGO_REGISTRIES_CRATES_IO_PROTOCOL", f.vars["CARGO_REGISTRIES_CRATES_IO_PROTOCOL"])

	text := f.text(home + "/config") // Cargo prefers the older name
	if text == "" {
		text = f.text(home + "/config.toml")
	}
	var config struct {
		Source     map[string]map[string]any `toml:"source"`
		Registries map[string]map[string]any `toml:"registries"`
	}
	if !decodeTOML(text, &config) {
		return
	}
	public := map[string]any{}
	for section, tables := range map[string]map[string]map[string]any{"source": config.Source, "registries": config.Registries} {
		if kept := cargoSources(tables, path.Dir(home)); len(kept) > 0 {
			public[section] = kept
		}
	}
	if content, err := toml.Marshal(public); err == nil && len(public) > 0 {
		f.addFile(".cargo/config.toml", content)
	}
}

// cargoSources keeps the keys that say where crates come from. Relative paths
// start at base.
func cargoSources(tables map[string]map[string]any, base string) map[string]map[string]string {
	public := map[string]map[string]string{}
	for name, table := range tables {
		kept := map[string]string{}
		for key, v := range table {
			value, _ := v.(string)
			switch key {
			case "index", "registry", "git":
				value = publicURL(value)
			case "directory", "local-registry":
				if value != "" && !path.IsAbs(value) {
					value = path.Join(base, value)
				}
			case "replace-with", "protocol", "branch", "tag", "rev":
			default:
				continue
			}
			if value != "" {
				kept[key] = value
			}
		}
		// "cargo vendor" names a git source by its address.
		if strings.Contains(name, "://") && holdsCredentials(strings.Split(name, "?")[0]) {
			continue
		}
		if len(kept) > 0 {
			public[name] = kept
		}
	}
	return public
}

// clonesArePublic checks the two files in which a bare clone records an address.
func (f *finder) clonesArePublic(db string) bool {
	names := f.list(db)
	if len(names) == 0 || len(names) > maxGitRepos {
		return false
	}
	for _, name := range names {
		for _, file := range []string{"/config", "/FETCH_HEAD"} {
			if p := f.file(db + "/" + name + file); p != "" {
				if data, ok := f.read(p, maxSettings); !ok || holdsCredentials(string(data)) {
					return false
				}
			}
		}
	}
	return true
}
