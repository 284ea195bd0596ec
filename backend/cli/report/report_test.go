package report

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/paths"
)

func TestWhatIsPrivateIsShortened(t *testing.T) {
	home := filepath.Join(t.TempDir(), "ann")
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "USER": "ann", "PWD": home, "DB_PASS": "pear", "SOME": "a-long-value", "SHORT": "not",
		"https_proxy": "bob:made-up@proxy.test:3128", "ALL_PROXY": "socks5://bob:other@proxy.test",
	} {
		t.Setenv(name, value)
	}
	own := findPrivate()
	for text, want := range map[string]string{
		"open " + home + "/a: not here":             "open ~/a: not here",
		"ann cannot plan /mnt/ann/annex as ann":     "$USER cannot plan /mnt/$USER/annex as $USER",
		"pear and a-long-value":                     "$DB_PASS and $SOME",
		"via socks5://bob:other@proxy.test":         "via $ALL_PROXY",
		"bad password made-up":                      "bad password [masked]",
		`Get "https://key@a.test/b?sig=1": refused`: `Get "https://[masked]@a.test/b?[masked]": refused`,
		"ssh://u:p/w@d@a.test and http://b.test/c":  "ssh://[masked]@a.test and http://b.test/c",
	} {
		if got := own.shorten(maskURLs(text)); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestLongWordsAreMasked(t *testing.T) {
	const plain = "é machine_not_reachable_now DRAFTBOX_MACHINE_SILENCE 0.1.0-dev.20260101000000.gabcdef0 "
	if got := maskLongWords(plain + "AKIAMADEUPMADEUPMADE=sk-made-up-0000000000000"); got != plain+"[masked]=[masked]" {
		t.Errorf("got %q", got)
	}
}

// withoutManager returns the manager's log as a report has it.
func withoutManager(t *testing.T, log string) string {
	t.Helper()
	home := paths.Home{State: t.TempDir()}
	if err := os.WriteFile(home.Log(), []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	r := Report{Logs: []Log{readLog("log", home.Log())}}
	r.conceal(t.Context(), nil)
	return strings.Join(r.Logs[0].Lines, "\n")
}

func TestWithoutAManagerOnlyOurOwnWordsAreKept(t *testing.T) {
	got := withoutManager(t, `{"time":"T","level":"WARN","msg":"failed a request","status":500,"path":"/v1/hush","error":"write hush: `+syscall.ENOSPC.Error()+`"}
hush
panic: hush
goroutine 1 [running]:
main.(*T).open({0x68757368, 0x4})
	a/main.go:12 +0x1d
draftboxd: the database is newer
hint: Upgrade.
`)
	want := `T WARN failed a request error=[withheld]: ` + syscall.ENOSPC.Error() + ` path=[withheld] status=500
[withheld]
[withheld]
goroutine 1 [running]:
main.(*T).open(...)
	a/main.go:12 +0x1d
draftboxd: the database is newer
hint: Upgrade.`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestALogsEndIsBounded(t *testing.T) {
	line := func(msg string) string { return `{"time":"T","level":"INFO","msg":"` + msg + `"}` + "\n" }
	const frame = "main.f()\n\ta.go:1\n"
	for name, c := range map[string]struct{ log, has string }{
		"many lines":   {line("old") + strings.Repeat(line("more"), 20_000) + line("last"), "last"},
		"long lines":   {line("old") + strings.Repeat(line(strings.Repeat("a ", 2000)), 50) + line("last"), "last"},
		"no line end":  {line("old") + strings.Repeat("\x00", 2*readBytes), ""},
		"a long crash": {"fatal error: out of memory\n" + strings.Repeat(frame, 1000), "fatal error: out of memory"},
		"a torn crash": {line("old") + strings.Repeat(frame, 100_000), "a.go:1"},
	} {
		if got := withoutManager(t, c.log); len(got) > maxLogBytes || strings.Contains(got, "old") || !strings.Contains(got, c.has) {
			t.Errorf("%s: got %d bytes: %.200q", name, len(got), got)
		}
	}
}

func TestAnErrorLosesTheOutputThatItQuotes(t *testing.T) {
	log := logOf("log", []string{`{"time":"T","level":"WARN","msg":"m","error":"a \"server\" ended:\nits output"}`}, nil)
	if got := log.entries[0].whole; got != `T WARN m error=a "server" ended:` {
		t.Errorf("got %q", got)
	}
}
