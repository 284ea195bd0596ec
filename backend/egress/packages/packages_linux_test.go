package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHostsAreTheUsersOwn(t *testing.T) {
	home := t.TempDir()
	project := filepath.Join(home, "project")
	write := func(name, content string) {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range map[string]string{
		".npmrc":                    "registry=https://me:madeup@npm.test/\r\n@corp:registry=http://scope.test:8080/\r\n@own:registry=http://localhost:1/\r\n",
		".config/go/env":            "GOPROXY=https://go.test|second.test,direct\nGOSUMDB=sums.test+key\n",
		".config/go/telemetry/mode": "off",
		".config/pip/pip.conf":      "[global]\nindex-url = https://pip.test/simple\n",
		".config/uv/uv.toml":        "[[index]]\nurl = 'https://uv.test/simple'\n",
		".cargo/config.toml":        "[source.corp]\nregistry = 'sparse+https://cargo.test/'\n",
		".m2/settings.xml":          "<settings><mirrors><mirror><mirrorOf>*</mirrorOf><url> https://maven.test/ </url></mirror></mirrors></settings>",
		"project/.npmrc":            "registry=https://project.test/\n",
		"project/bin/npm":           "#!/bin/sh\necho '{\"registry\": \"https://project.test\"}'",

		".cargo/registry/index/used-index.test-12ab/config.json": `{"dl": "https://crates.test/{crate}"}`,
	} {
		write(name, content)
	}
	goProgram, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	env := []string{
		"HOME=" + home, "PATH=" + project + "/bin:bin:" + filepath.Dir(goProgram) + ":/usr/local/bin:/usr/bin:/bin",
		"NPM_CONFIG_USERCONFIG=" + project + "/.npmrc", "PIP_EXTRA_INDEX_URL=https://extra.test/",
	}
	t.Chdir(project)
	var f Finder
	check := func(toolchain, want string) {
		t.Helper()
		if got := f.Hosts(t.Context(), []string{toolchain}, env, project); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: want %s, got %s", toolchain, want, got)
		}
	}
	check("node", "npm.test:443 scope.test:8080")
	check("go", "go.test:443 second.test:443 sums.test:443")
	check("python", "extra.test:443 pip.test:443 uv.test:443")
	check("rust", "cargo.test:443 crates.test:443 used-index.test:443")
	check("java", "maven.test:443")
	write(".config/go/env", "GOPROXY=https://changed.test\nGOSUMDB=off\n")
	check("go", "changed.test:443")

	// With no settings, each program tells its own default.
	env = []string{"HOME=" + t.TempDir(), env[1]}
	for _, toolchain := range []string{"java", "node", "python"} {
		if len(f.Hosts(t.Context(), []string{toolchain}, env, project)) == 0 {
			t.Errorf("%s has no default", toolchain)
		}
	}
}
