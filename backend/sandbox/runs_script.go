package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/draftgit"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	scriptTimeout = 10 * time.Minute
	// maxComplaint is how much of the end of a script's stderr is kept.
	maxComplaint = 2000
	maxAnswer    = 32 << 20
	// codeScriptFailed is a script that did not exit 0.
	codeScriptFailed = draftgit.CodeFailed
)

// ask is a script with input and a short answer.
func (s *Service) ask(ctx context.Context, b *box, input []byte, script string, args ...string) (string, error) {
	var answer answerBuffer
	err := s.scriptWith(ctx, b, input, &answer, script, args...)
	return answer.text.String(), err
}

type answerBuffer struct{ text bytes.Buffer }

func (a *answerBuffer) Write(p []byte) (int, error) {
	if a.text.Len()+len(p) > maxAnswer {
		return 0, api.Errorf(api.CodeTooLarge, "git printed over %d MiB in the sandbox", maxAnswer>>20).Hintf("Delete refs or untracked files there.")
	}
	return a.text.Write(p)
}

// scriptWith runs a shell script in the draft's root, as a run that no list shows.
// The sandbox must be running, and nothing that it prints can be trusted.
func (s *Service) scriptWith(ctx context.Context, b *box, input []byte, stdout io.Writer, script string, args ...string) error {
	b.mu.releaseSlot()
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout+time.Minute)
	defer cancel()
	ref := wire.RunRef{Sandbox: b.row().ID, Run: store.NewID(runPrefix)}
	_, err := machine.Call(ctx, s.Machine, ref.Sandbox, wire.StartRun, wire.RunSpec{
		RunRef: ref, Argv: append([]string{"/bin/sh", "-c", script, "sh"}, args...),
		Stdin: len(input) > 0, Timeout: scriptTimeout, Owned: true, Ungated: true,
	})
	if err != nil {
		return err
	}
	complaint, err := s.relay(ctx, ref, input, stdout)
	if err != nil {
		_, killErr := machine.Call(s.ctx, s.Machine, ref.Sandbox, wire.KillRun, ref)
		s.warn("end a script", killErr)
		return err
	}
	ending, err := machine.Call(ctx, s.Machine, ref.Sandbox, wire.WaitRun, ref)
	if err != nil || ending.ExitCode == 0 {
		return err
	}
	return api.Errorf(codeScriptFailed, "a step in sandbox %s ended with code %d (%.20q): %q", b.row().Name, ending.ExitCode, ending.Reason, complaint).
		Hintf("Look at `draftbox exec %s -- git status`.", b.row().Name)
}

// relay feeds a run, copies its stdout, and returns the end of its stderr.
func (s *Service) relay(ctx context.Context, ref wire.RunRef, input []byte, stdout io.Writer) (string, error) {
	stream, err := machine.Open(ctx, s.Machine, ref.Sandbox, wire.AttachRun, wire.Attach{RunRef: ref, Follow: true, Owner: true})
	if err != nil {
		return "", err
	}
	defer stream.Close()
	go func() {
		// A broken stream is reported by Receive.
		for piece := range slices.Chunk(input, 32<<10) {
			_ = stream.Send(wire.Frame{Kind: wire.Stdin, Payload: piece})
		}
		_ = stream.Send(wire.Frame{Kind: wire.StdinEOF})
	}()
	for complaint := ""; ; {
		f, err := stream.Receive()
		switch {
		case err != nil:
			return "", machine.Translate(err)
		case f.Kind == wire.End:
			return strings.TrimSpace(complaint), nil
		case f.Kind == wire.Gap:
			return "", errors.New("part of a script's output was lost")
		case f.Kind == wire.Stderr:
			complaint += string(f.Payload)
			complaint = complaint[max(0, len(complaint)-maxComplaint):]
		case f.Kind == wire.Stdout:
			if _, err := stdout.Write(f.Payload); err != nil {
				return "", err
			}
		}
	}
}
