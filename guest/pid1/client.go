//go:build linux

package pid1

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// ErrGone means that PID 1 has ended or no longer answers.
var ErrGone = errors.New("the sandbox has stopped")

// errNoDescriptors explains a reply that lacks some, since the kernel drops those for which there is no room.
var errNoDescriptors = errors.New("the guest has run out of file descriptors")

// answerWithin is far more than any request needs on a machine that works.
const answerWithin = 30 * time.Second

// Client is the guest's handle on one PID 1.
type Client struct {
	link *link
	gone chan struct{}
	// deeds counts the requests that may have forked or written, as each ends.
	deeds atomic.Int64

	mu      sync.Mutex
	seq     int
	pending map[int]chan answer
	exits   map[int]chan Exit
	// questions holds the way to withdraw each one that judge has.
	questions map[uint64]context.CancelFunc
	judge     func(context.Context, Question) wire.Verdict
}

type answer struct {
	reply
	fds []int
}

// NewClient returns a client, and the socket that PID 1 must get as [ControlFD].
func NewClient() (*Client, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "pid1")
	link, err := newLink(os.NewFile(uintptr(pair[0]), "pid1"))
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	c := &Client{link: link, gone: make(chan struct{}), pending: map[int]chan answer{}, exits: map[int]chan Exit{}}
	go c.listen()
	return c, theirs, nil
}

func (c *Client) listen() {
	defer close(c.gone)
	defer c.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		var a answer
		var err error
		if a.fds, err = c.link.receive(&a.reply); err != nil {
			return
		}
		c.mu.Lock()
		if a.Exit != nil && c.exits[a.Exit.Run] != nil {
			c.exits[a.Exit.Run] <- *a.Exit
			delete(c.exits, a.Exit.Run)
		} else if a.Question != nil && c.judge != nil {
			c.ask(ctx, *a.Question)
		} else if a.Withdrawn != nil && c.questions[*a.Withdrawn] != nil {
			c.questions[*a.Withdrawn]()
		} else if waiter := c.pending[a.Seq]; waiter != nil {
			waiter <- a
			delete(c.pending, a.Seq)
		} else {
			closeAll(a.fds)
		}
		c.mu.Unlock()
	}
}

// Close makes PID 1 exit, which ends every process of the sandbox.
func (c *Client) Close() { _ = c.link.conn.Close() }

// Gone is closed once PID 1 can no longer be reached.
func (c *Client) Gone() <-chan struct{} { return c.gone }

// Deeds changes after each time that PID 1 may have forked or written for the guest.
func (c *Client) Deeds() int64 { return c.deeds.Load() }

func (c *Client) call(r request, fds []int) (answer, error) {
	if r.Spawn != nil || r.Release != nil || r.File != nil {
		defer c.deeds.Add(1)
	}
	waiter := make(chan answer, 1)
	c.mu.Lock()
	c.seq++
	r.Seq = c.seq
	c.pending[r.Seq] = waiter
	c.mu.Unlock()

	// A sandbox that cannot be steered must not go on.
	watchdog := time.AfterFunc(answerWithin, c.Close)
	defer watchdog.Stop()
	if err := c.link.send(r, fds); err != nil {
		c.Close()
	}
	var a answer
	select {
	case a = <-waiter:
	case <-c.gone:
		if len(waiter) == 0 {
			return a, ErrGone
		}
		a = <-waiter
	}
	if a.Error != nil {
		return a, a.Error
	}
	return a, nil
}

// Setup returns once PID 1 is ready for runs.
func (c *Client) Setup(setup Setup, cgroups []*os.File) error {
	var fds []int
	for _, f := range cgroups {
		fds = append(fds, int(f.Fd()))
	}
	_, err := c.call(request{Setup: &setup}, fds)
	return err
}

// Process is a run that has started.
type Process struct {
	// With a terminal, Stdin and Stdout are both its master and Stderr is nil.
	// Stdin is nil where the input is empty.
	Stdin, Stdout, Stderr *os.File
	Exit                  <-chan Exit
}

// Spawn forks a run.
func (c *Client) Spawn(command Command) (*Process, error) {
	exit := make(chan Exit, 1)
	c.mu.Lock()
	c.exits[command.Run] = exit
	c.mu.Unlock()
	a, err := c.call(request{Spawn: &command}, nil)
	if err == nil && (len(a.fds) == 0 || !command.TTY && len(a.fds) < 2) {
		closeAll(a.fds)
		err = errNoDescriptors
	}
	if err != nil {
		c.mu.Lock()
		delete(c.exits, command.Run)
		c.mu.Unlock()
		return nil, err
	}
	var files [3]*os.File
	for i, fd := range a.fds[:min(len(a.fds), len(files))] {
		_ = unix.SetNonblock(fd, true)
		files[i] = os.NewFile(uintptr(fd), "run")
	}
	p := &Process{Stdout: files[0], Stderr: files[1], Stdin: files[2], Exit: exit}
	if command.TTY {
		p.Stdin = p.Stdout
	}
	return p, nil
}

// Signal signals the process group of a run's first process.
func (c *Client) Signal(run int, signal unix.Signal) error {
	_, err := c.call(request{Signal: &signalRun{run, signal}}, nil)
	return err
}

// AllRuns stands for every run in [Client.End].
const AllRuns = 0

// End sends TERM to every process that a run started and KILL after grace,
// and returns when they are gone. With no grace it sends only KILL.
func (c *Client) End(run int, grace time.Duration) error {
	_, err := c.call(request{End: &endRun{run, grace}}, nil)
	return err
}

// Census counts what lives in the sandbox.
func (c *Client) Census() (Census, error) {
	a, err := c.call(request{Census: &struct{}{}}, nil)
	if err != nil || a.Census == nil {
		return Census{}, err
	}
	return *a.Census, nil
}

// Denials lists the calls that a live run has been refused so far.
func (c *Client) Denials(run int) ([]wire.Denial, error) {
	a, err := c.call(request{Denials: &run}, nil)
	return a.Denials, err
}
