package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// fetcher runs the commands that print values.
type fetcher struct {
	untrusted func() []string
	// timeout leaves a person time to unlock a password manager. A value is kept
	// for keep, and a failure for keepFailure, so that retries raise no flood of prompts.
	timeout, keep, keepFailure time.Duration
	// turn is held while a command runs.
	turn sync.Mutex

	mu      sync.Mutex
	fetches map[string]*fetch
}

// fetch is one run of a command, which all who ask meanwhile share.
type fetch struct {
	// of is when its secret was set.
	of    time.Time
	done  chan struct{}
	value string
	err   error
}

func newFetcher(untrusted func() []string) *fetcher {
	return &fetcher{untrusted: untrusted, timeout: time.Minute, keep: time.Minute, keepFailure: 2 * time.Second, fetches: map[string]*fetch{}}
}

func (f *fetcher) forget(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.fetches, name)
}

func (f *fetcher) fetch(ctx context.Context, info Info) (string, error) {
	f.mu.Lock()
	one := f.fetches[info.Name]
	if one == nil || !one.of.Equal(info.CreatedAt) {
		one = &fetch{of: info.CreatedAt, done: make(chan struct{})}
		f.fetches[info.Name] = one
		go f.fill(one, info)
	}
	f.mu.Unlock()
	select {
	case <-one.done:
		return one.value, one.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (f *fetcher) fill(one *fetch, info Info) {
	f.turn.Lock()
	one.value, one.err = f.run(info)
	f.turn.Unlock()
	keep := f.keep
	if one.err != nil {
		keep = f.keepFailure
	}
	close(one.done)
	time.AfterFunc(keep, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.fetches[info.Name] == one {
			delete(f.fetches, info.Name)
		}
	})
}

func (f *fetcher) finder() program.Finder {
	if f.untrusted == nil {
		return nil
	}
	return f.untrusted()
}

func (f *fetcher) find(info Info) (string, error) {
	if found := f.finder().Find(string(info.Command[0])); found != "" {
		return found, nil
	}
	return "", api.Errorf(api.CodeSecretFailed, "the command of the secret %s is not on the manager's PATH, or lies where a sandbox could change it", info.Name).
		Hintf("Name a program outside your projects, by its absolute path.")
}

func (f *fetcher) run(info Info) (string, error) {
	found, err := f.find(info)
	if err != nil {
		return "", err
	}
	// An empty folder, since programs read settings from the one that they start in.
	dir, err := os.MkdirTemp("", "draftbox-secret-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(context.Background(), f.timeout)
	defer cancel()
	out := &bounded{full: cancel}
	cmd := exec.CommandContext(ctx, found, api.Strings(info.Command[1:])...)
	// Its complaints are not kept, since they may quote the value.
	cmd.Dir, cmd.Stdout, cmd.WaitDelay = dir, out, time.Second
	cmd.Env = append(cmd.Environ(), "PATH="+f.finder().Path())
	ownGroup(cmd)
	// An agent that it has left in the background may hold the pipe.
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	value := api.TrimSecret(out.data.String())
	var why string
	switch {
	case out.over:
		why = fmt.Sprintf("printed over %d KiB", api.MaxSecretBytes>>10)
	case err != nil && ctx.Err() != nil:
		why = "did not end within " + f.timeout.String()
	case err != nil:
		why = "failed: " + err.Error()
	case strings.TrimSpace(value) == "":
		why = "printed nothing"
	default:
		return value, Content{Value: value}.check(info)
	}
	return "", api.Errorf(api.CodeSecretFailed, "the command of the secret %s %s", info.Name, why).
		Hintf("Run it yourself to see why: `draftbox secret ls` shows it. It has no terminal, and the environment in which the manager started.")
}

// bounded takes a value, with room for a byte-order mark and a line's end.
type bounded struct {
	data bytes.Buffer
	over bool
	full func()
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.over = b.data.Len()+len(p) > api.MaxSecretBytes+len("\ufeff\r\n"); b.over {
		b.full()
		return 0, errors.New("too much output")
	}
	return b.data.Write(p)
}
