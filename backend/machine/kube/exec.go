package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

// hangUpWithin is how long the relay has to see the end of its input, before the connection is dropped.
const hangUpWithin = 5 * time.Second

// stream is the stdin and stdout of the relay in a pod.
type stream struct {
	*io.PipeReader
	*io.PipeWriter
	// life ends when either side hangs up.
	life   context.Context
	hangUp func()
}

// Close ends the relay's input, since a runtime may leave an exec running when only its connection goes.
func (s *stream) Close() error {
	s.hangUp()
	return nil
}

// firstRead tells when it is first read, which client-go does once the streams are open.
type firstRead struct {
	io.Reader
	tell func()
}

func (r firstRead) Read(p []byte) (int, error) {
	r.tell()
	return r.Reader.Read(p)
}

// executor tries a WebSocket, and then SPDY for the servers and proxies that know only that.
func (m *member) executor(ctx context.Context) (remotecommand.Executor, error) {
	cl, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	url := cl.prepare(request{method: http.MethodPost, path: m.path(pods, m.object, "exec"), query: map[string]string{
		"container": container, "stdin": "true", "stdout": "true", "stderr": "true",
	}}).Param("command", guestProgram).Param("command", "connect").Param("command", guestDir).URL()
	socket, err := remotecommand.NewWebSocketExecutor(cl.config, http.MethodGet, url.String())
	if err != nil {
		return nil, err
	}
	spdy, err := remotecommand.NewSPDYExecutor(cl.config, http.MethodPost, url)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(socket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

// exec returns once the relay's streams are open. They outlast ctx.
func (m *member) exec(ctx context.Context) (*stream, error) {
	executor, err := m.executor(ctx)
	if err != nil {
		return nil, err
	}
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	connection, drop := context.WithCancel(context.Background())
	life, end := context.WithCancel(connection)
	s := &stream{PipeReader: output, PipeWriter: input, life: life, hangUp: sync.OnceFunc(func() {
		end()
		_, _ = input.Close(), output.Close()
		time.AfterFunc(hangUpWithin, drop)
	})}
	opened, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		defer drop()
		err := executor.StreamWithContext(connection, remotecommand.StreamOptions{
			Stdin: firstRead{stdin, sync.OnceFunc(func() { close(opened) })}, Stdout: stdout, Stderr: &steps.LineWriter{Each: m.progress.Note},
		})
		if err != nil {
			err = fmt.Errorf("exec in pod %s: %s", m.object, clean(err.Error()))
		}
		_, _ = stdin.CloseWithError(err), stdout.CloseWithError(err)
		ended <- err
	}()
	select {
	case <-opened:
		return s, nil
	case err = <-ended:
		if err == nil {
			return s, nil
		}
	case <-time.After(answerWithin):
		err = fmt.Errorf("exec in pod %s: %w", m.object, errSilent)
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.hangUp()
	return nil, err
}
