//go:build linux

package hostimage

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestPublicURL(t *testing.T) {
	for raw, want := range map[string]string{
		"https://Example.com:8443/a%2fb/":        "https://Example.com:8443/a%2fb/",
		"sparse+https://u:p@example.com/i/":      "sparse+https://example.com/i/",
		" https://token@example.com?key=1#part ": "https://example.com",
		"https://example.com/@scope/":            "https://example.com/@scope/",
		"ssh://git@example.com/i":                "ssh://git@example.com/i",
		"ssh://git:p@example.com/i":              "ssh://example.com/i",
		"https://u:12/34@example.com/":           "",
		"https://u:12/@example.com/":             "",
		"https://example.com/${TOKEN}/":          "",
		"u:p@example.com":                        "",
		"https://example.com/\nkey=1":            "",
	} {
		if got := publicURL(raw); got != want {
			t.Errorf("publicURL(%q) = %q, want %q", raw, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		u := url.URL{Scheme: "https", Host: "example.com", Path: "/r/", User: url.UserPassword(rapid.String().Draw(t, "user"), rapid.String().Draw(t, "password"))}
		if got := publicURL(u.String()); got != "https://example.com/r/" {
			t.Fatalf("publicURL(%q) = %q", u.String(), got)
		}
	})
}

func TestNpm(t *testing.T) {
	m := newMachine(t, "/usr/bin/node", "/data/npm/_cacache/",
		"/usr/etc/npmrc = registry=https://global.example.com/\n@b:registry=https://b.example.com/ ; note\n_auth=s3cret",
		"~/.npmrc = \ufeffregistry = \"https://u:s3cret@user.example.com/\"\r\n@a:registry='https://a.example.com/'\r\n"+
			"; @c:registry=https://c.example.com/\r\n@d:registry=https://s3cret:1#2@d.example.com/\r\n"+
			"//user.example.com/:_authToken=s3cret\r\ncache=/data/npm\r\n")
	img := m.find("NPM_CONFIG_REGISTRY=https://s3cret@env.example.com/")
	want := "prefix=${HOME}/.local\n@a:registry=https://a.example.com/\n@b:registry=https://b.example.com/\nregistry=https://user.example.com/\n"
	if got := fileOf(img, "~/.npmrc"); got != want {
		t.Errorf(".npmrc:\n%s\nwant:\n%s", got, want)
	}
	wantText(t, getenv(img, "npm_config_registry"), "https://env.example.com/")
	wantSet(t, "caches", cachesOf(img), "npm /data/npm/_cacache ~/.npm/_cacache")
}

func TestCargo(t *testing.T) {
	m := newMachine(t, "/data/cargo/registry/", "/data/cargo/git/db/a/FETCH_HEAD = 01 ssh://git@example.com/a",
		"/data/cargo/config.toml = \ufeff"+strings.ReplaceAll(`
[source.crates-io]
replace-with = "mirror"
[source.mirror]
registry = "sparse+https://u:s3cret@example.com/m/"
[source."git+https://s3cret@example.com/a"]
replace-with = "vendored"
[source.vendored]
directory = "vendor"
[registries]
work = { index = "sparse+https://example.com/w/", token = "s3cret", credential-provider = ["s3cret"] }
[env]
KEY = "s3cret"`, "\n", "\r\n"))
	img := m.find("CARGO_HOME=/data/cargo")
	wantText(t, fileOf(img, "~/.cargo/config.toml"), "replace-with = 'mirror'", "registry = 'sparse+https://example.com/m/'",
		"[registries.work]\nindex = 'sparse+https://example.com/w/'", "directory = '/data/vendor'")
	registry := "cargo /data/cargo/registry ~/.cargo/registry"
	wantSet(t, "caches", cachesOf(img), registry, "cargo-git /data/cargo/git/db ~/.cargo/git/db")

	m.add("/data/cargo/git/db/b/FETCH_HEAD = 01 https://s3cret@example.com/b")
	wantSet(t, "caches with a token", cachesOf(m.find("CARGO_HOME=/data/cargo")), registry)
}

func TestGo(t *testing.T) {
	m := newMachine(t, "/data/go/pkg/mod/cache/download/", "~/mod/cache/download/",
		"~/.config/go/env = GOPATH=/data/go\r\nGOPRIVATE=file.example.com\r\nGONOSUMDB=example.com\r\nGOPROXY=https://s3cret@example.com\r\n"+
			"GOFLAGS=-mod=mod -ldflags=-X=key=s3cret -tags=a,b\r\nGOSUMDB=example.com+key https://s3cret@example.com/sum\r\n")
	img := m.find("GOPRIVATE=env.example.com")
	wantSet(t, "env", img.Env[1:], "GOMODCACHE=~/go/pkg/mod", "GOFLAGS=-mod=mod -tags=a,b", "GOPRIVATE=env.example.com",
		"GONOSUMDB=example.com", "GOSUMDB=example.com+key https://example.com/sum")
	wantSet(t, "caches", cachesOf(img), "go /data/go/pkg/mod ~/go/pkg/mod")

	img = m.find("GOENV=off", "GOMODCACHE=~/mod")
	wantSet(t, "env", img.Env[1:], "GOMODCACHE=~/mod", "GOPATH=~/go")
	wantSet(t, "caches", cachesOf(img), "go ~/mod ~/mod")
	wantSet(t, "a folder that is no cache", cachesOf(m.find("GOMODCACHE=/data")))
}

const privateSettings = `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="http://example.com/settings"><!-- caf` + "\xe9" + ` -->
<localRepository> ${user.home}/repo </localRepository>
<servers><server><password>s3cret</password></server></servers>
<mirrors><mirror><id>work</id><mirrorOf>*</mirrorOf><url>https://u:s3cret@example.com/m</url></mirror></mirrors>
</settings>`

func TestMaven(t *testing.T) {
	m := newMachine(t, "~/repo/", "~/.m2/settings.xml = "+privateSettings)
	img := m.find()
	wantSet(t, "caches", cachesOf(img), "maven ~/repo ~/.m2/repository")
	wantText(t, fileOf(img, "~/.m2/settings.xml"), "<id>work</id>", "<url>https://example.com/m</url>")
	if got := fileOf(img, "~/.mavenrc"); got != mavenrc {
		t.Errorf(".mavenrc = %s", got)
	}

	m.add(with(mavenAt("/opt/m"), "/opt/m/conf/settings.xml = "+privateSettings)...)
	img = m.find("PATH=/opt/m/bin")
	wantText(t, fileOf(img, "~/.mavenrc"), "--global-settings")
	if n := strings.Count(fileOf(img, "~/.m2/settings.xml"), "<mirror>"); n != 1 {
		t.Errorf("%d mirrors, want 1", n)
	}

	for _, dir := range []string{"~", "~/.m2", "/"} {
		m.add("~/.m2/settings.xml = <settings><localRepository>" + expand(dir) + "</localRepository></settings>")
		wantSet(t, "caches with the repository at "+dir, cachesOf(m.find()))
	}
}

func TestMiseVersions(t *testing.T) {
	m := newMachine(t, "~/.local/share/mise/shims/", "~/.local/share/mise/installs/", "~/.tool-versions = ruby 3 # s3cret\r\n",
		"~/.config/mise/config.toml = [tools]\nnode='22'\npython=['3.12',{version='3.13',token='s3cret'}]\n[env]\nKEY='s3cret'")
	img := m.find("PATH=~/.local/share/mise/shims")
	wantText(t, fileOf(img, "~/.config/mise/config.toml"), "node = ['22']", "python = ['3.12', '3.13']")
	wantText(t, fileOf(img, "~/.tool-versions"), "ruby 3\n")
}

func TestUnusableSettingsAreIgnored(t *testing.T) {
	m := newMachine(t, "~/.m2/settings.xml = <settings><mirrors>", "~/.m2/repository/", "~/.config/go/",
		"~/.cargo/config.toml = a = "+strings.Repeat("[", 100_000),
		"~/.npmrc = registry=https://example.com/\n"+strings.Repeat("\n", maxSettings))
	m.check(unix.Mkfifo(m.root+expand("~/.config/go/env"), 0o600))
	img := m.find()
	wantSet(t, "caches", cachesOf(img), "maven ~/.m2/repository ~/.m2/repository")
	if got := fileOf(img, "~/.npmrc") + fileOf(img, "~/.cargo/config.toml"); got != "prefix=${HOME}/.local\n" {
		t.Errorf("carried over: %s", got)
	}
}
