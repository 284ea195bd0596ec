package paths

import "path/filepath"

// AppLock is held by the one desktop app of this home.
func (h Home) AppLock() string { return filepath.Join(h.State, "app.lock") }

// AppSocket is where the app listens for later launches, once its window is open.
func (h Home) AppSocket() string { return filepath.Join(h.State, "app.sock") }

// AppLog holds the output of an app that `draftbox app` started.
func (h Home) AppLog() string { return filepath.Join(h.State, "app.log") }

// AppWindow remembers the size and place of the app's window.
func (h Home) AppWindow() string { return filepath.Join(h.State, "window.json") }

// AppWebview holds the webview's own data, where the system lets the app choose.
func (h Home) AppWebview() string { return filepath.Join(h.State, "webview") }
