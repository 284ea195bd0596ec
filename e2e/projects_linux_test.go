package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// projectsPatience is enough to compile Go's standard library on a busy machine.
const projectsPatience = 8 * time.Minute

// projectsBuild runs a script in a new sandbox on dir, and returns its stdout.
// Draftbox must have refused nothing, said nothing and left the project as it was.
func projectsBuild(t *testing.T, w *harness.World, dir, script string, env ...string) string {
	t.Helper()
	w.Commit(dir)
	created := w.CLI("create").In(dir).Env(env...).Run()
	if created.Code != 0 || created.Stderr != "" {
		t.Fatalf("create: %s", created)
	}
	name := strings.TrimSpace(created.Stdout)
	// With the command's own stderr out of the way, whatever is left is Draftbox's.
	result := w.CLI("exec", name, "--", "sh", "-ec", "exec 2>&1; "+script).In(dir).Within(projectsPatience).Run()
	if result.Code != 0 || result.Stderr != "" {
		t.Fatalf("%s: %s", script, result)
	}
	var runs []api.Run
	w.CLI("runs", name, "--json").JSON(&runs)
	for _, denial := range runs[0].Denied {
		if !denial.Probe {
			t.Errorf("%s was denied %s", script, denial.Name)
		}
	}
	if status := w.Host("git", "status", "--porcelain", "--ignored").In(dir).Must(); status != "" {
		t.Errorf("the project has changed:\n%s", status)
	}
	w.MustDraftbox("rm", "-f", name)
	return result.Stdout
}

func projectsCopy(w *harness.World, name string) string {
	w.Copy(filepath.Join("testdata/projects", name), name)
	return w.Path(name)
}

// projectsListing changes with any write beneath dir.
func projectsListing(w *harness.World, dir string) string {
	return w.Host("find", dir, "-printf", `%p %s %m %U %C@\n`).Must()
}

// projectsPaths lists the user's PATH, and the system's too where that gives
// another program: a version manager's and the distribution's both count.
func projectsPaths(w *harness.World, program string) (paths []string) {
	var found []string
	for _, path := range []string{w.Getenv("PATH"), harness.SystemPath} {
		if at := w.Shell("command -v " + program).Env("PATH=" + path).Run(); at.Code == 0 && !slices.Contains(found, at.Stdout) {
			found, paths = append(found, at.Stdout), append(paths, "PATH="+path)
		}
	}
	return paths
}

// projectsEach builds a project with each installation of a program.
func projectsEach(t *testing.T, w *harness.World, project, program, script string, want ...string) {
	t.Helper()
	dir, paths := projectsCopy(w, project), projectsPaths(w, program)
	if len(paths) == 0 {
		t.Fatalf("%s is not installed; `make test` installs it", program)
	}
	for _, path := range paths {
		version := w.Host(program, "--version").In(dir).Env(path).Must()
		wantText(t, projectsBuild(t, w, dir, program+" --version; "+script, path), append(want, version)...)
	}
}

func TestProjects(t *testing.T) {
	t.Parallel()
	for _, who := range harness.Everyone() {
		t.Run(string(who), func(t *testing.T) {
			t.Parallel()
			w := harness.New(t, who, harness.WithToolchains())
			t.Run("python", func(t *testing.T) {
				projectsEach(t, w.For(t), "python", "python3", "python3 -m venv v; v/bin/python -m unittest", "Ran 3 tests", "\nOK\n")
			})
			t.Run("rust", func(t *testing.T) {
				projectsEach(t, w.For(t), "rust", "cargo", "cargo test", "test sums ... ok", "total (line 3) ... ok")
			})
			t.Run("cargo's cache", func(t *testing.T) { projectsCargoCache(t, w.For(t)) })
			t.Run("c", func(t *testing.T) { projectsEach(t, w.For(t), "c", "cc", "make", "total 5050") })
			t.Run("java", func(t *testing.T) { projectsJava(t, w.For(t)) })
			t.Run("node", func(t *testing.T) { projectsNode(t, w.For(t)) })
		})
	}
}

func projectsJava(t *testing.T, w *harness.World) {
	w.Write(filepath.Join(w.Home, ".m2/repository/test/example/parent/1/parent-1.pom"),
		"<project><modelVersion>4.0.0</modelVersion><groupId>test.example</groupId><artifactId>parent</artifactId>"+
			"<version>1</version><packaging>pom</packaging></project>")
	output := projectsBuild(t, w, projectsCopy(w, "java"),
		"javac -d out src/main/java/example/Total.java; java -cp out example.Total; mvn -o -B validate")
	wantText(t, output, "total 5050", "BUILD SUCCESS")
}

func projectsNode(t *testing.T, w *harness.World) {
	dir, registry := projectsCopy(w, "node"), projectsRegistry(t)
	w.Write(filepath.Join(w.Home, ".npmrc"), "registry="+registry.URL+"/\naudit=false\nfund=false\nupdate-notifier=false\n")
	w.Host("npm", "install").In(dir).Must()
	registry.Close()
	w.Remove(filepath.Join(dir, "node_modules"))
	cache := filepath.Join(w.Home, ".npm")
	before := projectsListing(w, cache)
	wantText(t, projectsBuild(t, w, dir, "npm ci && npm test"), "added 1 package", "pass 1")
	if projectsListing(w, cache) != before {
		t.Error("the user's npm cache has changed")
	}
}

func projectsCargoCache(t *testing.T, w *harness.World) {
	crate := projectsTarball(t, map[string]string{
		"shout-1.0.0/Cargo.toml": "[package]\nname = \"shout\"\nversion = \"1.0.0\"\n",
		"shout-1.0.0/src/lib.rs": "pub const WORD: &str = \"LOUD\";\n",
	})
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(crate) }))
	defer registry.Close()
	index, dir := w.Mkdir("../crates"), w.Mkdir("../needs-crate")
	w.WriteAll(map[string]string{
		index + "/config.json":         fmt.Sprintf(`{"dl": %q}`, registry.URL),
		index + "/sh/ou/shout":         fmt.Sprintf(`{"name": "shout", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256(crate)),
		dir + "/Cargo.toml":            "[package]\nname = \"user\"\nversion = \"0.1.0\"\n[dependencies]\nshout = \"1\"\n",
		dir + "/src/main.rs":           "fn main() { println!(\"{}\", shout::WORD); }\n",
		w.Home + "/.cargo/config.toml": fmt.Sprintf("[source.crates-io]\nreplace-with = \"mirror\"\n[source.mirror]\nregistry = \"file://%s\"\n", index),
	})
	w.Commit(index)
	w.Host("cargo", "fetch").In(dir).Must()
	wantText(t, projectsBuild(t, w, dir, "cargo run"), "Compiling shout", "LOUD")
}

func projectsTarball(t *testing.T, files map[string]string) []byte {
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	_, err := zipped.Write(rootfsTar(files))
	if err := errors.Join(err, zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return tarball.Bytes()
}

// projectsRegistry serves the one package that the Node project needs.
func projectsRegistry(t *testing.T) *httptest.Server {
	tarball := projectsTarball(t, map[string]string{
		"package/package.json": `{"name": "shout", "version": "1.0.0"}`,
		"package/index.js":     `module.exports = (text) => text.toUpperCase();`,
	})
	sum := sha512.Sum512(tarball)
	routes := http.NewServeMux()
	routes.HandleFunc("/shout/-/shout-1.0.0.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball) })
	routes.HandleFunc("/shout", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"name": "shout", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "shout", "version": "1.0.0",
			"dist": {"tarball": "http://%s/shout/-/shout-1.0.0.tgz", "integrity": "sha512-%s"}}}}`, r.Host, base64.StdEncoding.EncodeToString(sum[:]))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server
}

func TestProjectsDraftboxItself(t *testing.T) {
	t.Parallel()
	const module = "github.com/draftbox-dev/draftbox/"
	packages := []string{module + "backend/guard/mask", module + "guest/hostimage"}
	folders, err := exec.Command("go", append([]string{"list", "-deps", "-test", "-f", "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}"}, packages...)...).Output()
	root, rootErr := filepath.Abs("..")
	if err := errors.Join(err, rootErr); err != nil {
		t.Fatal(err)
	}
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		w.CopyGoModules(packages...)
		// The module cache is the one folder of Go's that a sandbox is lent.
		flags := w.CopyCompiledStd(filepath.Join(w.Getenv("GOMODCACHE"), "compiled"), packages...)
		for _, file := range []string{"go.mod", "go.sum"} {
			w.Write(file, w.Read(filepath.Join(root, file)))
		}
		for _, folder := range slices.Sorted(strings.Lines(string(folders))) {
			folder = strings.TrimSpace(folder)
			if name, ok := strings.CutPrefix(folder, root+"/"); ok && !w.Exists(name) {
				w.Copy(folder, name)
			}
		}
		before := projectsListing(w, w.Getenv("GOMODCACHE"))
		output := projectsBuild(t, w, w.Project, "export GOCACHE=$GOMODCACHE/compiled GOFLAGS='"+strings.ReplaceAll(flags, "'", `'\''`)+"'; "+
			"go test -vet=off -short "+strings.Join(packages, " "))
		for _, name := range packages {
			wantText(t, output, "ok  \t"+name)
		}
		if projectsListing(w, w.Getenv("GOMODCACHE")) != before {
			t.Error("the user's module cache has changed")
		}
	}, harness.WithToolchains())
}
