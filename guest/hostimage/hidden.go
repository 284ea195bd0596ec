//go:build linux

package hostimage

import (
	"slices"
	"strings"
)

// hide notes files in dir that may hold credentials.
func (f *finder) hide(dir string, names ...string) {
	for _, name := range names {
		if p := f.file(join(dir, name)); p != "" {
			f.secrets = append(f.secrets, p)
		}
	}
}

// hideAll notes every file directly in dir.
func (f *finder) hideAll(dir string) { f.hide(dir, f.list(dir)...) }

// each calls visit with every entry of dir, such as each installed version.
func (f *finder) each(dir string, visit func(string)) {
	for _, name := range f.list(dir) {
		visit(join(dir, name))
	}
}

func (f *finder) hideInNode(prefix string) { f.hide(prefix, "etc/npmrc") }

func (f *finder) hideInPython(prefix string) {
	f.hide(prefix, "pip.conf")
	if f.has(prefix, "conda-meta") {
		f.hideInConda(prefix)
		f.each(prefix+"/envs", f.hideInConda)
	}
}

func (f *finder) hideInConda(prefix string) {
	// The last two are where conda's manual has people keep an environment's variables.
	f.hide(prefix, ".condarc", "condarc", ".mambarc", "pip.conf", "etc/npmrc", "pkgs/urls", "pkgs/urls.txt",
		"conda-meta/state", "etc/conda/activate.d/env_vars.sh")
	f.hideAll(prefix + "/condarc.d")
	f.hideInMaven(prefix + "/opt/maven")
}

func (f *finder) hideInGradle(home string) {
	f.hide(home, "gradle.properties")
	for _, name := range f.list(home + "/init.d") {
		if name != "readme.txt" {
			f.hide(home, "init.d/"+name)
		}
	}
}

// hideInClone covers the settings of a toolchain that was cloned with a token.
func (f *finder) hideInClone(dir string) {
	if config := f.text(dir + "/.git/config"); holdsCredentials(config) {
		f.hide(dir, ".git/config")
	}
}

// hideInInstalls covers the toolchains of mise or asdf.
func (f *finder) hideInInstalls(installs string) {
	f.each(installs+"/node", f.hideInNode)
	f.each(installs+"/nodejs", f.hideInNode)
	f.each(installs+"/python", f.hideInPython)
	// mise keeps the archive's own top folder, and asdf strips it.
	for tool, hide := range map[string]func(string){"maven": f.hideInMaven, "gradle": f.hideInGradle} {
		f.each(installs+"/"+tool, func(version string) {
			hide(version)
			for _, name := range f.list(version) {
				if strings.Contains(name, tool+"-") {
					hide(version + "/" + name)
				}
			}
		})
	}
}

func (f *finder) addHidden() {
	for _, prefix := range []string{"/usr", "/usr/local"} {
		f.hide(prefix, "etc/npmrc", "pip.conf", ".condarc")
	}
	f.hide(f.cargoHome(), "credentials.toml", "credentials", "config.toml", "config")
	for _, p := range f.secrets {
		if f.bound(p) {
			f.img.Hidden = append(f.img.Hidden, p)
		}
	}
	// Services installed in /usr/local keep their data and sockets in its var.
	for _, dir := range []string{"/usr/local/var", f.home} {
		if dir = f.folder(dir); f.bound(dir) && dir != f.home && !withinAny(dir, standardPath) && !slices.Contains(f.img.Binds, dir) {
			f.img.HiddenDirs = append(f.img.HiddenDirs, dir)
		}
	}
	f.img.Hidden = slices.DeleteFunc(f.img.Hidden, func(p string) bool { return withinAny(p, f.img.HiddenDirs) })
	slices.Sort(f.img.Hidden)
	f.img.Hidden = slices.Compact(f.img.Hidden)
}
