//go:build linux

package pid1

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// spawn forks a run and returns the guest's ends of its terminal or pipes.
// They are made in here so that the run owns them and can open /dev/stdout.
func (p *initProcess) spawn(c Command) (ours []int, err error) {
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() || unix.Access(c.Dir, unix.X_OK) != nil {
		return nil, wire.Errorf("invalid_workdir", "the sandbox has no folder %q to start in", c.Dir).
			Hintf("Give --workdir a folder that exists in the sandbox.")
	}
	// A held command is looked for later, so that one which is denied is never "not found".
	path, err := lookPath(c)
	if err != nil && !c.Held {
		return nil, err
	}
	open := openPipes
	if c.TTY {
		open = openTerminal
	}
	ours, theirs, err := open(c)
	if err == nil && c.Held {
		p.held[c.Run] = heldRun{c, theirs}
		return ours, nil
	}
	defer closeAll(theirs)
	if err == nil {
		err = p.start(path, c, theirs)
	}
	if err != nil {
		closeAll(ours)
		return nil, err
	}
	return ours, nil
}

func (p *initProcess) start(path string, c Command, stdio []int) error {
	attr := &syscall.ProcAttr{Dir: c.Dir, Env: c.Env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: c.TTY}}
	for i := range 3 {
		attr.Files = append(attr.Files, uintptr(stdio[i%len(stdio)]))
	}
	if err := markNextRun(c.Run); err != nil {
		return err
	}
	p.denials.begin(c.Run)
	// Held across the fork, so that the reaper cannot miss a quick exit.
	p.mu.Lock()
	defer p.mu.Unlock()
	pid, err := p.fork(&c, path, c.Argv, attr)
	if errors.Is(err, unix.ENOEXEC) && isText(path) {
		// As execvp does for a script with no #! line.
		pid, err = p.fork(&c, "/bin/sh", append([]string{"sh", path}, c.Argv[1:]...), attr)
	}
	if err != nil {
		p.denials.take(c.Run)
		return explain(c.Argv[0], err)
	}
	p.leaders[pid] = c.Run
	select {
	case p.born <- struct{}{}:
	default:
	}
	return nil
}

// fork lets a run's own exec through the gate, since the manager has judged it.
func (p *initProcess) fork(c *Command, path string, argv []string, attr *syscall.ProcAttr) (int, error) {
	if p.gate != nil {
		p.gate.first.Store(c)
		defer p.gate.first.Store(nil)
	}
	done, err := p.restraint.prepare(c, attr)
	if err != nil {
		return 0, err
	}
	defer done()
	return p.forker.forkExec(path, argv, attr)
}

func explain(name string, err error) error {
	switch {
	case errors.Is(err, unix.ENOENT):
		return wire.Errorf(CodeNotFound, "%q: its interpreter or loader is not in the sandbox", name).
			Hintf("Check its #! line, which must not end in a carriage return.")
	case errors.Is(err, unix.EAGAIN):
		return wire.Errorf(CodeNoProcesses, "%q cannot start: the sandbox is at its limit of processes", name).
			Hintf("End a run with `draftbox kill`, or raise --pids.")
	case errors.Is(err, unix.E2BIG):
		return wire.Errorf(CodeNotExecutable, "%q: the arguments and environment are too long", name).
			Hintf("Pass long data in a file or on standard input.")
	}
	return notExecutable(name, err)
}

func notExecutable(name string, cause error) error {
	return wire.Errorf(CodeNotExecutable, "%q cannot be executed: %v", name, cause).
		Hintf("Make it executable with chmod +x, or name its interpreter.")
}

// lookPath searches the run's own PATH, as a shell would.
func lookPath(c Command) (string, error) {
	name := c.Argv[0]
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, entry := range c.Env {
			if dirs, ok := strings.CutPrefix(entry, "PATH="); ok && name != "" {
				for _, dir := range filepath.SplitList(dirs) {
					candidates = append(candidates, filepath.Join(dir, name))
				}
			}
		}
	}
	var failure error = wire.Errorf(CodeNotFound, "%q: command not found in the sandbox", name).
		Hintf("A sandbox has the system's programs and the known toolchains on your PATH. Add others with --mount.")
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = c.Dir + "/" + path
		}
		var st unix.Stat_t
		if unix.Stat(path, &st) != nil {
			continue
		}
		if st.Mode&unix.S_IFMT == unix.S_IFREG && unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
		failure = notExecutable(name, unix.EACCES)
	}
	return "", failure
}

func isText(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var head [128]byte
	n, err := unix.Read(fd, head[:])
	return err == nil && !strings.ContainsRune(string(head[:n]), 0)
}

// openPipes returns stdout, stderr and perhaps stdin for the guest, and stdin,
// stdout and stderr for the run.
func openPipes(c Command) (ours, theirs []int, err error) {
	var pipes [3][2]int
	for i := range pipes {
		if err := unix.Pipe2(pipes[i][:], unix.O_CLOEXEC); err != nil {
			for _, made := range pipes[:i] {
				closeAll(made[:])
			}
			return nil, nil, fmt.Errorf("make a pipe: %w", err)
		}
	}
	ours, theirs = []int{pipes[1][0], pipes[2][0]}, []int{pipes[0][0], pipes[1][1], pipes[2][1]}
	if c.Stdin {
		return append(ours, pipes[0][1]), theirs, nil
	}
	return ours, theirs, unix.Close(pipes[0][1])
}

func openTerminal(c Command) (ours, theirs []int, err error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer master.Close()
	defer slave.Close()
	if err := pty.Setsize(master, &pty.Winsize{Rows: c.Rows, Cols: c.Cols}); err != nil {
		return nil, nil, err
	}
	// Without IUTF8, backspace erases one byte of a character.
	if mode, err := unix.IoctlGetTermios(int(slave.Fd()), unix.TCGETS); err == nil {
		mode.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(int(slave.Fd()), unix.TCSETS, mode)
	}
	masterFD, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	slaveFD, err := unix.FcntlInt(slave.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return []int{masterFD}, nil, err
	}
	return []int{masterFD}, []int{slaveFD}, nil
}
