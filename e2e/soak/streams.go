//go:build linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// stall returns what now and then takes a while, at its first call.
func (w *worker) stall(ctx context.Context) func() {
	if !w.oneIn(4) {
		return func() {}
	}
	d := time.Duration(w.random.IntN(500)) * time.Millisecond
	return sync.OnceFunc(func() { sleep(ctx, d) })
}

// reader takes what a client is sent, and may stall.
type reader struct {
	text  strings.Builder
	stall func()
}

func (w *worker) newReader(ctx context.Context) *reader { return &reader{stall: w.stall(ctx)} }

func (r *reader) Write(p []byte) (int, error) {
	r.stall()
	return r.text.Write(p)
}

func (r *reader) String() string { return r.text.String() }

type pause func()

func (p pause) Read([]byte) (int, error) {
	p()
	return 0, io.EOF
}

// sending may stall halfway.
func (w *worker) sending(ctx context.Context, content string) io.Reader {
	half := len(content) / 2
	return io.MultiReader(strings.NewReader(content[:half]), pause(w.stall(ctx)), strings.NewReader(content[half:]))
}

// put is whole or not at all, also when it fails.
func (w *worker) put(ctx context.Context, b *box) error {
	path, content := w.newPath(), w.newContent(100)
	if w.oneIn(2) {
		path, content = pick(w, editable), w.newContent(4000)
	}
	err := w.client.WriteFile(ctx, b.id, path, "", w.sending(ctx, content))
	return w.wrote(b, path, digest(content), digest(content), err)
}

func (w *worker) get(ctx context.Context, b *box) error {
	path, content := pick(w, slices.Sorted(maps.Keys(b.files))), w.newReader(ctx)
	err := w.client.ReadFile(ctx, b.id, path, content)
	got := digest(content.String())
	if api.IsCode(err, api.CodeNotFound) {
		got, err = absent, nil
	}
	if err == nil && !w.allows(path, b.files[path], got) {
		w.failf("client %d: %s of %s is %.8q, not %.8q", w.number, path, b.id, got, b.files[path])
	}
	return err
}

func (w *worker) pipe(ctx context.Context, b *box) error {
	var input strings.Builder
	for i := range w.random.IntN(20_000) {
		fmt.Fprintln(&input, i)
	}
	output := w.newReader(ctx)
	_, err := w.exec(ctx, b.id, client.Command{Args: []string{"cat"}, Stdin: w.sending(ctx, input.String()), Stdout: output})
	if err == nil && output.String() != input.String() {
		w.failf("client %d: cat succeeded, and gave back %d bytes for %d others", w.number, len(output.String()), input.Len())
	}
	return err
}

func (w *worker) start(ctx context.Context, b *box, owned bool, args ...string) (string, error) {
	started, err := w.client.CreateRun(ctx, b.id, api.CreateRun{Command: api.Texts(args), Attach: owned})
	if err == nil {
		w.expectEntry(api.EventRunStarted, b.id, started.ID)
	}
	return started.ID, err
}

func (w *worker) follow(ctx context.Context, b *box) error {
	fills, output := w.fills.Load(), w.newReader(ctx)
	id, err := w.start(ctx, b, false, script("echo one; sleep 0.2; echo two")...)
	if err != nil {
		return err
	}
	run, err := w.client.Attach(ctx, id, client.AttachOptions{Stdout: output, Follow: true})
	if err == nil {
		err = w.judgeRun(run, fills)
	}
	if err == nil && output.String() != "one\ntwo\n" {
		w.failf("client %d: %s succeeded, and its viewer got %q", w.number, id, output)
	}
	return err
}

func (w *worker) events(ctx context.Context, _ *box) error {
	stall, seen := w.stall(ctx), []int64{}
	for event, err := range w.client.Events(ctx, 0) {
		if err != nil {
			return err
		}
		if stall(); len(seen) > 0 && event.Seq != seen[len(seen)-1]+1 {
			w.failf("client %d: event %d came after %v", w.number, event.Seq, seen)
		}
		if seen = append(seen, event.Seq); len(seen) == 10 {
			break
		}
	}
	return nil
}

var errLeft = errors.New("the client left")

// leaver ends a stream at its first output, and says no goodbye.
type leaver func()

func (l leaver) Write([]byte) (int, error) {
	l()
	return 0, errLeft
}

// hangUp leaves a run that would go on for long, with or without having opened its stream.
func (w *worker) hangUp(ctx context.Context, b *box) error {
	id, err := w.start(ctx, b, true, script("echo up; sleep 3000")...)
	if err != nil || w.oneIn(4) {
		return err
	}
	if _, err = w.client.Attach(ctx, id, client.AttachOptions{Stdout: leaver(func() {}), Owner: true, Follow: true}); errors.Is(err, errLeft) {
		return nil
	}
	return err
}

// stallForGood owns a run and reads none of its flood, while the client goes on to stop, restore or remove the sandbox.
func (w *worker) stallForGood(ctx context.Context, b *box) error {
	select {
	case w.stalled <- struct{}{}:
	default:
		return nil
	}
	id, err := w.start(ctx, b, true, "head", "-c", "6000000", "/dev/zero")
	working := w.working
	w.background.Go(func() {
		defer func() { <-w.stalled }()
		if err == nil {
			_, _ = w.client.Attach(working, id, client.AttachOptions{Stdout: leaver(func() { sleep(working, 20*time.Second) }), Owner: true, Follow: true})
		}
	})
	return err
}
