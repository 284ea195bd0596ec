package lima

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

var sshOptions = []string{
	"-T", "-a", "-x", "-e", "none", "-o", "BatchMode=yes", "-o", "LogLevel=ERROR", "-o", "ClearAllForwardings=yes",
	// Through Lima's shared connection the keep-alives would not be ours to set.
	"-o", "ControlMaster=no", "-o", "ControlPath=none",
	// sshd answers these itself, so half a minute without one is a hang and not mere load.
	"-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=5",
}

const (
	greeting = "draftbox-vm"
	// preamble opens every session, in Draftbox's folder in the VM. It prints a greeting with
	// the time and what is installed, and reads a line: empty, or the time to set the clock to.
	preamble = `cd "$HOME/.draftbox" 2>/dev/null || { mkdir -m 700 "$HOME/.draftbox" && cd "$HOME/.draftbox"; } || exit; ` +
		`echo; echo ` + greeting + ` $(date +%s) provisioned-* bin/*/draftbox-guest; read -r now || exit; ` +
		`[ -z "$now" ] || sudo -n date -u -s "@$now" >/dev/null </dev/null; `

	greetWithin = time.Minute
	// maxNoise is how much a shell's start-up files may print before the greeting.
	maxNoise = 64 << 10
	// maxSkew is how far the VM's clock may seem to be off, with the greeting's own delay.
	maxSkew = 3 * time.Second
)

var errTimedOut = errors.New("it does not answer")

// session is a command in the VM, over an ssh of its own.
type session struct {
	io.Reader
	stdin *os.File
	// files is what the greeting said is installed.
	files []string
	wait  func() error
	// end kills ssh and waits for it.
	end func()
	// last is the last line on stderr. It may be read once ssh has ended.
	last string
}

func (s *session) Write(data []byte) (int, error) { return s.stdin.Write(data) }

func (s *session) Close() error {
	s.end()
	return nil
}

func (s *session) has(file string) bool { return slices.Contains(s.files, file) }

// open starts a shell command in the VM, after setting the clock if that is wrong.
// ctx bounds only the opening. heard gets each line on stderr.
func (d *Driver) open(ctx context.Context, t tools, command string, heard func(string)) (*session, error) {
	// Pipes of our own, since those of exec close at the end with output unread.
	stdinEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdinEnd.Close(), stdin.Close())
	}
	l := d.layout()
	life, kill := context.WithCancel(context.Background())
	cmd := d.command(life, t, t.ssh, slices.Concat([]string{"-F", l.file(sshConfig)}, sshOptions, []string{"lima-" + l.instance, preamble + command})...)
	reader := bufio.NewReader(stdout)
	s := &session{Reader: reader, stdin: stdin}
	stderr := &steps.LineWriter{Each: func(line string) {
		s.last = steps.Clean(line)
		heard(line)
	}}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdinEnd, stdoutEnd, stderr
	wait, err := spawn(cmd)
	_, _ = stdinEnd.Close(), stdoutEnd.Close()
	s.wait = sync.OnceValue(func() error {
		defer stderr.Flush()
		return wait()
	})
	s.end = sync.OnceFunc(func() {
		kill()
		_, _, _ = s.wait(), stdin.Close(), stdout.Close()
	})
	if err != nil {
		s.end()
		return nil, err
	}

	ctx, cancel := context.WithTimeoutCause(ctx, greetWithin, errTimedOut)
	defer cancel()
	release := context.AfterFunc(ctx, s.end)
	if err = d.greet(s, reader); errors.Is(err, io.EOF) {
		err = s.failure()
	}
	if !release() {
		err = context.Cause(ctx)
	}
	if err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

func (d *Driver) greet(s *session, reader *bufio.Reader) error {
	for noise := 0; noise < maxNoise; {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		noise += len(line)
		words := strings.Fields(string(line))
		if err != nil || len(words) < 2 || words[0] != greeting {
			continue
		}
		s.files = words[2:]
		var answer string
		now := time.Now()
		seconds, _ := strconv.ParseInt(words[1], 10, 64)
		if skew := now.Sub(time.Unix(seconds, 0)); skew.Abs() > maxSkew {
			d.progress.Note(fmt.Sprintf("Setting the VM's clock, which is off by %v", skew.Abs().Round(time.Second)))
			answer = fmt.Sprintf("%d.%09d", now.Unix(), now.Nanosecond())
		}
		_, err = fmt.Fprintln(s.stdin, answer)
		return err
	}
	return errors.New("its shell prints too much as it starts")
}

// failure waits for ssh, and says why it or its command failed.
func (s *session) failure() error {
	err := cmp.Or(s.wait(), errors.New("it ended early"))
	switch {
	case strings.Contains(s.last, "timed out") || strings.Contains(s.last, "not responding"):
		return fmt.Errorf("%w: %s", errTimedOut, s.last)
	case s.last != "":
		return errors.New(s.last)
	}
	return fmt.Errorf("ssh: %w", err)
}

// remote runs a shell command in the VM to its end, and shows what it prints.
func (d *Driver) remote(ctx context.Context, t tools, within time.Duration, command string, input io.Reader) error {
	ctx, cancel := context.WithTimeoutCause(ctx, within, fmt.Errorf("it took longer than %v", within))
	defer cancel()
	s, err := d.open(ctx, t, command, d.progress.Say)
	if err != nil {
		return err
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	defer s.end()
	defer context.AfterFunc(ctx, s.end)()
	sending.Go(func() {
		// The command's own end tells whether it got enough.
		_, _ = io.Copy(s.stdin, input)
		_ = s.stdin.Close()
	})
	_, _ = io.Copy(&steps.LineWriter{Each: d.progress.Say}, s.Reader)
	switch err := s.wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return s.failure()
	}
	return nil
}

// probe returns what is installed in a VM that answers, and leaves its clock right.
func (d *Driver) probe(ctx context.Context, t tools) ([]string, error) {
	s, err := d.open(ctx, t, "true", func(string) {})
	if err != nil {
		return nil, err
	}
	defer s.end()
	ctx, cancel := context.WithTimeout(ctx, greetWithin)
	defer cancel()
	defer context.AfterFunc(ctx, s.end)()
	_ = s.stdin.Close()
	if s.wait() == nil && s.last != "" {
		// As that the clock could not be set.
		d.progress.Note(s.last)
	}
	return s.files, nil
}
