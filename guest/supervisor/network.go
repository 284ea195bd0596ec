//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/draftbox-dev/draftbox/guest/netns"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// hangUpCheck is how often a connection that waits for a person is checked for a program that still wants it.
const hangUpCheck = 250 * time.Millisecond

// egress takes an instance's connections to the manager.
type egress struct {
	g  *guest
	in *instance
}

func (e egress) Connect(ctx context.Context, call netns.Call) (*wire.Conn, error) {
	about := wire.RunRef{Sandbox: e.in.config.Spec.ID, Run: e.in.runOf(call)}
	ctx, withdraw := context.WithCancel(ctx)
	answered := make(chan struct{})
	defer close(answered)
	held := func() { go watchCaller(call, answered, withdraw) }

	verdict, stream, err := askThen(ctx, e.g, wire.Connect, wire.Connection{RunRef: about, Host: call.Host, Port: call.Port, First: call.First}, about, held)
	if _, told := errors.AsType[*wire.Error](err); err != nil && !told && ctx.Err() == nil {
		e.in.noteRefusal(about.Run, wire.Errorf("no_manager", "a connection was refused, since no manager was running to decide on it").
			Hintf("Any draftbox command starts one. Then try again."))
	}
	if err != nil {
		return nil, fmt.Errorf("the connection could not be asked for: %w", err)
	}
	if !verdict.Allowed {
		_ = stream.Close()
		return nil, errors.New(verdict.Message)
	}
	return stream.Conn(), nil
}

// watchCaller spares a person the question of a program that has given up.
func watchCaller(call netns.Call, answered <-chan struct{}, withdraw func()) {
	tick := time.NewTicker(hangUpCheck)
	defer tick.Stop()
	for {
		select {
		case <-answered:
			return
		case <-tick.C:
			if call.Abandoned() {
				withdraw()
				return
			}
		}
	}
}

func (e egress) Overflow() {
	e.in.noteRefusal("", wire.Errorf("connection_limit", "a connection was refused at the sandbox's limit of %d at once", netns.MaxConnections).
		Hintf("Have the program open fewer, or close those that it is done with."))
}

// runOf returns the run that made a connection, or "".
func (in *instance) runOf(call netns.Call) string {
	if live := in.liveRuns(); len(live) == 1 && in.holdsOnly(live[0]) {
		return live[0].id
	}
	inode, _ := call.Socket()
	if inode == 0 {
		return ""
	}
	number := in.SocketOwner(inode)
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.runIDs[number]
}

// solitude says whether one run had all the processes, at a time when newest was the last to have started.
type solitude struct {
	run, newest int
	alone       bool
}

// holdsOnly reports whether no other run has left a process behind. It counts them once for each start.
func (in *instance) holdsOnly(r *run) bool {
	in.mu.Lock()
	now := solitude{run: r.number, newest: in.lastRun}
	in.mu.Unlock()
	if known := in.solitude.Load(); known != nil && known.run == now.run && known.newest == now.newest {
		return known.alone
	}
	census, err := in.Census()
	delete(census.Tasks, r.number)
	now.alone = err == nil && len(census.Tasks) == 0
	in.solitude.Store(&now)
	return now.alone
}

// noteRefusal explains a reset in the ending of a run, or of each live one if that is not known.
func (in *instance) noteRefusal(id string, note *wire.Error) {
	for _, r := range in.liveRuns() {
		if id == "" || r.id == id {
			r.refused.CompareAndSwap(nil, note)
		}
	}
}

// networkEnv tells package managers whether to try the network.
func (in *instance) networkEnv() []string {
	if !in.config.Spec.Network.Egress {
		return in.config.Image.OfflineEnv
	}
	return append(in.Net.Env(), in.config.Image.OnlineEnv...)
}
