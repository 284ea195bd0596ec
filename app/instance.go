package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	handOverTime = 30 * time.Second
	// accepted answers a later launch. The window's version follows, which the first release neither sends nor reads.
	accepted = "ok\n"
)

// instance is the claim to be a home's only app. It is a lock and a socket in
// the home, since Wails's own needs D-Bus and is lost without a word if that is absent.
type instance struct {
	home paths.Home
	lock *flock.Flock

	mu       sync.Mutex
	listener net.Listener
}

// claim makes this the home's app. If there is one, it hands that the route and returns nil, with that one's version.
func claim(ctx context.Context, home paths.Home, route string) (_ *instance, open string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, handOverTime)
	defer cancel()
	lock := flock.New(home.AppLock())
	// The holder may be starting and not listen yet, or be on its way out.
	for err := os.MkdirAll(home.State, 0o700); ; {
		locked := false
		if err == nil {
			locked, err = lock.TryLock()
		}
		switch {
		case err != nil:
			return nil, "", api.Errorf(api.CodeUnavailable, "the app cannot keep its files: %v", err).
				Hintf("Check that you own %s and can write to it.", home.State)
		case locked:
			return &instance{home: home, lock: lock}, "", nil
		}
		if version, taken := handOver(ctx, home, route); taken {
			return nil, version, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return nil, "", api.Errorf(api.CodeUnavailable, "the app is running already, but does not answer").
				Hintf("End that draftbox-app and try again. Sandboxes go on without it.")
		}
	}
}

// handOver sends one line, which may be empty.
func handOver(ctx context.Context, home paths.Home, route string) (version string, taken bool) {
	conn, err := paths.Dial(ctx, home.AppSocket())
	if err != nil {
		return "", false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = io.WriteString(conn, route+"\n")
	answer, _ := io.ReadAll(io.LimitReader(conn, 256))
	return strings.CutPrefix(string(answer), accepted)
}

// listen calls launched with the route of each later launch.
func (i *instance) listen(launched func(route string)) error {
	listener, err := paths.Listen(i.home.AppSocket())
	if err != nil {
		return err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.listener = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go receive(conn, launched)
		}
	}()
	return nil
}

func receive(conn net.Conn, launched func(route string)) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(handOverTime))
	line, err := bufio.NewReader(io.LimitReader(conn, longestRoute+1)).ReadString('\n')
	if route := strings.TrimSuffix(line, "\n"); err == nil && (route == "" || isRoute(route)) {
		launched(route)
		_, _ = io.WriteString(conn, accepted+api.Version)
	}
}

// stopListening makes later launches wait for the lock.
func (i *instance) stopListening() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.listener != nil {
		_ = i.listener.Close()
		_ = os.Remove(i.home.AppSocket())
		i.listener = nil
	}
}

func (i *instance) release() {
	i.stopListening()
	_ = i.lock.Close()
}
