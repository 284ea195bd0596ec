package e2e

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// appWindow waits for the app's window and gives it the keyboard, as a window manager would.
func appWindow(w *harness.World, title string) string {
	var found []string
	w.Eventually("the window "+title+" opens", func() bool { found = w.Windows(title); return len(found) > 0 })
	w.Xdotool("windowfocus", "--sync", found[0])
	return found[0]
}

func appProcesses(w *harness.World) []int {
	processes := w.Processes()
	maps.DeleteFunc(processes, func(_ int, line string) bool { return !strings.HasPrefix(line, w.Bin+"/draftbox-app") })
	return slices.Collect(maps.Keys(processes))
}

func appTokens(w *harness.World) (tokens []api.Token) {
	w.CLI("token", "ls", "--json").JSON(&tokens)
	return tokens
}

// appTerminal waits until just one terminal runs in a sandbox.
func appTerminal(w *harness.World, name string) api.Run {
	var runs []api.Run
	w.Eventually("a terminal opens in "+name, func() bool {
		runs = nil
		w.CLI("runs", name, "--json").JSON(&runs)
		runs = slices.DeleteFunc(runs, func(run api.Run) bool { return !run.TTY || run.State != api.RunRunning })
		return len(runs) == 1
	})
	return runs[0]
}

func TestAppWindow(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.InstallApp()
	w.StartDisplay()
	w.MustDraftbox("create", "--name", "box")
	w.MustDraftbox("create", "--name", "other")
	app := w.Host("draftbox-app", "/sandboxes/box/terminals?new=1").Start()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("--- the app's output\n%s%s", app.Stdout(), app.Stderr())
		}
	})
	window := appWindow(w, "Draftbox")

	shell := appTerminal(w, "box")
	// Until the terminal has the keyboard a letter is a shortcut, so try a key that is none.
	w.Eventually("the terminal has the keyboard", func() bool {
		w.Xdotool("type", "%")
		return strings.Contains(w.MustDraftbox("logs", shell.ID), "%")
	})
	w.Xdotool("key", "ctrl+u", "type", "echo typed $((6*7)) >note\n")
	w.Eventually("the typed command has its effect", func() bool { return runsSh(w, "cat note").Run().Stdout == "typed 42\n" })
	if got := w.MustDraftbox("diff", "box", "--name-status"); !strings.Contains(got, "A\tnote\n") || w.Exists("note") {
		t.Errorf("want the note in the draft alone; the draft has %q", got)
	}

	// Later launches hand over their routes, and end.
	w.MustDraftbox("app")
	w.Host("draftbox-app", "/sandboxes/other/terminals?new=1").Must()
	appTerminal(w, "other")
	if windows, tokens := w.Windows("Draftbox"), appTokens(w); len(windows) != 1 || len(tokens) != 1 || tokens[0].Name != "app" {
		t.Errorf("want one window with one token; got %v and %+v", windows, tokens)
	}

	const placed = "1010x620+70+50"
	w.Xdotool("windowsize", "--sync", window, "1010", "620", "windowmove", "--sync", window, "70", "50")
	w.Xdotool("key", "ctrl+shift+q")
	if r := app.Wait(); r.Code != 0 {
		t.Fatalf("closing the window: %s", r)
	}
	appTerminal(w, "box")
	appTerminal(w, "other")
	if tokens := appTokens(w); len(tokens) > 0 {
		t.Errorf("a token outlives the app, and keeps the manager up: %+v", tokens)
	}

	// The CLI leaves the app behind it, and the app starts the manager.
	w.MustDraftbox("shutdown")
	w.MustDraftbox("app")
	window = appWindow(w, "Draftbox")
	w.Eventually("the window is back at "+placed, func() bool { return w.Geometry(window) == placed })
	w.Eventually("the app starts the manager", func() bool { return w.Exists(w.Paths().Socket()) })
	w.Eventually("the app has a token", func() bool { return len(appTokens(w)) == 1 })
	running := appProcesses(w)
	if len(running) != 1 {
		t.Fatalf("want one app, got %v", running)
	}
	if err := syscall.Kill(running[0], syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	runsAwaitEnd(w, running[0])
	if tokens := appTokens(w); len(tokens) > 0 {
		t.Errorf("a token outlives the app's logout: %+v", tokens)
	}
}
