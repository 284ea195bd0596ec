package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/preset"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// docsProject is the project that the manual's examples are about.
var docsProject = map[string]string{
	".gitignore":        ".env\ndist\nnode_modules\n",
	".env":              "API_KEY=made-up\n",
	"Makefile":          "test:\n\tgrep -q Hel greeting.txt\n",
	"package.json":      `{"name": "myproject", "scripts": {"format": "sed -i 's/ *$//' src/*.js notes.txt", "dev": "sleep 600"}}`,
	"package-lock.json": `{"name": "myproject", "lockfileVersion": 3, "packages": {"": {"name": "myproject"}}}`,
	"greeting.txt":      "Helo, world\n",
	"notes.txt":         "A note. \n",
	"src/a.js":          "a(); \n",
	"src/b.js":          "b(); \n",
}

// A docsReader types a page's examples.
type docsReader struct {
	*harness.World
	t   *testing.T
	dir string
	// names has what each made-up name of the page has turned out to be.
	names map[string]string
	// waiting is the command that needs an approval.
	waiting *harness.Process
}

func docsNewReader(t *testing.T) *docsReader {
	w := harness.New(t, harness.User)
	w.Project = w.Mkdir(filepath.Join(w.Home, "myproject"))
	w.Repo(docsProject)

	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("an example used the network: %s %s", r.Method, r.RequestURI)
	}))
	t.Cleanup(outside.Close)
	w.Setenv("ALL_PROXY", outside.URL)
	w.Setenv("NO_PROXY", "127.0.0.1")
	w.Setenv("npm_config_registry", outside.URL)
	w.Setenv("DRAFTBOX_EDITOR", "true")

	// This is where its own installer puts it. TestRealCodingAgentsWorkWithoutTheirKeys runs the real one.
	agent := w.Write(filepath.Join(w.Home, ".local/share/claude/versions/1"), "#!/bin/sh\nsed -i s/Helo/Hello/ greeting.txt && echo Done.\n")
	w.Setenv("PATH", filepath.Dir(w.Symlink(agent, filepath.Join(w.Home, ".local/bin/claude")))+":"+w.Getenv("PATH"))
	return &docsReader{World: w, t: t, dir: w.Project, names: map[string]string{}}
}

// shell prepares a script that starts where the last one ended.
func (r *docsReader) shell(script string) *harness.Command {
	for madeUp, name := range r.names {
		script = strings.ReplaceAll(script, madeUp, name)
	}
	return r.Host("bash", "-e", "-o", "pipefail", "-c", "exec 2>&1\n"+script+`pwd > "$0"`, filepath.Join(r.Dir, "folder")).In(r.dir)
}

func (r *docsReader) enter(script string) string {
	r.t.Helper()
	if strings.Contains(script, "draftbox agent claude") {
		r.CLI("secret", "set", "ANTHROPIC_API_KEY", "--host", "api.anthropic.com").Stdin("made-up-key").Must()
	}
	output := r.shell(script).Must()
	r.dir = strings.TrimSpace(r.Read(filepath.Join(r.Dir, "folder")))
	r.t.Logf("$ %s%s", script, output)
	return strings.ReplaceAll(output, r.Home, "/home/me")
}

func (r *docsReader) follow(block docsBlock) {
	if block.language() != "console" {
		r.enter(block.text)
		return
	}
	steps := block.steps()
	for i, step := range steps {
		if i == len(steps)-1 && strings.HasSuffix(block.kind, " waits") {
			r.startWaiting(step.command)
			return
		}
		if output := r.enter(step.command); !docsMatch(step.shown, output, r.names) {
			r.t.Errorf("$ %sis shown with\n%sand prints\n%s", step.command, step.shown, output)
		}
	}
	if r.waiting != nil {
		if result := r.waiting.Wait(); result.Code != 0 {
			r.t.Errorf("the command that waited: %s", result)
		}
		r.waiting = nil
	}
}

func (r *docsReader) startWaiting(command string) {
	r.waiting = r.shell(command).StartPTY()
	r.Eventually("an approval waits", func() bool {
		if r.waiting.Ended() {
			r.t.Fatalf("$ %sdid not wait: %s", command, r.waiting.Wait())
		}
		var approvals []api.Approval
		r.CLI("approvals", "--json").JSON(&approvals)
		return len(approvals) > 0
	})
}

var (
	docsMadeUp = regexp.MustCompile(`(\w+[_-])x7kq`)
	docsAge    = regexp.MustCompile(`\b\d+[smhd] ago`)
	// An ordinary user may have no cgroups, which the manual does not take for granted.
	docsUnenforced = regexp.MustCompile(`(?m)^draftbox: warning: this machine cannot enforce the default limits.*\n(hint: .*\n)?`)
)

// docsMatch reports whether output is as shown, and adds the generated names in it to names.
func docsMatch(shown, output string, names map[string]string) bool {
	plain := func(line string) string {
		return docsAge.ReplaceAllString(strings.Join(strings.Fields(line), " "), "AGE") + "\n"
	}
	pattern, got := "", ""
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
			continue
		}
		pattern += docsMadeUp.ReplaceAllString(strings.ReplaceAll(regexp.QuoteMeta(plain(line)), `\.\.\.`, ".*"), `(${1}\w+)`)
	}
	for line := range strings.Lines(docsUnenforced.ReplaceAllString(output, "")) {
		got += plain(line)
	}
	match := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(got)
	if match == nil {
		return false
	}
	for i, madeUp := range docsMadeUp.FindAllString(shown, -1) {
		if known, ok := names[madeUp]; ok && known != match[i+1] {
			return false
		}
		names[madeUp] = match[i+1]
	}
	return true
}

func TestDocsOutputIsMatchedClosely(t *testing.T) {
	t.Parallel()
	const shown = "kept a-x7kq, 5s ago\n...\n  diff a-x7kq ...\n"
	for output, want := range map[string]bool{
		"kept a-1, 2m ago\ndiff   a-1 now\n":             true,
		"kept a-1, 2m ago\nmore\nlines\ndiff a-1 now\n":  true,
		"kept a-1, 2m ago\ndiff a-2 now\n":               false,
		"lost a-1, 2m ago\ndiff a-1 now\n":               false,
		"kept a-1, 2m ago\ndiff a-1 now\nand an error\n": false,
		"a warning\nkept a-1, 2m ago\ndiff a-1 now\n":    false,
	} {
		if got := docsMatch(shown, output, map[string]string{}); got != want {
			t.Errorf("%q: got %v", output, got)
		}
	}
}

func TestDocsExamplesRun(t *testing.T) {
	t.Parallel()
	for _, page := range docsPages(t) {
		blocks := slices.DeleteFunc(page.blocks, func(b docsBlock) bool { return !b.runs() && b.kind != "given" })
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(page.path), func(t *testing.T) {
			t.Parallel()
			reader := docsNewReader(t)
			for _, block := range blocks {
				reader.follow(block)
			}
			if reader.waiting != nil {
				t.Error("the page ends while a command waits")
			}
		})
	}
}

func TestDocsFilesLoadAndRoutesExist(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	var document struct{ Paths map[string]map[string]any }
	w.Host(filepath.Join(w.Bin, "draftboxd"), "--openapi").JSON(&document)
	route := regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) (/v1/[\w{}/-]+)`)
	counts := map[string]int{}
	for _, page := range docsPages(t) {
		for _, span := range page.spans {
			if m := route.FindStringSubmatch(span); m != nil {
				if counts["routes"]++; document.Paths[m[2]][strings.ToLower(m[1])] == nil {
					t.Errorf("%s names %s, which is no route", page.path, m[0])
				}
			}
		}
		for _, block := range page.blocks {
			profile := block.text
			switch block.kind {
			case "yaml":
			case "rego":
				profile = fmt.Sprintf("policy: [%q]\n", w.Write("shown.rego", block.text))
			case "yaml preset":
				presets := preset.Library{Dir: filepath.Dir(w.Write("presets/shown.yaml", block.text))}
				if _, err := presets.Get("shown"); err != nil {
					t.Errorf("%s: %v", page.path, err)
				}
				counts[block.kind]++
				continue
			default:
				continue
			}
			counts[block.kind]++
			if result := w.Draftbox("profile", "check", w.Write("shown.yaml", profile)); result.Code != 0 {
				t.Errorf("%s:\n%s%s", page.path, block.text, result)
			}
		}
	}
	if t.Log(counts); len(counts) < 4 {
		t.Error("a kind of example was never found")
	}
}
