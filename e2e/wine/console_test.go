//go:build linux && wine

package wine_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// giveConsole makes a terminal the input of cmd, and Wine makes a console of it.
func giveConsole(t *testing.T, cmd *exec.Cmd) (*os.File, *screen) {
	terminal, inner, err := pty.Open()
	check(t, err)
	t.Cleanup(func() { _, _ = inner.Close(), terminal.Close() })
	// Wine would leave signals on, even beneath a raw console.
	modes, err := unix.IoctlGetTermios(int(inner.Fd()), unix.TCGETS)
	check(t, err)
	modes.Lflag &^= unix.ISIG
	check(t, unix.IoctlSetTermios(int(inner.Fd()), unix.TCSETS, modes))
	check(t, pty.Setsize(terminal, &pty.Winsize{Rows: 31, Cols: 101}))
	cmd.Stdin, cmd.SysProcAttr = inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	shown := new(screen)
	go func() { _, _ = io.Copy(shown, terminal) }()
	return terminal, shown
}

// screen collects a terminal's output.
type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) await(t *testing.T, want string) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		s.mu.Lock()
		text := s.text.String()
		s.mu.Unlock()
		if strings.Contains(text, want) {
			return
		} else if time.Now().After(end) {
			t.Fatalf("the screen lacks %q: %q", want, text)
		}
	}
}
