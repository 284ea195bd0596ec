//go:build linux

package harness

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const appProgram = "draftbox-app"

// BuildApp builds the desktop app into a file that every user can run. Its flags
// are the Makefile's, so that Wails, which takes minutes, is compiled once.
func BuildApp(file string, flags ...string) error {
	args := append([]string{"-trimpath", "-tags", "desktop,production,webkit2_41", "-o", file}, flags...)
	if err := goBuild("1", append(args, module+"/app")...); err != nil {
		return err
	}
	return os.Chmod(file, 0o755)
}

var installApp sync.Mutex

// InstallApp puts the desktop app beside the other programs, for every world.
func (w *World) InstallApp() {
	w.t.Helper()
	installApp.Lock()
	defer installApp.Unlock()
	app := filepath.Join(w.Bin, appProgram)
	if _, err := os.Stat(app); !errors.Is(err, os.ErrNotExist) {
		return
	}
	if given := os.Getenv(BinVar); given != "" {
		w.t.Fatalf("%s is not in %s: run `make app`", appProgram, given)
	}
	w.check(BuildApp(app))
}

// StartDisplay gives the world an X server of its own, with no window manager and no D-Bus.
func (w *World) StartDisplay() {
	w.t.Helper()
	// One entry, for any address and display: each field but the first has its length before it.
	authority := filepath.Join(w.Home, ".Xauthority")
	w.Write(authority, "\xff\xff\x00\x00\x00\x00\x00\x12MIT-MAGIC-COOKIE-1\x00\x10"+rand.Text()[:16])
	server := w.Host("Xvfb", "-displayfd", "1", "-auth", authority, "-nolisten", "tcp", "-noreset", "-screen", "0", "1600x1000x24").
		Within(10 * Patience).Start()
	w.t.Cleanup(func() {
		// Asked nicely it removes its socket. Its clients end with it.
		_ = server.cmd.Process.Signal(syscall.SIGTERM)
		<-server.done
	})
	w.Setenv("DISPLAY", ":"+server.ExpectMatch(`(\d+)\n`)[1])
	w.Setenv("XAUTHORITY", authority)
	w.Setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
	w.Setenv("NO_AT_BRIDGE", "1")
	w.Setenv("DRAFTBOX_APP_CONSOLE", "1")
}

// Xdotool runs xdotool on the world's display.
func (w *World) Xdotool(args ...string) string {
	w.t.Helper()
	return w.Host(append([]string{"xdotool"}, args...)...).Must()
}

// Windows returns the ids of the visible windows that have this title.
func (w *World) Windows(title string) []string {
	w.t.Helper()
	return strings.Fields(w.Host("xdotool", "search", "--onlyvisible", "--name", "^"+title+"$").Run().Stdout)
}

// Geometry returns a window's size and place, as WIDTHxHEIGHT+X+Y.
func (w *World) Geometry(window string) string {
	w.t.Helper()
	var id, x, y, width, height int
	_, err := fmt.Sscanf(w.Xdotool("getwindowgeometry", "--shell", window), "WINDOW=%d\nX=%d\nY=%d\nWIDTH=%d\nHEIGHT=%d", &id, &x, &y, &width, &height)
	w.check(err)
	return fmt.Sprintf("%dx%d+%d+%d", width, height, x, y)
}
