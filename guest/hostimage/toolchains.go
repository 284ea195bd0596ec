//go:build linux

package hostimage

import (
	"path"
	"strings"
)

// addToolchain binds the toolchain that a folder of programs belongs to, if its
// layout is known. Managers come first, since they hold toolchains that the
// later layouts would also match.
func (f *finder) addToolchain(entry string) {
	dir := f.folder(entry)
	if dir == "" || within(dir, "/nix/store") || !f.first("folder "+dir) {
		return
	}
	if f.addPyenv(entry, dir) || f.addMise(dir) || f.addAsdf(dir) || f.addHomebrew(dir) {
		return
	}
	if base := path.Base(dir); base != "bin" && base != "condabin" {
		return
	}
	prefix := path.Dir(dir)
	if prefix == "/usr" || prefix == "/usr/local" || f.shared(prefix) {
		return
	}
	for _, add := range []func(string) bool{
		f.addCargoBin, f.addGo, f.addConda, f.addVolta, f.addNode, f.addJDK, f.addMaven, f.addGradle, f.addSdkman, f.addUvPython,
	} {
		if add(prefix) {
			// Programs find their libraries from the name that they were started by.
			if path.Base(entry) == path.Base(dir) {
				f.reach(path.Dir(entry))
			}
			return
		}
	}
}

// addToolchainHomes passes on the variables that name a toolchain, if the
// sandbox has it. Build tools use JAVA_HOME even when it is not on PATH.
func (f *finder) addToolchainHomes() {
	if java := f.folder(f.place("JAVA_HOME", "")); java != "" {
		f.addJDK(java)
	}
	if root := f.folder(f.place("GOROOT", "")); root != "" {
		f.addGoRoot(root)
	}
	for _, name := range []string{"JAVA_HOME", "GOROOT", "CONDA_PREFIX"} {
		f.setenv(name, f.reachFolder(f.place(name, "")))
	}
}

func (f *finder) addConda(prefix string) bool {
	if !f.has(prefix, "conda-meta/history") || !f.bind(prefix) {
		return false
	}
	f.hideInPython(prefix)
	return true
}

func (f *finder) addNode(prefix string) bool {
	if !f.has(prefix, "lib/node_modules") {
		return false
	}
	f.hideInNode(prefix)
	if f.has(prefix, "bin/node", "include/node", "CHANGELOG.md") {
		// An unpacked release, which is also what nvm and fnm keep.
		if nvm, ok := strings.CutSuffix(path.Dir(prefix), "/versions/node"); ok && f.has(nvm, "nvm.sh") {
			f.setenv("NVM_DIR", nvm)
		}
		return f.bind(prefix)
	}
	// Node or global packages were installed into a folder that may hold anything.
	if !f.bind(prefix + "/bin") {
		return false
	}
	f.bind(prefix + "/lib/node_modules")
	f.bind(prefix + "/include/node")
	return true
}

func (f *finder) addJDK(home string) bool {
	if !f.has(home, "release", "bin/java", "lib") || !f.bind(home) {
		return false
	}
	f.hide(home, "conf/management/jmxremote.password", "jre/lib/management/jmxremote.password")
	return true
}

func (f *finder) addMaven(home string) bool {
	if !f.has(home, "bin/m2.conf", "bin/mvn", "boot") || !f.bind(home) {
		return false
	}
	f.hideInMaven(home)
	return true
}

func (f *finder) addGradle(home string) bool {
	if !f.has(home, "bin/gradle", "lib/plugins") || !f.bind(home) {
		return false
	}
	f.hideInGradle(home)
	return true
}

// addSdkman binds one version of any other candidate, such as Kotlin.
func (f *finder) addSdkman(version string) bool {
	root, ok := strings.CutSuffix(path.Dir(path.Dir(version)), "/candidates")
	return ok && f.has(root, "bin/sdkman-init.sh") && f.bind(version)
}

// addHomebrew binds the parts of a prefix that hold programs. Its var and etc
// hold the data, sockets and passwords of services.
func (f *finder) addHomebrew(dir string) bool {
	prefix, _, inCellar := strings.Cut(dir, "/Cellar/")
	if !inCellar {
		prefix = path.Dir(dir)
	}
	if !f.has(prefix, "Cellar", "bin/brew") || f.shared(prefix) {
		return false
	}
	if f.first("homebrew " + prefix) {
		for _, part := range []string{"Cellar", "opt", "bin", "sbin", "lib", "include", "share", "etc/ca-certificates"} {
			f.bind(prefix + "/" + part)
		}
		f.reach(prefix + "/etc/openssl@3/cert.pem")
		f.each(prefix+"/Cellar/maven", func(version string) { f.hideInMaven(version + "/libexec") })
		f.each(prefix+"/Cellar/gradle", func(version string) { f.hideInGradle(version + "/libexec") })
		f.setenv("HOMEBREW_PREFIX", prefix)
	}
	return true
}
