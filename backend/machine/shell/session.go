package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

// Options make ssh a plain pipe that asks nothing. They outrank any config.
var Options = []string{
	"-T", "-a", "-x", "-e", "none", "-o", "BatchMode=yes", "-o", "LogLevel=ERROR", "-o", "ClearAllForwardings=yes",
	// Through a shared connection the keep-alives would not be ours to set, and one that persists would hold our pipes.
	"-o", "ControlMaster=no", "-o", "ControlPath=none",
}

const (
	// GreetWithin bounds the opening of a session.
	GreetWithin = time.Minute
	// MaxNoise is how much a session may print while it opens, with its shell's start-up files.
	MaxNoise = 64 << 10
	// maxSaid lines hold ssh's longest warning.
	maxSaid = 32
)

// The ways in which a session fails to open, other than by a [Failure].
var (
	ErrTimedOut = errors.New("it does not answer")
	ErrNoisy    = errors.New("its shell prints too much as it starts")
)

var errEnded = errors.New("ssh has ended")

// Failure is the end of an ssh that did not do its work.
type Failure struct {
	// Said is the last lines on stderr, made clean.
	Said []string
	// Err is usually an [exec.ExitError], with 255 for a failure of ssh's own.
	Err error
}

func (f *Failure) Error() string {
	if len(f.Said) == 0 {
		return "ssh: " + f.Err.Error()
	}
	return f.Said[len(f.Said)-1]
}

func (f *Failure) Unwrap() error { return f.Err }

// Session is a command on the machine, over an ssh of its own.
type Session struct {
	reader *bufio.Reader
	stdin  *os.File
	noise  int
	wait   func() error
	end    func()
	// said may be read once ssh has ended.
	said []string
}

func (s *Session) Read(data []byte) (int, error) { return s.reader.Read(data) }

func (s *Session) Write(data []byte) (int, error) {
	n, err := s.stdin.Write(data)
	if err != nil {
		// The pipe's own error would tell a user nothing.
		err = errEnded
	}
	return n, err
}

// Wait returns once ssh has ended.
func (s *Session) Wait() error { return s.wait() }

// Close kills ssh and waits for it.
func (s *Session) Close() error {
	s.end()
	return nil
}

// Open starts the ssh that command makes, and returns once greet has. ctx bounds
// only the opening. heard gets each line on stderr.
func Open(ctx context.Context, command func(context.Context) *exec.Cmd, heard func(string), greet func(*Session) error) (*Session, error) {
	// Pipes of our own, since those of exec close at the end with output unread.
	stdinEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdinEnd.Close(), stdin.Close())
	}
	life, kill := context.WithCancel(context.Background())
	cmd := command(life)
	s := &Session{reader: bufio.NewReaderSize(stdout, 8<<10), stdin: stdin}
	stderr := &steps.LineWriter{Each: func(line string) {
		s.said = append(s.said[max(0, len(s.said)-maxSaid+1):], steps.Clean(line))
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

	ctx, cancel := context.WithTimeoutCause(ctx, GreetWithin, ErrTimedOut)
	defer cancel()
	release := context.AfterFunc(ctx, s.end)
	err = greet(s)
	if errors.Is(err, errEnded) || errors.Is(err, io.EOF) {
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

// Await skips to a line whose first word is marker, past whatever a login script prints, and returns the rest of it.
func (s *Session) Await(marker string) (string, error) {
	for s.noise < MaxNoise {
		line, err := s.reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		s.noise += len(line)
		if word, rest, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " "); err == nil && word == marker {
			return rest, nil
		}
	}
	return "", ErrNoisy
}

// failure waits for ssh, and says why it or its command failed.
func (s *Session) failure() error {
	err := cmp.Or(s.wait(), errors.New("it ended early"))
	f := &Failure{s.said, err}
	if last := f.Error(); strings.Contains(last, "timed out") || strings.Contains(last, "not responding") {
		return fmt.Errorf("%w: %w", ErrTimedOut, f)
	}
	return f
}

// Finish gives the command all of its input, waits for its end and closes the session. show gets each line on stdout.
func (s *Session) Finish(ctx context.Context, within time.Duration, input io.Reader, show func(string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, within, fmt.Errorf("it took longer than %v", within))
	defer cancel()
	var sending sync.WaitGroup
	defer sending.Wait()
	defer s.end()
	defer context.AfterFunc(ctx, s.end)()
	sending.Go(func() {
		// The command's own end tells whether it got enough.
		_, _ = io.Copy(s.stdin, input)
		_ = s.stdin.Close()
	})
	_, _ = io.Copy(&steps.LineWriter{Each: show}, s.reader)
	switch err := s.wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return s.failure()
	}
	return nil
}
