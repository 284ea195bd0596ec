//go:build linux

// Package pid1 is the first process of a sandbox, which forks its runs, and
// the guest's handle on that process.
package pid1

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// ControlFD is the descriptor on which PID 1 finds its socket to the guest.
const ControlFD = 3

// Setup is what PID 1 needs before its first run.
type Setup struct {
	Filter []byte
	// CgroupV2 says that the one file sent along is a cgroup's folder. Otherwise
	// each is a v1 tasks file.
	CgroupV2    bool
	MaxFileSize int64
	// Unless Gate is zero, Filter must be gated. Root is the draft's path.
	Gate wire.Gate
	Root string
	// PlainChmod has a chmod with a setuid or setgid bit succeed without it.
	PlainChmod bool
	// RunsDieFirst makes runs the kernel's choice when memory runs out. BoundsTasks allows [Command.MaxTasks].
	RunsDieFirst, BoundsTasks bool
}

// Command is a run to fork.
type Command struct {
	// Run numbers the runs of one PID 1, from 1.
	Run        int
	Argv, Env  []string
	Dir        string
	TTY        bool
	Rows, Cols uint16
	Stdin      bool
	// Held waits for [Client.Release]. The other two are as in [wire.RunSpec].
	Held, Vetted, Ungated bool
	// MaxTasks, unless it is 0, is how many tasks the sandbox may have when this run forks.
	MaxTasks int
}

// Exit is the end of a run's first process.
type Exit struct {
	Run     int
	Status  unix.WaitStatus
	Denials []wire.Denial
}

// Census is what lives in a sandbox.
type Census struct {
	// Tasks counts threads by run.
	Tasks map[int]int
	// Unlinked is the space held by files that are open and deleted.
	Unlinked int64
}

// The codes of a command that could not start.
const (
	CodeNotFound      = "command_not_found"
	CodeNotExecutable = "not_executable"
	CodeNoProcesses   = "process_limit"
)

// request has exactly one of its pointers set.
type request struct {
	Seq     int
	Table   *tableQuery    `cbor:",omitempty"`
	Kill    *signalProcess `cbor:",omitempty"`
	File    *FileRequest   `cbor:",omitempty"`
	Setup   *Setup         `cbor:",omitempty"`
	Spawn   *Command       `cbor:",omitempty"`
	Signal  *signalRun     `cbor:",omitempty"`
	End     *endRun        `cbor:",omitempty"`
	Census  *struct{}      `cbor:",omitempty"`
	Denials *int           `cbor:",omitempty"`

	Release *releaseRun `cbor:",omitempty"`
	Answer  *answered   `cbor:",omitempty"`

	Network *struct{} `cbor:",omitempty"`
	Socket  *uint32   `cbor:",omitempty"`

	Pause    *time.Duration `cbor:",omitempty"`
	Resume   *[]int         `cbor:",omitempty"`
	Mappings *struct{}      `cbor:",omitempty"`
}

type signalRun struct {
	Run    int
	Signal unix.Signal
}

type endRun struct {
	Run   int
	Grace time.Duration
}

// reply answers the request with the same Seq, or announces an Exit, a Question or its withdrawal.
type reply struct {
	Seq     int
	Table   *Table        `cbor:",omitempty"`
	Error   *wire.Error   `cbor:",omitempty"`
	Exit    *Exit         `cbor:",omitempty"`
	Census  *Census       `cbor:",omitempty"`
	Denials []wire.Denial `cbor:",omitempty"`

	Question  *Question `cbor:",omitempty"`
	Withdrawn *uint64   `cbor:",omitempty"`

	Owner int `cbor:",omitempty"`

	Paused   []int     `cbor:",omitempty"`
	Mappings *Mappings `cbor:",omitempty"`
}

const maxFiles = 8

// link carries messages with descriptors attached.
type link struct {
	conn    *net.UnixConn
	sending sync.Mutex
	buf     []byte
	oob     []byte
	fds     []int
}

// newLink takes over socket.
func newLink(socket *os.File) (*link, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("the control descriptor is no unix socket")
	}
	return &link{conn: unixConn, oob: make([]byte, unix.CmsgSpace(4*maxFiles))}, nil
}

func (l *link) send(message any, fds []int) error {
	payload, err := wire.Marshal(message)
	if err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	data := wire.Frame{Payload: payload}.Append(nil)
	l.sending.Lock()
	defer l.sending.Unlock()
	n, _, err := l.conn.WriteMsgUnix(data, rights, nil)
	if err == nil && n < len(data) {
		_, err = l.conn.Write(data[n:])
	}
	return err
}

func (l *link) receive(message any) ([]int, error) {
	l.fds = nil
	f, err := wire.ReadFrame(l, &l.buf)
	if err == nil {
		err = wire.Unmarshal(f.Payload, message)
	}
	if err != nil {
		closeAll(l.fds)
		return nil, err
	}
	return l.fds, nil
}

// Read collects the descriptors that come with the bytes.
func (l *link) Read(p []byte) (int, error) {
	n, oobn, _, _, err := l.conn.ReadMsgUnix(p, l.oob)
	if err != nil {
		return 0, err
	}
	messages, _ := unix.ParseSocketControlMessage(l.oob[:oobn])
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m)
		l.fds = append(l.fds, fds...)
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
