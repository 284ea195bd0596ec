package sandbox

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/masked"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxOutput is more than a log keeps once its readers have caught up.
	maxOutput = 16 << 20
	// maxOmitted keeps the sum of the gaps that a guest tells of from overflowing.
	maxOmitted = 1 << 53
)

// Output returns what the log holds of a run's output so far, with its keys masked.
func (s *Service) Output(ctx context.Context, caller auth.Caller, id string) (api.Output, error) {
	return s.storedOutput(ctx, caller, auth.Look, id)
}

// RawOutput is [Service.Output] without masks, for the owner.
func (s *Service) RawOutput(ctx context.Context, caller auth.Caller, id string) (api.Output, error) {
	return s.storedOutput(ctx, caller, auth.ReadKeys, id)
}

func (s *Service) storedOutput(ctx context.Context, caller auth.Caller, action auth.Action, id string) (api.Output, error) {
	run, err := s.findRun(caller, action, id)
	if err != nil {
		return api.Output{}, err
	}
	now := run.now()
	if b := s.boxByID(run.ref.Sandbox); b != nil && now.State == api.RunEnded && (now.OutputBytes > 0 || uncounted(now)) {
		if err := s.wake(caller, b.row()); err != nil {
			return api.Output{}, err
		}
		// It is what there is, whatever the ending says.
		now.OutputBytes = max(now.OutputBytes, 1)
	}
	return s.output(ctx, run.ref, now, action != auth.ReadKeys)
}

func (s *Service) output(ctx context.Context, ref wire.RunRef, run api.Run, mask bool) (out api.Output, _ error) {
	if run.State == api.RunEnded && (run.OutputBytes == 0 || s.boxByID(ref.Sandbox) == nil) {
		return api.Output{OmittedBytes: run.OutputBytes}, nil
	}
	stream, err := machine.Open(ctx, s.Machine, ref.Sandbox, wire.AttachRun, wire.Attach{RunRef: ref})
	if err != nil {
		return out, err
	}
	defer stream.Close()
	var from masked.Frames = stream
	if mask {
		from = masked.All(stream, run.State == api.RunEnded)
	}
	var stdout, stderr []byte
	for {
		switch f, err := from.Receive(); {
		case err != nil:
			return out, machine.Translate(err)
		case f.Kind == wire.End:
			out.Stdout, out.StdoutBase64 = asText(stdout)
			out.Stderr, out.StderrBase64 = asText(stderr)
			return out, nil
		case f.Kind == wire.Gap:
			out.OmittedBytes = min(out.OmittedBytes+min(f.Number(), maxOmitted), maxOmitted)
		case len(stdout)+len(stderr) > maxOutput:
			out.OmittedBytes += int64(len(f.Payload))
		case f.Kind == wire.Stdout:
			stdout = append(stdout, f.Payload...)
		case f.Kind == wire.Stderr:
			stderr = append(stderr, f.Payload...)
		}
	}
}

// asText returns the exact bytes too where the text cannot hold them.
func asText(data []byte) (string, []byte) {
	if utf8.Valid(data) {
		return string(data), nil
	}
	return strings.ToValidUTF8(string(data), "\uFFFD"), data
}
