package e2e

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePrefix = "github.com/draftbox-dev/draftbox/"

// An importRule limits the imports of some packages. Draftbox's own are named
// from the module's root, and a name covers the packages beneath it. Test files
// are free of the rules, since they wire real parts together.
type importRule struct {
	// The rule binds the packages in from, less those in exempt.
	from, exempt string
	// They may not import what is in deny ("*" is all but the standard library), unless it is in allow.
	deny, allow string
	// linked extends the rule to what they import indirectly.
	linked bool
	why    string
}

const (
	workPackages = "backend/draft backend/project backend/egress backend/image backend/setup"
	workReason   = "draft, project, egress, image and setup do not know each other; sandbox sequences them"
)

var importRules = []importRule{
	{
		from: "backend/api", deny: "*",
		why: "every program and face shares these types, so they use only the standard library",
	},
	{
		from: "backend/spelling", deny: "*",
		why: "the CLI and the manager both suggest spellings, so it depends on neither",
	},
	{
		from: "backend/paths", deny: "backend guest", allow: "backend/api backend/paths",
		why: "the client and the manager both name files with it, so it depends on neither",
	},
	{
		from: "backend/client", deny: "backend guest", allow: "backend/client backend/api backend/paths",
		why: "a client knows the manager only by its API",
	},
	{
		from: "backend/cli backend/cmd/draftbox", deny: "backend guest", allow: "backend/cli backend/client backend/api backend/paths backend/spelling",
		why: "the CLI has no private door: all that it does is a documented route",
	},
	{
		from: "backend/cmd/draftbox", linked: true,
		deny: "github.com/labstack/echo github.com/danielgtaylor/huma modernc.org/sqlite github.com/hashicorp/yamux " +
			"github.com/open-policy-agent/opa github.com/wailsapp/wails frontend",
		why: "the CLI starts for every command, and these libraries add milliseconds to each start",
	},
	{
		from: "app guest backend/cmd/draftbox", linked: true, deny: "go.opentelemetry.io github.com/prometheus",
		why: "only the manager counts and traces: these libraries would slow the start of each command and each PID 1",
	},
	{
		from: "app backend guest", linked: true, deny: "google.golang.org/grpc",
		why: "traces go out as plain HTTP, and gRPC would add megabytes and milliseconds to the manager's start",
	},
	{
		from: "backend", exempt: "backend/metrics backend/tracing", deny: "go.opentelemetry.io github.com/prometheus",
		why: "labels are bounded in one place, and what a span holds is masked in one place",
	},
	{
		from: "backend/metrics backend/tracing", deny: "backend guest", allow: "backend/api backend/guard/mask backend/guard/profile",
		why: "metrics and traces are told what happens, and ask no service",
	},
	{
		from: "app backend guest", exempt: "backend/image", deny: "github.com/google/go-containerregistry",
		why: "all that a registry sends is checked in one place, and no other program pays for the library",
	},
	{
		from: "app backend guest", exempt: "backend/guard/secret", deny: "github.com/zalando/go-keyring",
		why: "the keychain is reached in one place, which bounds the wait and never starts a bus",
	},
	{
		from: "guest", linked: true, deny: "github.com/klauspost/compress/zstd github.com/klauspost/compress/s2",
		why: "the guest is PID 1 of every sandbox, and these compute tables at each start",
	},
	{
		from: "backend", exempt: "backend/cmd backend/cli backend/client", deny: "backend/cli backend/client",
		why: "the manager serves its clients and does not depend on them",
	},
	{
		from: "guest", deny: "backend",
		why: "the guest does and the manager decides: policy, secrets and the database stay off the machine",
	},
	{
		from: "backend", deny: "guest", allow: "guest/wire guest/tree guest/fault guest/heap guest/logfile",
		why: "the manager runs on any system and reaches a guest only by the protocol",
	},
	{
		from: "guest/wire guest/tree guest/heap guest/logfile", deny: "guest", allow: "guest/wire guest/tree",
		why: "the manager links these on any system, and the rest of the guest is for Linux",
	},
	{
		from: "backend", exempt: "backend/cmd/draftboxd backend/server", deny: "backend/server",
		why: "faces only translate, so nothing beneath them depends on one",
	},
	{
		from: "backend", exempt: "backend/cmd/draftboxd backend/server backend/sandbox", deny: "backend/sandbox",
		why: "imports point one way: server, then sandbox, then the packages that do the work",
	},
	{
		from: "backend/server", deny: workPackages + " backend/machine backend/tool",
		why: "rights are checked once, behind the faces, and a face that went round sandbox could forget them",
	},
	{
		from: "backend/server/e2b", deny: "*", allow: "backend/api backend/guard/auth backend/sandbox backend/tracing guest/wire",
		why: "E2B's framing is a few lines, and a protobuf runtime would slow each start of the manager",
	},
	{
		from: "backend/sandbox/", deny: "backend/store backend/event backend/guard/auth",
		why: "sandbox checks the rights and keeps the records, and hands the packages in its folder only what they work on",
	},
	{from: "backend/draft", deny: workPackages, allow: "backend/draft", why: workReason},
	{from: "backend/project", deny: workPackages, allow: "backend/project", why: workReason},
	{from: "backend/egress", deny: workPackages, allow: "backend/egress", why: workReason},
	{
		from: "backend/preset", deny: "backend guest", allow: "backend/api backend/paths backend/guard",
		why: "a preset is data about an agent, and reads the user's files without knowing any sandbox",
	},
	{
		from: "backend/tool", deny: "backend guest", allow: "backend/tool backend/api backend/paths backend/guard",
		why: "it runs the user's MCP servers and knows no sandbox, so that every call comes through the rules in sandbox",
	},
	{
		from: "backend/admission", deny: "*", allow: "backend/api",
		why: "the queue orders work without knowing what it is, and sandbox alone says what is costly",
	},
	{from: "backend/setup", deny: workPackages, why: workReason},
	{from: "backend/image", deny: workPackages, allow: "backend/image", why: workReason},
	{
		from: "backend/machine backend/store", deny: workPackages, linked: true,
		why: "machine and store serve the packages that do the work, and know none of them",
	},
	{
		from: "backend/guard", deny: "backend/server backend/sandbox backend/machine " + workPackages, linked: true,
		why: "a guard is asked for an answer and calls no service, so it can be judged alone",
	},
	{
		from: "backend", exempt: "backend/cmd/draftboxd backend/machine/", deny: "backend/machine/",
		why: "nothing above backend/machine knows which kind of machine it has; only the wiring picks a driver",
	},
	{
		from: "app backend guest", exempt: "backend/machine/kube", deny: "k8s.io",
		why: "a cluster is one kind of machine, and only its driver knows of pods",
	},
	{
		from: "backend guest", exempt: "backend/server", deny: "frontend",
		why: "only the manager's listener and the app serve the UI",
	},
	{
		from: "app", linked: true, deny: "backend guest", allow: "backend/api backend/client backend/paths backend/cli/launch",
		why: "the app is a window around the UI, and knows the manager only by its API",
	},
	{
		from: "backend guest", deny: "app github.com/wailsapp/wails", linked: true,
		why: "only the app has a window, and the other programs must start where there is no desktop",
	},
	{
		from: "app backend guest", deny: "e2e",
		why: "test code is no part of the programs",
	},
}

// coveredBy reports whether one of the names covers pkg. A name that ends in a
// slash covers only what is beneath it.
func coveredBy(names, pkg string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		return name == "*" || pkg == name || strings.HasPrefix(pkg, strings.TrimSuffix(name, "/")+"/")
	})
}

// An importGraph gives each package's direct imports, less the standard library.
type importGraph map[string][]string

// breaches returns each chain of imports that breaks the rule.
func (r importRule) breaches(graph importGraph) (chains []string) {
	for _, pkg := range slices.Sorted(maps.Keys(graph)) {
		if !coveredBy(r.from, pkg) || coveredBy(r.exempt, pkg) {
			continue
		}
		seen := map[string]bool{}
		var visit func(pkg, chain string)
		visit = func(pkg, chain string) {
			for _, next := range graph[pkg] {
				if seen[next] {
					continue
				}
				seen[next] = true
				if coveredBy(r.deny, next) && !coveredBy(r.allow, next) {
					chains = append(chains, chain+" -> "+next)
				} else if r.linked {
					visit(next, chain+" -> "+next)
				}
			}
		}
		visit(pkg, pkg)
	}
	return chains
}

func loadImportGraph(t *testing.T, goos string) importGraph {
	t.Helper()
	list := outputAtRoot(t, []string{"GOOS=" + goos, "CGO_ENABLED=0"},
		"go", "list", "-deps", "-f", `{{if not .Standard}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...")
	graph := importGraph{}
	for line := range strings.Lines(strings.ReplaceAll(list, modulePrefix, "")) {
		if fields := strings.Fields(line); len(fields) > 0 {
			graph[fields[0]] = fields[1:]
		}
	}
	for pkg, imports := range graph {
		graph[pkg] = slices.DeleteFunc(imports, func(name string) bool { return graph[name] == nil })
	}
	return graph
}

func outputAtRoot(t testing.TB, env []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = "..", append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, stderr.String())
	}
	return string(stdout)
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	for _, goos := range []string{"linux", "darwin", "windows"} {
		t.Run(goos, func(t *testing.T) {
			graph := loadImportGraph(t, goos)
			if !slices.Contains(graph["backend/cmd/draftbox"], "backend/cli") {
				t.Fatalf("the graph lacks the CLI, so the rules would hold of nothing: %v", graph)
			}
			for _, rule := range importRules {
				for _, chain := range rule.breaches(graph) {
					t.Errorf("%s\n\tis forbidden: %s", chain, rule.why)
				}
			}
		})
	}
}

func TestImportRulesCatchBreaches(t *testing.T) {
	t.Parallel()
	for chain, forbidden := range map[string]bool{
		"backend/api example.com/library":                              true,
		"backend/cli backend/store":                                    true,
		"backend/cli backend/paths":                                    false,
		"backend/cmd/draftbox backend/cli github.com/labstack/echo/v4": true,
		"backend/cmd/draftboxd github.com/labstack/echo/v4":            false,
		"backend/cli frontend":                                         true,
		"backend/server frontend":                                      false,
		"app frontend":                                                 false,
		"app backend/client":                                           false,
		"app backend/store":                                            true,
		"backend/server github.com/wailsapp/wails/v2":                  true,
		"guest/pid1 backend/api":                                       true,
		"backend/draft guest/layer":                                    true,
		"backend/draft guest/tree":                                     false,
		"backend/draft/patch backend/project":                          true,
		"backend/draft backend/draft/patch":                            false,
		"backend/store backend/sandbox":                                true,
		"backend/guard/auth backend/event backend/machine":             true,
		"backend/sandbox backend/machine/local":                        true,
		"backend/machine backend/machine/local":                        true,
		"backend/sandbox backend/machine":                              false,
		"backend/cmd/draftboxd backend/machine/local":                  false,
	} {
		graph, packages := importGraph{}, strings.Fields(chain)
		for i, pkg := range packages[1:] {
			graph[packages[i]] = []string{pkg}
		}
		if got := slices.ContainsFunc(importRules, func(r importRule) bool { return len(r.breaches(graph)) > 0 }); got != forbidden {
			t.Errorf("%s: forbidden is %v, want %v", chain, got, forbidden)
		}
	}
}

func TestTopLevelIsFixed(t *testing.T) {
	t.Parallel()
	allowed := strings.Fields("app frontend backend guest lima-templates build e2e docs wails.json go.mod go.sum Makefile README.md SECURITY.md CONTRIBUTING.md LICENSE")
	entries, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || slices.Contains(allowed, name) {
			continue
		}
		// What git ignores is the developer's own.
		if exec.CommandContext(t.Context(), "git", "-C", "..", "check-ignore", "-q", "--", name).Run() != nil {
			t.Errorf("%s is at the top level, which is fixed so that everything has one obvious place: %v", name, allowed)
		}
	}
}
