package e2e

import (
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func terminalWantRestored(t *testing.T, p *harness.Process, code int) {
	t.Helper()
	if got := p.Wait(); got.Code != code {
		t.Errorf("want exit code %d, got %s", code, got)
	}
	const cooked = unix.ICANON | unix.ECHO | unix.ISIG
	if modes := p.Termios(); modes.Lflag&cooked != cooked || modes.Oflag&unix.OPOST == 0 {
		t.Errorf("the terminal is left raw: %+v", modes)
	}
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Setenv("SHELL", "/bin/bash")
		sub := runsIn(t, w)
		sub("shell", func(t *testing.T, w *harness.World) {
			p := w.CLI("shell", "box").StartPTY()
			ask := func(line, answer string) {
				p.Send(line + "\r")
				p.Expect(answer)
				p.Expect("ok> ")
			}
			ask(`PS1='ok''> '; stty size`, "24 80")
			if p.Termios().Lflag&unix.ICANON != 0 {
				t.Error("the terminal is not raw")
			}
			ask(`echo $TERM $((1+1)) >/dev/tty; echo $((2+2))x >/dev/stderr`, "xterm 2\r\n4x")
			p.Resize(50, 132)
			ask(`until [ "$(stty size)" != "24 80" ]; do :; done; stty size`, "50 132")

			p.Send("sleep 100\r")
			sleeper := runsAwait(w, "sleep 100")
			p.Send("\x1a")
			p.Expect("Stopped")
			p.Expect("ok> ")
			p.Send("fg\r")
			w.Eventually("the job goes on", func() bool { return w.Tasks()[sleeper].State != 'T' })
			p.Send("\x03")
			p.Expect("ok> ")
			ask("echo code $?", "code 130")

			p.Send("yes\r")
			w.Eventually("the flood is under way", func() bool { return len(p.Stdout()) > 1<<20 })
			p.Send("\x03")
			p.Expect("ok> ")
			ask("echo code $?", "code 130")
			p.Send("exit 9\r")
			terminalWantRestored(t, p, 9)
		})
		sub("every ending restores the modes", func(t *testing.T, w *harness.World) {
			terminalWantRestored(t, w.CLI("run", "--", "no-such-program").StartPTY(), 127)
			terminalWantRestored(t, w.CLI("exec", "absent", "--", "true").StartPTY(), 125)
			terminalWantRestored(t, w.CLI("run", "--timeout", "50ms", "--", "sleep", "600").StartPTY(), 124)
			p := runsSh(w, "echo ready; exec sleep 600").StartPTY()
			p.Expect("ready")
			p.Signal(syscall.SIGTERM)
			terminalWantRestored(t, p, 143)
		})
		sub("attach and detach", func(t *testing.T, w *harness.World) {
			id := runsDetach(w, `echo ready; while read x; do echo "got $x"; done; exit 4`, "-t")
			p := w.CLI("attach", "box").StartPTY()
			p.Expect("ready")
			p.Send("one\r")
			p.Expect("got one")
			p.Send("\x10\x11")
			p.Expect("detached from " + id)
			terminalWantRestored(t, p, 0)

			p = w.CLI("attach", id).StartPTY()
			p.Expect("got one")
			p.Send("two\r")
			p.Expect("got two")
			p.CloseInput()
			terminalWantRestored(t, p, 4)
		})
		sub("pipes", func(t *testing.T, w *harness.World) {
			runsWant(t, w.CLI("shell", "box").Stdin("test -t 0 || echo $0; exit 3").Run(), 3, "/bin/bash\n", "")
			if got := runsSh(w, "test -t 0 && wc -c", "-t").Stdin("abc").Run(); got.Code != 0 || !strings.HasSuffix(got.Stdout, "3\r\n") {
				t.Errorf("a terminal fed from a pipe: %s", got)
			}
		})
	})
}
