package cli

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestOutcomes(t *testing.T) {
	const lines = "\n  draftbox diff box\n  draftbox apply box\n"
	changed, ignored := api.Summary{Changes: 1}, api.Summary{Ignored: 2, Held: 1}
	refused := api.Errorf(api.CodeConflict, "f changed").Hintf("Look.")
	for name, c := range map[string]struct {
		after      api.AfterRun
		code, want int
		outcome    api.Outcome
		says       string
	}{
		"plain":   {after: api.AfterReview},
		"removed": {after: api.AfterRemove, code: 3, want: 3, outcome: api.Outcome{Summary: ignored}},
		"dropped": {after: api.AfterReview, outcome: api.Outcome{Summary: ignored},
			says: "draftbox: dropped 2 git-ignored files and 1 write that apply leaves out; --keep keeps the sandbox\n"},
		"commits": {after: api.AfterReview, outcome: api.Outcome{Kept: true, Summary: api.Summary{Changes: 2, Commits: true}},
			says: "draftbox: kept sandbox box with 2 changes and new commits" + lines +
				"  draftbox apply box --branch BRANCH    # the commits, in place of the files\n"},
		"applied": {after: api.AfterApply, outcome: api.Outcome{Applied: &api.ApplyResult{Applied: make([]api.Change, 2)}},
			says: "draftbox: applied 2 changes\n"},
		"refused": {after: api.AfterApply, want: 125, outcome: api.Outcome{Kept: true, Summary: changed, Error: refused},
			says: "draftbox: f changed\nhint: Look.\ndraftbox: kept sandbox box with 1 change" + lines},
		"failed": {after: api.AfterApply, code: 2, want: 2, outcome: api.Outcome{Kept: true, Summary: changed},
			says: "draftbox: nothing was applied, because the command failed\ndraftbox: kept sandbox box with 1 change" + lines},
	} {
		var out strings.Builder
		equal(t, name, reportOutcome(&out, "box", c.after, api.Run{ExitCode: &c.code, Outcome: &c.outcome}), exitCode(c.want))
		equal(t, name, out.String(), c.says)
	}
}

func TestProbesAreNamedOnlyOnFailure(t *testing.T) {
	for code, want := range []string{"mount", "mount, io_uring_setup"} {
		var out strings.Builder
		reportEnd(&out, api.Run{ExitCode: &code, Denied: []api.Denial{{Name: "mount"}, {Name: "io_uring_setup", Probe: true}}})
		equal(t, "line", out.String(), "draftbox: denied system calls: "+want+"\n")
	}
}

func TestStartNamesAFewHiddenFiles(t *testing.T) {
	sandbox := api.Sandbox{
		Hidden: []api.Text{"a\n", "b", "c", "d", "e", "f"}, Hides: 5000,
		Warnings: []api.Warning{{Message: "new"}, {Message: "old", Repeated: true}},
	}
	const always = "draftbox: hidden from the sandbox: a\\n, b, c, d, e and 4995 more\ndraftbox: warning: new\n"
	for repeated, want := range map[bool]string{false: always, true: always + "draftbox: warning: old\n"} {
		var out strings.Builder
		reportStart(&out, sandbox, repeated)
		equal(t, "report", out.String(), want)
	}
}

func TestDetachKeys(t *testing.T) {
	for typed, want := range map[string]string{
		"ab\x10\x11cd": "ab", "\x10\x10\x11": "\x10", "a\x10b\x11": "a\x10b\x11", "a\x10": "a\x10",
	} {
		for _, keys := range []io.Reader{strings.NewReader(typed), iotest.OneByteReader(strings.NewReader(typed))} {
			detached, left := make(chan struct{}), false
			got, err := io.ReadAll(&detachReader{from: bufio.NewReader(keys), detached: detached})
			select {
			case <-detached:
				left = true
			default:
			}
			equal(t, "error", err, nil)
			equal(t, "passed on", string(got), want)
			equal(t, "detached", left, want != typed)
		}
	}
}
