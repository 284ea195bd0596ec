package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/draftbox-dev/draftbox/backend/cli/launch"
)

// Desktop is all that the page can call, as window.go.main.Desktop.
// frontend/src/desktop.ts is the other side.
type Desktop struct{ shell *shell }

// Connect joins the manager. It starts one only if start is set, so that a
// reconnection does not undo `draftbox shutdown`.
func (d *Desktop) Connect(start bool) (Connection, error) {
	return d.shell.session.connect(context.Background(), start)
}

// PickFolder asks for a folder, and returns "" if the user cancels.
func (d *Desktop) PickFolder(start string) (string, error) {
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		start, _ = os.UserHomeDir()
	}
	return runtime.OpenDirectoryDialog(d.shell.window(), runtime.OpenDialogOptions{Title: "Choose a project", DefaultDirectory: start})
}

// OpenExternal opens an http or https link in the user's browser.
func (d *Desktop) OpenExternal(link string) error { return openBrowser(link) }

// InitialRoute returns the route of the command line, once, or "".
func (d *Desktop) InitialRoute() string { return d.shell.route.take() }

// SetFocused tells whether the user is at the window, and so sees its prompts.
func (d *Desktop) SetFocused(focused bool) { d.shell.notices.focused.Store(focused) }

func openBrowser(link string) error {
	return betweenAssets(func() error { return launch.Browser(link) })
}

// problemJSON is an error as the page gets it: Wails passes on only a message.
func problemJSON(err error) any {
	data, _ := json.Marshal(asProblem(err))
	return string(data)
}
