package e2e

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// appScript writes a program, in a folder of the world's own. A shell does it,
// since a file that this process had open while another test forked may be busy.
func appScript(w *harness.World, name, script string) {
	w.Host("sh", "-c", `mkdir -p "${0%/*}" && cat >"$0" && chmod 755 "$0"`, filepath.Join(w.Dir, name)).Stdin("#!/bin/sh\n" + script + "\n").Must()
}

// appBrowser stands in for the user's browser, and returns a wait for the links that it was given.
func appBrowser(w *harness.World) (opened func() string) {
	file := filepath.Join(w.Dir, "opened")
	appScript(w, "browser/xdg-open", `printf '%s\n' "$@" >>`+file)
	w.Setenv("PATH", filepath.Join(w.Dir, "browser")+":"+w.Getenv("PATH"))
	return func() string {
		w.Eventually("the browser opens", func() bool { return w.Exists(file) && strings.HasSuffix(w.Read(file), "\n") })
		return w.Read(file)
	}
}

// appCopy returns a folder with these of the programs, and so without the others.
func appCopy(w *harness.World, programs ...string) string {
	dir := w.Mkdir(filepath.Join(w.Dir, "bin"))
	for _, program := range programs {
		w.Host("cp", filepath.Join(w.Bin, program), dir).Must()
	}
	return dir
}

func TestUIPrintsAOneTimeLink(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	opened := appBrowser(w)
	w.MustDraftbox("create", "--name", "box")
	odd := w.Mkdir(filepath.Join(w.Home, "a b+c&d#é%"))
	w.Mkdir(filepath.Join(odd, ".git"))
	fragment := func(command *harness.Command) url.Values {
		t.Helper()
		r := command.Run()
		rest, ours := strings.CutPrefix(r.Stdout, w.Endpoint()+"/#")
		values, err := url.ParseQuery(strings.TrimSuffix(rest, "\n"))
		if r.Code != 0 || r.Stderr != "" || !ours || err != nil || values.Get("signin") == "" {
			t.Fatalf("want only a link: %v, %s", err, r)
		}
		return values
	}

	for want, command := range map[string]*harness.Command{
		"/sandboxes/box":         w.CLI("ui", "box"),
		"/sandboxes/box/changes": w.CLI("ui", "box", "--tab", "changes", "--print").Env("DISPLAY=none"),
		"":                       w.CLI("ui").In(w.Home),
	} {
		if got := fragment(command).Get("next"); got != want {
			t.Errorf("next is %q, want %q", got, want)
		}
	}
	link := fragment(w.CLI("ui").In(w.Mkdir(filepath.Join(odd, "src"))))
	if next, err := url.Parse(link.Get("next")); err != nil || next.Path != "/" || next.Query().Get("project") != odd {
		t.Errorf("next is %q, want the project %q: %v", link.Get("next"), odd, err)
	}
	for _, status := range []int{http.StatusCreated, http.StatusUnauthorized} {
		apiWant(t, w.HTTP("").Do("POST", "/v1/signins/redeem", api.Redeem{Code: link.Get("signin")}), status)
	}

	// None of those had both a display and leave to open it.
	if printed := w.CLI("ui").Env("DISPLAY=none").Must(); opened() != printed {
		t.Errorf("the browser got %q, want only %q", opened(), printed)
	}
	appScript(w, "browser/xdg-open", "echo noise; exit 3")
	if r := w.CLI("ui").Env("DISPLAY=none").Run(); r.Code != 0 || !strings.HasPrefix(r.Stdout, "http://") || strings.Contains(r.Stdout, "noise") {
		t.Errorf("want the link though the browser fails: %s", r)
	}
	wantRefusal(t, w.Draftbox("ui", "nothing"), 1, "nothing")
	wantRefusal(t, w.Draftbox("ui", "box", "--tab", "change"), 1, "--tab changes")
	wantRefusal(t, w.Draftbox("ui", "--tab", "changes"), 1, "name of a sandbox")
}

func TestAppSaysWhyItDoesNotOpen(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.InstallApp()
	wantRefusal(t, w.Draftbox("app"), 1, "no display", "draftbox ui")
	wantRefusal(t, w.Host("draftbox-app").Run(), 1, "no display", "draftbox ui")
	wantRefusal(t, w.Host("draftbox-app", "https://example.com").Run(), 1, "not a route")

	w.Setenv("DISPLAY", "none")
	wantRefusal(t, w.Draftbox("app"), 1, "did not start: the display cannot be opened", "draftbox ui")
	wantRefusal(t, w.Draftbox("app", "nothing"), 1, "nothing")
	alone := w.Host(filepath.Join(appCopy(w, "draftbox"), "draftbox"), "app")
	wantRefusal(t, alone.Run(), 1, "draftbox-app is not beside", "make app", "draftbox ui")
	appScript(w, "bin/draftbox-app", `printf 'error while loading\n\033[31mlibwebkit' >&2; exit 127`)
	r := alone.Run()
	if wantRefusal(t, r, 1, "error while loading", "libwebkit", "make app"); strings.Contains(r.Stderr, "\x1b") {
		t.Errorf("an escape code got through: %q", r.Stderr)
	}
}
