package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// hookedWriter calls a function before each write.
type hookedWriter struct {
	io.Writer
	before func()
}

func (h hookedWriter) Write(p []byte) (int, error) {
	h.before()
	return h.Writer.Write(p)
}

func TestGoClient(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"README": "hello\n"})

	// The first example has to start the manager.
	examples := filepath.Join(w.Dir, "examples")
	outputAtRoot(t, []string{"CGO_ENABLED=0"}, "go", "build", "-ldflags=-s -w", "-o", examples+"/", "./backend/client/examples/...")
	outputAtRoot(t, nil, "chmod", "-R", "a+rX", examples)
	got := w.Host(examples + "/run").Must()
	if !strings.HasPrefix(got, "apple\npear\nexit 0\ndiff --git") || w.Read("fruit.txt") != "apple\npear\n" {
		t.Errorf("the example run printed %q", got)
	}
	token := "DRAFTBOX_TOKEN=" + w.Token("agent", "--project", w.Project)
	agent := w.Host(examples+"/agent").Env(token, "DRAFTBOX_ENDPOINT="+w.Endpoint()).Start()
	var waiting []api.Approval
	w.Eventually("the example agent asks", func() bool {
		w.CLI("approvals", "--json").JSON(&waiting)
		return len(waiting) > 0 || agent.Ended()
	})
	if agent.Ended() || w.Exists("plan.txt") {
		t.Fatalf("the agent did not wait for a person: %s", agent.Stderr())
	}
	w.MustDraftbox("approve", waiting[0].ID)
	if result := agent.Wait(); result.Stdout != "approved\n" || w.Read("plan.txt") != "a plan\n" {
		t.Errorf("the example agent: %s", result)
	}

	// This process is not the world's user, so what it runs to start a manager does nothing.
	ctx := w.Context()
	connect := func(token string) *client.Client {
		c, err := client.Connect(ctx, client.Options{Home: w.State, Token: token, Program: "true", RetryFor: harness.Patience})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		return c
	}
	if info, err := connect(w.Token("viewer")).Info(ctx); err != nil || info.Role != api.Viewer {
		t.Errorf("with a token on the socket: %+v, %v", info, err)
	}
	c := connect(w.Token("owner"))
	w.MustDraftbox("create", "--name", "box")
	sh := func(script string) []string { return []string{"sh", "-c", script} }

	input := make([]byte, 12<<20)
	_, _ = rand.Read(input)
	var output bytes.Buffer
	restart := sync.OnceFunc(func() {
		w.Kill(w.ManagerPID())
		w.Endpoint()
	})
	run, err := c.Exec(ctx, "box", client.Command{Args: sh("echo $WORD >> ran; cat; exit 3"), Env: []string{"WORD=once"}, Stdin: bytes.NewReader(input), Stdout: hookedWriter{&output, restart}})
	if err != nil || *run.ExitCode != 3 || !bytes.Equal(output.Bytes(), input) || w.MustDraftbox("exec", "box", "--", "cat", "ran") != "once\n" {
		t.Errorf("across a restart: %+v, %v, and %d of %d bytes", run, err, output.Len(), len(input))
	}

	stopped, stop := context.WithCancel(ctx)
	defer stop()
	run, err = c.Exec(stopped, "box", client.Command{Args: sh("sleep 600 & echo up; wait"), Stdout: hookedWriter{io.Discard, stop}})
	if !errors.Is(err, context.Canceled) || run.State != api.RunEnded {
		t.Errorf("cancelled: %+v, %v", run, err)
	}
	run, err = c.Exec(ctx, "box", client.Command{Args: sh("cat; touch whole"), Stdin: iotest.ErrReader(iotest.ErrTimeout)})
	if _, missing := c.File(ctx, "box", "whole"); !errors.Is(err, iotest.ErrTimeout) || run.State != api.RunEnded || !api.IsCode(missing, api.CodeNotFound) {
		t.Errorf("with input that fails: %+v, %v, %v", run, err, missing)
	}
	if run, err = c.Exec(ctx, "box", client.Command{Args: sh("sleep 600"), Timeout: 50 * time.Millisecond}); err != nil || run.Reason != "timeout" {
		t.Errorf("with a timeout: %+v, %v", run, err)
	}
	if _, err = c.Exec(ctx, "none", client.Command{Args: sh("true")}); !api.IsCode(err, api.CodeNotFound) {
		t.Errorf("in no sandbox: %v", err)
	}
}
