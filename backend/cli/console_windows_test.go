package cli

import (
	"os"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

// ownScreen makes stdout a console's screen that nobody sees.
func ownScreen(t *testing.T) windows.Handle {
	// It fails if there is a console already.
	_, _, _ = kernel32.NewProc("AllocConsole").Call()
	const textMode = 1
	screen, _, err := kernel32.NewProc("CreateConsoleScreenBuffer").Call(windows.GENERIC_READ|windows.GENERIC_WRITE, 0, 0, textMode, 0)
	if windows.Handle(screen) == windows.InvalidHandle {
		t.Fatal(err)
	}
	stdout, file := os.Stdout, os.NewFile(screen, "screen")
	os.Stdout = file
	t.Cleanup(func() { os.Stdout, _ = stdout, file.Close() })
	return windows.Handle(screen)
}

func TestTheConsoleObeysEscapesUntilItIsRestored(t *testing.T) {
	screen := ownScreen(t)
	mode := func() (mode uint32) {
		_ = windows.GetConsoleMode(screen, &mode)
		return mode
	}
	const raw = windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING | windows.DISABLE_NEWLINE_AUTO_RETURN
	before, restoreEscapes, restoreOutput := mode(), obeyEscapes(), rawOutput()
	during := mode()
	restoreOutput()
	if restoreEscapes(); during&raw != raw || mode() != before {
		t.Errorf("the modes are %#x, %#x and %#x", before, during, mode())
	}
}

func TestAResizeOfTheConsoleIsNoticed(t *testing.T) {
	screen, signals := ownScreen(t), make(chan os.Signal, backlog)
	notifyResize(signals)
	window := windows.SmallRect{Right: 39, Bottom: 9}
	if ok, _, err := kernel32.NewProc("SetConsoleWindowInfo").Call(uintptr(screen), 1, uintptr(unsafe.Pointer(&window))); ok == 0 {
		t.Fatal(err)
	}
	select {
	case received := <-signals:
		_, forwarded := identify(received)
		if size, _ := terminalSize(); forwarded || size.Rows != 10 || size.Cols != 40 {
			t.Errorf("%v came with the size %+v", received, size)
		}
	case <-time.After(30 * time.Second):
		t.Error("nothing was noticed")
	}
}
