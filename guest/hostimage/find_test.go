//go:build linux

package hostimage

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func nodeAt(dir string) []string {
	return under(dir, "bin/node", "include/node/", "lib/node_modules/", "CHANGELOG.md")
}
func goAt(dir string) []string    { return under(dir, "bin/go", "pkg/tool/", "src/runtime/") }
func jdkAt(dir string) []string   { return under(dir, "bin/java", "release", "lib/") }
func mavenAt(dir string) []string { return under(dir, "bin/mvn", "bin/m2.conf", "boot/") }
func pyenvAt(dir string) []string {
	return under(dir, "libexec/pyenv", "bin/", "shims/", "plugins/virtualenv/shims/", "versions/3.12/bin/")
}

func rustAt(dir string) []string {
	return under(dir, ".cargo/bin/rustup", ".cargo/credentials.toml", ".rustup/settings.toml", ".rustup/toolchains/")
}

func with(specs []string, more ...string) []string { return slices.Concat(specs, more) }

func TestLayouts(t *testing.T) {
	type list = []string
	for name, c := range map[string]struct {
		files                              list
		path, wantPath                     string // wantPath is path unless given
		env, binds, links, hidden, wantEnv list
	}{
		"pyenv": {
			files: with(pyenvAt("~/.pyenv"), "~/.pyenv/versions/3.12/pip.conf", "~/.pyenv/.git/config = url = https://t@example.com/p"),
			path:  "~/.pyenv/plugins/virtualenv/shims:~/.pyenv/shims:~/.pyenv/bin", env: list{"PYENV_VERSION=3.12"},
			binds: list{"~/.pyenv"}, hidden: list{"~/.pyenv/versions/3.12/pip.conf", "~/.pyenv/.git/config"},
			wantEnv: list{"PYENV_ROOT=~/.pyenv", "PYENV_VERSION=3.12"},
		},
		"pyenv moved to another disk": {
			files: with(pyenvAt("/data/py"), "~/.pyenv -> /data/py"), path: "~/.pyenv/shims",
			binds: list{"/data/py"}, links: list{"~/.pyenv -> /data/py"},
		},
		"nvm": {
			files: with(nodeAt("~/.nvm/versions/node/v22"), "~/.nvm/nvm.sh", "~/.nvm/versions/node/v22/etc/npmrc"),
			path:  "~/.nvm/versions/node/v22/bin", binds: list{"~/.nvm/versions/node/v22"},
			hidden: list{"~/.nvm/versions/node/v22/etc/npmrc"}, wantEnv: list{"NVM_DIR=~/.nvm"},
		},
		"fnm, through /run": {
			files: with(nodeAt("~/.fnm/v22/installation"), "/run/user/1/fnm/7 -> ~/.fnm/v22/installation"),
			path:  "/run/user/1/fnm/7/bin", wantPath: "~/.fnm/v22/installation/bin", binds: list{"~/.fnm/v22/installation"},
		},
		"volta": {
			files: under("~/.volta", "bin/", "tools/inventory/", "tools/image/node/22/etc/npmrc"), path: "~/.volta/bin",
			binds: list{"~/.volta"}, hidden: list{"~/.volta/tools/image/node/22/etc/npmrc"}, wantEnv: list{"VOLTA_HOME=~/.volta"},
		},
		"npm prefix among other things": {
			files: under("~/stuff", "bin/", "lib/node_modules/", "etc/npmrc", "taxes.pdf"), path: "~/stuff/bin",
			binds: list{"~/stuff/bin", "~/stuff/lib/node_modules"},
		},
		"rustup": {
			files: rustAt("~"), path: "~/.cargo/bin", binds: list{"~/.cargo/bin", "~/.rustup"},
			wantEnv: list{"RUSTUP_HOME=~/.rustup", "CARGO_HOME="},
		},
		"rustup off PATH": {files: rustAt("~"), path: "/usr/bin"},
		"rustup in /usr/local": {
			files: rustAt("/usr/local"), path: "/usr/local/.cargo/bin", env: list{"CARGO_HOME=/usr/local/.cargo"},
			hidden: list{"/usr/local/.cargo/credentials.toml"},
		},
		"go": {
			files: with(goAt("~/sdk/go"), "~/go/bin/", "~/go/src/"), path: "~/sdk/go/bin:~/go/bin", env: list{"GOROOT=~/sdk/go"},
			binds: list{"~/sdk/go", "~/go/bin"}, wantEnv: list{"GOROOT=~/sdk/go", "GOBIN=~/.local/bin"},
		},
		"go behind two links": {
			files: with(goAt("/opt/go1"), "/opt/go -> go1", "/usr/local/go -> /opt/go"), path: "/usr/local/go/bin",
			binds: list{"/opt/go1"}, links: list{"/opt/go -> /opt/go1"},
		},
		"node linked into /usr/local/bin": {
			files: with(nodeAt("/opt/node"), "/usr/local/bin/node -> ../../../opt/node/bin/node"), path: "/usr/local/bin",
			binds: list{"/opt/node"},
		},
		"java as an alternative": {
			files: with(jdkAt("/opt/jdk"), "/usr/bin/java -> /etc/alternatives/java", "/etc/alternatives/java -> /opt/jdk/bin/java"),
			path:  "/usr/bin", binds: list{"/opt/jdk"},
		},
		"JAVA_HOME": {
			files: jdkAt("/opt/jdk"), path: "/usr/bin", env: list{"JAVA_HOME=/opt/jdk/", "GOROOT=~"},
			binds: list{"/opt/jdk"}, wantEnv: list{"JAVA_HOME=/opt/jdk", "GOROOT="},
		},
		"sdkman": {
			files: under("~/.sdkman", "bin/sdkman-init.sh", "candidates/kotlin/2/bin/", "candidates/kotlin/current -> 2"),
			path:  "~/.sdkman/candidates/kotlin/current/bin", binds: list{"~/.sdkman/candidates/kotlin/2"},
			links: list{"~/.sdkman/candidates/kotlin/current -> ~/.sdkman/candidates/kotlin/2"},
		},
		"maven and gradle": {
			files: with(mavenAt("/opt/m"), "/opt/m/conf/settings.xml = <settings><servers><server></server></servers></settings>",
				"/opt/g/bin/gradle", "/opt/g/lib/plugins/", "/opt/g/init.d/repo.gradle", "/opt/g/init.d/readme.txt"),
			path: "/opt/m/bin:/opt/g/bin", binds: list{"/opt/m", "/opt/g"},
			hidden: list{"/opt/m/conf/settings.xml", "/opt/g/init.d/repo.gradle"},
		},
		"stock maven": {
			files: with(mavenAt("/opt/m"), "/opt/m/conf/settings.xml = <settings><!-- <server></server> --></settings>"),
			path:  "/opt/m/bin", binds: list{"/opt/m"},
		},
		"conda": {
			files: under("~/conda", "conda-meta/history", "condabin/", ".condarc", "envs/a/conda-meta/history", "envs/a/bin/", "envs/a/.condarc"),
			path:  "~/conda/envs/a/bin:~/conda/condabin", binds: list{"~/conda"},
			hidden: list{"~/conda/.condarc", "~/conda/envs/a/.condarc"},
		},
		"mise": {
			files: under("~/.local", "bin/mise", "share/mise/shims/node -> ~/.local/bin/mise", "share/mise/installs/node/22/etc/npmrc"),
			path:  "~/.local/share/mise/shims", binds: under("~/.local", "bin/mise", "share/mise/shims", "share/mise/installs"),
			hidden: list{"~/.local/share/mise/installs/node/22/etc/npmrc"},
		},
		"asdf": {
			files: under("~/.asdf", "shims/", "plugins/", "installs/python/3/pip.conf"), path: "~/.asdf/shims",
			binds: list{"~/.asdf"}, hidden: list{"~/.asdf/installs/python/3/pip.conf"}, wantEnv: list{"ASDF_DATA_DIR=~/.asdf"},
		},
		"uv": {
			files: under("~/.local", "bin/uv", "bin/deploy", "share/uv/credentials/", "share/uv/python/.lock", "share/uv/python/c/bin/python3.13",
				"bin/python3.13 -> ../share/uv/python/c/bin/python3.13"),
			path: "~/.local/bin", binds: list{"~/.local/bin/uv", "~/.local/share/uv/python"},
			links: list{"~/.local/bin/python3.13 -> ~/.local/share/uv/python/c/bin/python3.13"},
		},
		"nix": {
			files: list{"/nix/store/p/bin/", "/nix/var/nix/profiles/default -> /nix/store/p", "~/.nix-profile -> /nix/var/nix/profiles/default",
				"/nix/store/s/bin/", "/etc/profiles/u -> /nix/store/s"},
			path: "~/.nix-profile/bin:/etc/profiles/u/bin", wantPath: "~/.nix-profile/bin:/nix/store/s/bin",
			binds: list{"/nix/store"}, links: list{"~/.nix-profile -> /nix/store/p"},
		},
		"homebrew": {
			files: under("/home/b/.brew", "bin/brew", "Cellar/x/1/bin/", "opt/x -> ../Cellar/x/1", "var/run/", "etc/my.cnf"),
			path:  "/home/b/.brew/opt/x/bin:/home/b/.brew/bin", binds: under("/home/b/.brew", "bin", "Cellar", "opt"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			img := newMachine(t, c.files...).find(with(c.env, "PATH="+c.path)...)
			wantSet(t, "binds", img.Binds, with(c.binds, "/usr")...)
			wantSet(t, "links", linksOf(img), with(c.links, "/bin -> usr/bin", "/lib -> usr/lib")...)
			wantSet(t, "hidden", img.Hidden, c.hidden...)
			wantSet(t, "dropped", img.Dropped)
			if c.wantPath == "" {
				c.wantPath = c.path
			}
			if got := getenv(img, "PATH"); !strings.HasPrefix(got, expand(c.wantPath)+":") {
				t.Errorf("PATH = %s, want it to start with %s", got, c.wantPath)
			}
			for _, kv := range expandAll(c.wantEnv) {
				if name, want, _ := strings.Cut(kv, "="); getenv(img, name) != want {
					t.Errorf("%s = %q, want %q", name, getenv(img, name), want)
				}
			}
		})
	}
}

func TestMarkersDoNotOpenSharedFolders(t *testing.T) {
	for _, dir := range []string{"~", "~/.local", "~/.config", "~/.local/share", "/home", "/home/other", "/opt", "/var", "/run/x", "/etc/x"} {
		m := newMachine(t, slices.Concat(nodeAt(dir), goAt(dir), jdkAt(dir), pyenvAt(dir), under(dir, "conda-meta/history"))...)
		img := m.find("PATH="+dir+"/bin:"+dir+"/shims", "JAVA_HOME="+dir, "GOROOT="+dir, "GOPATH="+dir)
		wantSet(t, dir+": binds", img.Binds, "/usr")
		wantSet(t, dir+": dropped", img.Dropped, dir+"/bin", dir+"/shims")
	}
	m := newMachine(t, "~/.cargo/bin -> ~", "~/go/bin -> ../.config", "~/.config/")
	wantSet(t, "binds", m.find("PATH=~/.cargo/bin:~/go/bin").Binds, "/usr")
}

func TestPathKeepsOrderAndDropsTheUnknown(t *testing.T) {
	m := newMachine(t, "~/bin/deploy", "/usr/games/", "/loop -> loop")
	img := m.find("PATH=.::bin:/usr/games/:~/bin:/gone:/loop:/bin:/usr/games:/usr/bin/sh")
	if got, want := getenv(img, "PATH"), expand("/usr/games:/bin:/usr/bin:~/.local/bin:~/go/bin:~/.cargo/bin"); got != want {
		t.Errorf("PATH = %s, want %s", got, want)
	}
	wantSet(t, "dropped", img.Dropped, ".", "bin", "~/bin", "/gone", "/loop", "/usr/bin/sh")
}

func TestEntriesPastTheLimitAreDropped(t *testing.T) {
	var entries []string
	for i := range maxEntries {
		entries = append(entries, fmt.Sprint(testProject, "/", i))
	}
	img := newMachine(t, goAt("/opt/go")...).find("PATH=" + strings.Join(entries, ":") + ":/opt/go/bin")
	wantSet(t, "dropped", img.Dropped, "/opt/go/bin")
}

func TestProjectNeverCausesABind(t *testing.T) {
	m := newMachine(t, slices.Concat(goAt("/opt/go"), jdkAt("~/project/jdk"))...)
	m.add("~/project/tools -> /opt/go", "~/via -> project/tools", "~/project/mod/cache/download/")
	img := m.find("PATH=~/project/tools/bin:~/project/jdk/bin:~/project/later:~/via/bin", "JAVA_HOME=~/project/jdk", "GOMODCACHE=~/project/mod")
	wantSet(t, "binds", img.Binds, "/usr")
	wantSet(t, "caches", cachesOf(img))
	wantSet(t, "dropped", img.Dropped, "~/via/bin")
	wantText(t, getenv(img, "PATH"), expand("~/project/tools/bin:~/project/jdk/bin:~/project/later:"))

	m.add("/work -> ~/project")
	r := request("PATH=~/project/tools/bin")
	r.Project = "/work"
	img = m.findFor(r)
	wantSet(t, "binds under another name", img.Binds, "/usr")
	wantText(t, img.Env[0], "PATH=/work/tools/bin:")
}

func TestSymlinkedHomeStaysWritable(t *testing.T) {
	m := newMachine(t, with(rustAt("/var/home/u"), "/var/home/u/.cargo/registry/")...)
	m.check(os.RemoveAll(m.root + "/home"))
	m.add("/home -> var/home")
	img := m.find("PATH=~/.cargo/bin")
	wantSet(t, "binds", img.Binds, "/usr", "/var~/.cargo/bin", "/var~/.rustup")
	wantSet(t, "links", linksOf(img), "/bin -> usr/bin", "/lib -> usr/lib", "~/.cargo/bin -> /var~/.cargo/bin", "~/.rustup -> /var~/.rustup")
	wantSet(t, "caches", cachesOf(img), "cargo /var~/.cargo/registry ~/.cargo/registry")
}

func TestPrivatePartsOfSystemFolders(t *testing.T) {
	m := newMachine(t, "/usr/home/u/", "/usr/local/var/run/", "/usr/etc/npmrc", "/usr/local/etc/npmrc -> /etc/npmrc", "/etc/npmrc", "/lib64/")
	m.check(os.RemoveAll(m.root + "/home"))
	m.add("/home -> usr/home")
	img := m.find()
	wantSet(t, "binds", img.Binds, "/usr", "/lib64")
	wantSet(t, "hidden", img.Hidden, "/usr/etc/npmrc")
	wantSet(t, "hidden folders", img.HiddenDirs, "/usr/home/u", "/usr/local/var")
}

func TestWithoutAHome(t *testing.T) {
	m := newMachine(t, "/.npm/_cacache/")
	for _, home := range []string{"", "/", "relative"} {
		img := m.findFor(Request{Home: home})
		if img.Files != nil || img.Caches != nil || !slices.Equal(img.Env, []string{"PATH=/usr/bin:/bin"}) {
			t.Errorf("home %q: %+v", home, img)
		}
	}
}

func TestShell(t *testing.T) {
	m := newMachine(t, "/usr/bin/bash", "/usr/bin/zsh", "~/fish", "/usr/bin/fish -> ~/fish", "/usr/bin/text",
		"/nix/store/s/bin/nu", "/run/current-system/sw -> /nix/store/s")
	m.check(os.Chmod(m.root+"/usr/bin/text", 0o644))
	for preferred, want := range map[string]string{
		"/bin/zsh": "/bin/zsh", "/run/current-system/sw/bin/nu": "/nix/store/s/bin/nu",
		"": "/bin/bash", "zsh": "/bin/bash", "/bin/gone": "/bin/bash", "/usr/bin": "/bin/bash", "/usr/bin/text": "/bin/bash",
		"/usr/bin/fish": "/bin/bash", "/usr/../home/u/fish": "/bin/bash",
	} {
		if got := newDisk(m.root).shell(preferred); got != want {
			t.Errorf("shell(%q) = %s, want %s", preferred, got, want)
		}
	}
	if got := newDisk(newMachine(t).root).shell("/bin/zsh"); got != "/bin/sh" {
		t.Errorf("without bash: %s", got)
	}
}

func BenchmarkFind(b *testing.B) {
	m := newMachine(b, slices.Concat(pyenvAt("~/.pyenv"), rustAt("~"), goAt("/usr/local/go"), nodeAt("~/.nvm/versions/node/v22"))...)
	m.add("~/go/bin/", "~/go/pkg/mod/cache/download/", "~/.npm/_cacache/", "~/.cargo/registry/", "~/.m2/repository/",
		"~/.npmrc = registry=https://npm.example.com/")
	r := request("PATH=~/.nvm/versions/node/v22/bin:/usr/local/go/bin:~/go/bin:~/.cargo/bin:~/.pyenv/shims:~/.pyenv/bin:/usr/bin:/bin")
	for b.Loop() {
		find(newDisk(m.root), r)
	}
}
