package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// appWithProbe builds the app with testdata/webview as its page.
func appWithProbe(t *testing.T, w *harness.World) string {
	t.Helper()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	replace := map[string]string{}
	for _, name := range []string{"index.html", "probe.js"} {
		replace[filepath.Join(root, "frontend/dist/ui", name)] = filepath.Join(root, "e2e/testdata/webview", name)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	program := filepath.Join(appCopy(w, "draftboxd"), "draftbox-app")
	if err := harness.BuildApp(program, "-overlay", w.Write(filepath.Join(w.Dir, "overlay.json"), string(overlay))); err != nil {
		t.Fatal(err)
	}
	return program
}

func TestAppWebviewIsConfined(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	// After this Wails is compiled, so only the page is new.
	w.InstallApp()
	program, opened := appWithProbe(t, w), appBrowser(w)
	told := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/tell" {
			t.Errorf("the webview asked for %s", r.URL)
			return
		}
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer server.Close()
	w.StartDisplay()
	app := w.Host(program, "/"+strings.TrimPrefix(server.URL, "http://127.0.0.1:")).Start()
	expect := func(lines ...string) {
		t.Helper()
		for _, want := range lines {
			select {
			case got := <-told:
				if got != want {
					t.Errorf("the page says %q, want %q", got, want)
				}
			case <-time.After(harness.Patience):
				t.Fatalf("the page never said %q\n%s", want, app.Stderr())
			}
		}
	}

	expect("language: en-US", "inline script: refused", "eval: refused", "fetch: refused", "script: refused", "image: refused",
		`route again: ""`, "join: unavailable", "open a file: invalid_request", "open a page: allowed", "listening: true")
	if got := opened(); got != server.URL+"/page\n" {
		t.Errorf("the browser got %q", got)
	}

	w.Host(program, "/leave").Must()
	app.ExpectStderr("refused to leave")
	w.Host(program, "/where").Must()
	expect("at: wails://wails/")

	appWindow(w, "Draftbox")
	w.Xdotool("key", "ctrl+shift+F10", "Down", "Return")
	expect("command: sandbox.new")

	w.Host(program, "/pick").Must()
	appWindow(w, "Choose a project")
	w.Xdotool("key", "Escape")
	expect(`picked: ""`)

	w.Host(program, "/save").Must()
	appWindow(w, "Save the file")
	saved := filepath.Join(w.Home, "saved.txt")
	// The dialog takes no answer until it has read its folder.
	w.Eventually("the download is saved", func() bool {
		w.Xdotool("key", "Return")
		return w.Exists(saved) && w.Read(saved) == "from a sandbox"
	})
}
