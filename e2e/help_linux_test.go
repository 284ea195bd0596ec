package e2e

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func wantEqual(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got\n%s\nwant\n%s", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%.8000s", part, text)
		}
	}
}

// wantResult checks an exit code, all of stdout, and parts of stderr.
func wantResult(t *testing.T, got harness.Result, code int, stdout string, inStderr ...string) {
	t.Helper()
	if got.Code != code || got.Stdout != stdout {
		t.Errorf("want exit code %d and %q, got %s", code, stdout, got)
	}
	wantText(t, got.Stderr, inStderr...)
}

// wantRefusal checks that a command failed with a cause, a hint, no data and no crash.
func wantRefusal(t *testing.T, got harness.Result, code int, causes ...string) {
	t.Helper()
	wantResult(t, got, code, "", append(causes, "\nhint: ")...)
	if !strings.HasPrefix(got.Stderr, "draftbox") || strings.Contains(got.Stderr, "goroutine") {
		t.Errorf("want Draftbox's own words, got %s", got)
	}
}

// wantChecks runs the doctor. An empty field matches any check, and a message or a hint may be a part.
func wantChecks(t *testing.T, w *harness.World, wanted ...api.Check) {
	t.Helper()
	var checks []api.Check
	w.CLI("doctor", "--json").JSON(&checks)
	for _, want := range wanted {
		if !slices.ContainsFunc(checks, func(c api.Check) bool {
			return (want.Name == "" || c.Name == want.Name) && (want.Status == "" || c.Status == want.Status) &&
				strings.Contains(c.Message, want.Message) && strings.Contains(c.Hint, want.Hint)
		}) {
			t.Errorf("no check is like %+v: %+v", want, checks)
		}
	}
}

// shIn prepares a script for a sandbox.
func shIn(w *harness.World, sandbox, script string) *harness.Command {
	return w.CLI("exec", sandbox, "--", "sh", "-c", script)
}

// sumLine is what sha256sum prints for its input.
func sumLine(input string) string { return fmt.Sprintf("%x  -\n", sha256.Sum256([]byte(input))) }

// copyTool copies a folder of build/tools, which the user may not reach. Links spare a copy of up to 700 MB.
func copyTool(t *testing.T, from, to string) {
	t.Helper()
	outputAtRoot(t, nil, "sh", "-c", `cp -al "$0" "$1" 2>/dev/null || { rm -rf "$1" && cp -a "$0" "$1"; }`, from, to)
}
