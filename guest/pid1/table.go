//go:build linux

package pid1

import (
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Table is the processes of a sandbox.
type Table struct {
	Rows []Row
	// CPU is what all runs have used, the ended ones too.
	CPU time.Duration
}

// Row is a process with the number of its run.
type Row struct {
	wire.Process
	Number int
}

type tableQuery struct{ Commands bool }

type signalProcess struct {
	PID    int
	Signal unix.Signal
}

// Table lists the processes. Without commands it does not read their arguments.
func (c *Client) Table(commands bool) (Table, error) {
	a, err := c.call(request{Table: &tableQuery{commands}}, nil)
	if err != nil || a.Table == nil {
		return Table{}, err
	}
	return *a.Table, nil
}

// SignalProcess signals one process of a run.
func (c *Client) SignalProcess(pid int, signal unix.Signal) error {
	_, err := c.call(request{Kill: &signalProcess{pid, signal}}, nil)
	return err
}

func (s signalProcess) send() error {
	// The check of the group covers PID 1's threads, which have ids of their own.
	if s.PID < 1 || s.PID > 1<<22 || unix.Tgkill(1, s.PID, 0) == nil || unix.Kill(s.PID, s.Signal) != nil {
		return wire.Errorf(wire.CodeNotFound, "the sandbox has no process %d", s.PID).Hintf("See `draftbox ps NAME`.")
	}
	return nil
}

// tick is the unit of times in /proc, on every architecture that Draftbox runs on.
const tick = 10 * time.Millisecond

func table(commands bool) *Table {
	// A process's time passes to its parent when it is waited for, and at last to PID 1.
	reaped := func(s stat) time.Duration {
		return time.Duration(s.number(statChildUser)+s.number(statChildSystem)) * tick
	}
	t := &Table{CPU: reaped(readStat(1))}
	for _, pid := range processes(AllRuns) {
		s := readStat(pid)
		if len(s.fields) <= statResident {
			continue
		}
		row := Row{Number: runOf(pid), Process: wire.Process{
			PID: pid, Parent: s.number(statParent), State: s.fields[statState], Threads: s.number(statThreads),
			Memory: int64(s.number(statResident)) * int64(os.Getpagesize()), CPU: time.Duration(s.number(statUser)+s.number(statSystem)) * tick,
		}}
		if t.CPU += row.CPU + reaped(s); len(t.Rows) == wire.MaxProcesses {
			continue
		}
		if commands {
			row.Command = commandOf(pid, s.name)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func commandOf(pid int, name string) []string {
	var line []byte
	if file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/cmdline"); err == nil {
		line, _ = io.ReadAll(io.LimitReader(file, wire.MaxCommand))
		_ = file.Close()
	}
	if len(line) == 0 {
		return []string{"[" + name + "]"}
	}
	return strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
}
