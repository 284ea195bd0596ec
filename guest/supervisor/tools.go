//go:build linux

package supervisor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxToolCalls are served at once for a sandbox. The others wait in the socket's queue.
	maxToolCalls = 32
	// toolPatience is how long a program may take to send its request, and to take its reply.
	toolPatience = time.Minute
)

// toolCommand is the one copy of this program that all sandboxes with tools are shown.
type toolCommand struct {
	mu     sync.Mutex
	copied bool
}

// giveToolCommand makes that copy at its first use.
func (g *guest) giveToolCommand(c *bwrap.Config) error {
	if c.Spec.Tools == nil {
		return nil
	}
	c.ToolCommand = g.path(wire.ToolCommand)
	g.toolCommand.mu.Lock()
	defer g.toolCommand.mu.Unlock()
	if g.toolCommand.copied {
		return nil
	}
	_ = os.Remove(c.ToolCommand)
	file, err := os.OpenFile(c.ToolCommand, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err == nil {
		_, err = io.Copy(file, io.NewSectionReader(g.host.Self, 0, math.MaxInt64))
		err = errors.Join(err, file.Close())
	}
	if g.toolCommand.copied = err == nil; err != nil {
		return fmt.Errorf("make %s: %w", wire.ToolCommand, err)
	}
	return nil
}

// withTools lets programs find the command and the Python package, after all of their own.
func (in *instance) withTools(env []string) []string {
	if in.config.Spec.Tools == nil {
		return env
	}
	for _, list := range [][2]string{{"PATH=", "/bin"}, {"PYTHONPATH=", "/python"}} {
		start, dir := list[0], wire.ToolsDir+list[1]
		switch i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, start) }); {
		case i < 0:
			env = append(env, start+dir)
		case env[i] == start:
			env[i] += dir
		default:
			env[i] += ":" + dir
		}
	}
	return append(env, "DRAFTBOX_TOOLS_SOCKET="+wire.ToolsSocket)
}

// serveTools takes an instance's calls to the manager, until its socket is closed.
func (g *guest) serveTools(s *sandbox, in *instance) {
	slots := make(chan struct{}, maxToolCalls)
	for {
		slots <- struct{}{}
		conn, err := in.Tools.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			<-slots
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			defer func() { <-slots }()
			defer conn.Close()
			reply, err := g.relayTool(s, in, conn)
			if err != nil {
				said := wire.AsError(err)
				reply, _ = json.Marshal(map[string]any{"error": map[string]string{"code": said.Code, "message": said.Message, "hint": said.Hint}})
				reply = append(reply, '\n')
			}
			_ = conn.SetWriteDeadline(time.Now().Add(toolPatience))
			_, _ = conn.Write(reply)
		}()
	}
}

func (g *guest) relayTool(s *sandbox, in *instance, conn *net.UnixConn) ([]byte, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	request := wire.ToolRequest{RunRef: wire.RunRef{Sandbox: s.id}}
	peer, _ := peerOf(conn)
	if number := pid1.RunOfProcess(peer); number != 0 {
		request.Run = s.nameOf(in, number)
	}
	if request.Line, err = readToolRequest(conn); err != nil {
		return nil, err
	}
	ctx, withdraw := context.WithCancel(context.Background())
	defer withdraw()
	go func() {
		awaitHangUp(raw)
		withdraw()
	}()
	var reply wire.Frame
	_, stream, err := ask(ctx, g, wire.CallTool, request, request.RunRef)
	if err == nil {
		defer stream.Close()
		reply, err = stream.Receive()
	}
	switch _, told := errors.AsType[*wire.Error](err); {
	case errors.Is(err, errNoManager):
		return nil, wire.Errorf("unavailable", "the tool was not called, since no manager is running").Hintf("Any draftbox command on the host starts one. Then try again.")
	case err != nil && !told:
		return nil, wire.Errorf("unavailable", "the manager was lost during the call").Hintf("Find out whether it took effect before you call again.")
	}
	return reply.Payload, err
}

func readToolRequest(conn *net.UnixConn) ([]byte, error) {
	_ = conn.SetReadDeadline(time.Now().Add(toolPatience))
	line, err := bufio.NewReader(io.LimitReader(conn, wire.MaxToolRequest+1)).ReadBytes('\n')
	switch {
	case len(line) > wire.MaxToolRequest:
		// A program that is still sending would see a reset in place of the reply.
		for rest := bufio.NewReader(io.LimitReader(conn, 64*wire.MaxToolRequest)); err != nil; {
			if _, err = rest.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
				break
			}
		}
		return nil, wire.Errorf("too_large", "the request is over %d bytes", wire.MaxToolRequest).Hintf("Send less in one call.")
	case err != nil && !errors.Is(err, io.EOF):
		return nil, wire.Errorf("invalid_request", "no whole request came within %v", toolPatience).Hintf("End it with a line break.")
	}
	return line, conn.SetReadDeadline(time.Time{})
}

// awaitHangUp returns once either side has closed. A program that has only ended its writing still listens.
func awaitHangUp(raw syscall.RawConn) {
	_ = raw.Read(func(fd uintptr) bool {
		for state := []unix.PollFd{{Fd: int32(fd)}}; ; {
			if _, err := unix.Poll(state, 0); !errors.Is(err, unix.EINTR) {
				return state[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
			}
		}
	})
}
