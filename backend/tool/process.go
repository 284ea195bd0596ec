package tool

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// passedOn is all that a server gets of the manager's environment. The second line is for Windows.
const passedOn = `HOME USER LOGNAME LANG LC_ALL TZ TMPDIR
	APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE`

// grace is how long a server has for each step of an orderly stop.
const grace = time.Second

// process is a server that speaks over stdio. It is its own transport and
// connection, since the SDK's end at the first line that is no message, such as a banner.
type process struct {
	cmd           *exec.Cmd
	tree          *tree
	stdin, stdout *os.File
	lines         *bufio.Scanner
	log           tail
	// exited is closed once it has ended, and all that it started has been killed.
	exited chan struct{}
	// hungUp says that it has closed a pipe, and so is likely to be ending.
	hungUp, overflow atomic.Bool
	// writing is a lock that a caller can stop waiting for.
	writing chan struct{}
}

func (s *server) command(keys map[string]string) (*exec.Cmd, error) {
	finder, path := program.Finder(s.registry.parts.Untrusted()), cmp.Or(string(s.Path), os.Getenv("PATH"))
	found := finder.FindIn(path, string(s.Command[0]))
	if found == "" {
		return nil, fmt.Errorf("its program %.200q is not on its PATH, or lies where a sandbox could change it", s.Command[0])
	}
	cmd := exec.Command(found, api.Strings(s.Command[1:])...)
	// Programs read settings from the folder that they start in.
	cmd.Dir, cmd.Env = s.folder(), []string{"PATH=" + finder.Trusted(path)}
	for name := range strings.FieldsSeq(passedOn) {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, api.Strings(s.Env)...)
	for _, entry := range s.Secrets {
		variable, name, _ := strings.Cut(entry, "=")
		cmd.Env = append(cmd.Env, variable+"="+keys[name])
	}
	return cmd, os.MkdirAll(cmd.Dir, 0o700)
}

func (s *server) launch(keys map[string]string, known mask.Known) (*process, error) {
	cmd, err := s.command(keys)
	if err != nil {
		return nil, err
	}
	itsIn, stdin, inErr := os.Pipe()
	stdout, itsOut, outErr := os.Pipe()
	defer itsIn.Close()
	defer itsOut.Close()
	p := &process{cmd: cmd, stdin: stdin, stdout: stdout, lines: bufio.NewScanner(stdout), exited: make(chan struct{}), writing: make(chan struct{}, 1)}
	p.lines.Buffer(nil, maxMessage)
	for _, spelling := range known {
		p.log.margin = max(p.log.margin, len(spelling))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = itsIn, itsOut, &p.log, grace/5
	if err = errors.Join(inErr, outErr); err == nil {
		p.tree, err = startTree(cmd)
	}
	if err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		p.tree.kill()
		p.hungUp.Store(true)
		_ = stdin.Close()
		close(p.exited)
		// Its last answer may be unread, and a process that got away may hold the pipe.
		time.AfterFunc(grace, func() { _ = stdout.Close() })
	}()
	return p, nil
}

func (p *process) endsWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// stop ends its input, then asks it to end, and then kills it.
func (p *process) stop() {
	p.tree.note()
	for _, step := range []func(){func() { _ = p.stdin.Close() }, p.tree.terminate, p.tree.kill} {
		if step(); p.endsWithin(grace) {
			return
		}
	}
}

// abort kills it, and says what it had done by itself, if anything.
func (p *process) abort() (did string) {
	p.tree.note()
	if p.overflow.Load() {
		did = fmt.Sprintf("it sent a message of over %d MiB", maxMessage>>20)
	} else if p.hungUp.Load() && p.endsWithin(2*grace) {
		return "it ended (" + p.cmd.ProcessState.String() + ")"
	}
	p.tree.kill()
	p.endsWithin(grace)
	return did
}

func (p *process) Connect(context.Context) (mcp.Connection, error) { return p, nil }

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		// A copy, since the message may keep parts of it.
		line := slices.Clone(p.lines.Bytes())
		if message, err := jsonrpc.DecodeMessage(line); err == nil {
			return message, nil
		}
		_, _ = p.log.Write(append(line, '\n'))
	}
	err := cmp.Or(p.lines.Err(), io.EOF)
	if errors.Is(err, bufio.ErrTooLong) {
		p.overflow.Store(true)
	} else if errors.Is(err, io.EOF) {
		p.hungUp.Store(true)
	}
	return nil, err
}

// Write drops a message that was given up before its turn, or those for a server that reads nothing would pile up, and be sent later.
func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
		defer func() { <-p.writing }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, err = p.stdin.Write(append(data, '\n')); err != nil {
		p.hungUp.Store(true)
	}
	return err
}

// Close leaves the process as it is, so that [process.abort] can tell whether it ended by itself.
func (p *process) Close() error { return p.stdout.Close() }

func (p *process) SessionID() string { return "" }
