package e2e

import (
	"encoding/base64"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/report"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// reportOf returns the report as Markdown, having checked that neither it nor the JSON holds a canary.
func reportOf(t *testing.T, w *harness.World, canaries []string, env ...string) string {
	t.Helper()
	markdown, asJSON := w.CLI("doctor", "--report").Env(env...).Run(), w.CLI("doctor", "--report", "--json").Env(env...).Run()
	for _, r := range []harness.Result{markdown, asJSON} {
		if r.Code != 0 || !strings.Contains(r.Stderr, "Read the report before you post it") {
			t.Fatalf("doctor --report: %s", r)
		}
		for _, canary := range append(canaries, "\x1b", "\u202e", w.Getenv("HOME")) {
			if strings.Contains(r.Stdout, canary) {
				t.Errorf("the report holds %q:\n%s", canary, r.Stdout)
			}
		}
	}
	fence := ""
	for line := range strings.Lines(markdown.Stdout) {
		switch ticks := strings.TrimSuffix(strings.TrimSpace(line), "text"); {
		case fence != "" && strings.HasPrefix(ticks, fence):
			fence = ""
		case fence != "":
		case strings.HasPrefix(line, "```"):
			fence = ticks
		case line != "\n" && (line[0] != '#' || strings.Contains(line, "escaped")):
			t.Errorf("%q is outside the code fences", line)
		}
	}
	return markdown.Stdout
}

func TestReportHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const (
		stored, quoted = "plum-tree-canary", `pear"tree\canary`
		key, variable  = "ghp_madeUpMadeUpMadeUp0123456789", "quince-canary"
		proxy          = "http://bob:fig-canary@127.0.0.1:9"
	)
	long := strings.Repeat("long canary ", 40)
	w := harness.New(t, harness.User)
	w.Setenv("MADE_UP", variable)
	w.Setenv("https_proxy", proxy)
	w.Setenv("USER", "ann-example")
	w.Repo(map[string]string{"a.txt": "content-canary\n"})
	for name, value := range map[string]string{"STORED": stored, "QUOTED": quoted, "LONG": long} {
		w.CLI("secret", "set", name).Stdin(value).Must()
	}
	token := w.Token("viewer")
	w.MustDraftbox("create", "work", "--secret", "STORED:env", "--env", "MADE_UP")
	w.MustDraftbox("exec", "work", "--", "sh", "-c", `cat a.txt; echo output-canary "$STORED" "$MADE_UP"`)
	w.MustDraftbox("create", "idle")
	w.MustDraftbox("stop", "idle")
	// Each is pasted where a name belongs, and the refusal is logged.
	encoded := base64.RawURLEncoding.EncodeToString([]byte(stored))
	for _, pasted := range []string{
		stored, quoted, long, encoded, token, key, variable, proxy, "https://cherry-canary@example.test/?sig=date-canary", w.Getenv("HOME") + "/a", "ann-example", "\x1b[2J\u202e",
	} {
		w.HTTP(token).Do("GET", "/v1/sandboxes/"+url.PathEscape(pasted), nil)
	}
	w.Draftbox("cp", "work:absent", ".")
	w.Eventually("the logs hold what is to be masked", func() bool {
		return strings.Contains(w.ManagerLog(), stored) && strings.Contains(w.ManagerLog(), "[2J") && strings.Contains(w.GuestLog(), "refused a call")
	})
	// As a crash would leave it.
	log, err := os.OpenFile(w.Paths().Log(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if _, err := log.WriteString("panic: " + stored + " " + key + "\n```\n# escaped\n````\n# escaped\n"); err != nil {
		t.Fatal(err)
	}
	canaries := []string{"canary", encoded, token, key, "ann-example"}

	wantText(t, reportOf(t, w, canaries),
		api.Version, "Linux ", "bubblewrap", "cgroups", "a trial command ran", "local, running", "running  1\nstopped  1\n", "refused a call",
		"path=/v1/sandboxes/[masked] ", "$MADE_UP", "~/a", "$USER", `\x1b[2J\u202e`, "panic: [masked] [masked]", "\n# escaped\n")
	var parsed report.Report
	if w.CLI("doctor", "--report", "--json").JSON(&parsed); parsed.Format != 1 || parsed.Sandboxes[api.Stopped] != 1 || len(parsed.Notes) > 0 {
		t.Errorf("the JSON is %+v", parsed)
	}

	// With the secrets locked, the manager runs but cannot mask them.
	w.CLI("secret", "key", "passphrase").Stdin("made-up passphrase").Must()
	w.MustDraftbox("shutdown")
	wantText(t, reportOf(t, w, canaries), "stopped  2\n", "free text is withheld", "path=[withheld]", "code=not_found")

	w.MustDraftbox("shutdown")
	w.Write(w.Paths().Database(), strings.Repeat("not a database\n", 1000))
	wantText(t, reportOf(t, w, canaries), "bubblewrap", "fail  manager", "\ndraftboxd: ", "The manager did not answer", "code=not_found", "refused a call")
	wantText(t, reportOf(t, w, canaries, "DRAFTBOX_LOG_LEVEL="+key), "is no level for --log-level")
}
