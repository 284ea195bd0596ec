package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// framesOf spells a reply. A string is a Data frame, and anything but a frame a Message.
func framesOf(parts ...any) (said []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case wire.Frame:
			said = part.Append(said)
		case string:
			said = wire.Frame{Kind: wire.Data, Payload: []byte(part)}.Append(said)
		default:
			payload, _ := wire.Marshal(part)
			said = wire.Frame{Kind: wire.Message, Payload: payload}.Append(said)
		}
	}
	return said
}

// firstSaying answers the first call with the frames in said, and later ones plainly, since some are repeated until they work.
func firstSaying(op string, said []byte) replies {
	var asked atomic.Bool
	return replies{op: func(s *wire.Stream) error {
		if asked.Swap(true) {
			return plainReplies()[op](s)
		}
		for from := bytes.NewReader(said); ; {
			f, err := wire.ReadFrame(from, new([]byte))
			if err != nil || s.Send(f) != nil {
				return nil //nolint:nilerr // The guest hangs up.
			}
		}
	}}
}

// guarded describes what lies around the project, and what no apply may touch in it.
func (m *mocked) guarded() map[string]string {
	all := m.files()
	maps.DeleteFunc(all, func(path, _ string) bool {
		return strings.HasPrefix(path, "p/") && !tree.Within(path, "p/.git") && path != "p/.env"
	})
	return all
}

// FuzzGuestReplies holds that whatever a guest answers, a caller gets a result fit for JSON or
// an error with a code, and nothing is written outside the project, in .git or to a hidden file.
func FuzzGuestReplies(f *testing.F) {
	end, run := wire.Frame{Kind: wire.End}, []string{"run"}
	scan := framesOf(wire.Scan{Entries: []tree.Entry{folderEntry("out"), writtenFile("out/canary")}, More: true}, wire.Scan{Entries: []tree.Entry{linkEntry("n", "../outside")}})
	calls := []struct {
		op   string
		uses []string
		seed []byte
	}{
		{scanDraft, []string{"diff", "patch", "comparison", "apply"}, scan},
		{scanSnapshot, []string{"comparison", "comparison's patch"}, scan},
		{hashFiles, []string{"diff"}, framesOf([][]byte{make([]byte, 32)})},
		{readFile, []string{"diff", "patch"}, framesOf(draftText, end)},
		{readLayer, []string{"diff", "patch"}, framesOf(baseText[:2], baseText[2:], end)},
		{statPath, []string{"file", "promote"}, framesOf(wire.PathInfo{Kind: wire.PathFolder, Mode: 0o755, Modified: 1, Entries: []wire.PathInfo{{Name: "f", Kind: wire.PathLink, Target: "x"}}})},
		{readPath, []string{"promote"}, framesOf(artifactInfo, draftText, end)},
		{string(wire.StartRun), run, framesOf(wire.Started{Failed: true})},
		{string(wire.WaitRun), run, framesOf(wire.Ending{ExitCode: 300, Reason: wire.OOM, OutputBytes: -1, Denials: []wire.Denial{{Name: "x"}}, Notes: []wire.Error{{Code: "x"}}})},
		{string(wire.AttachRun), run, framesOf(wire.Frame{Kind: wire.Stdout, Payload: []byte("\xff")}, wire.Number(wire.Gap, 1<<63-1), wire.Number(wire.Gap, 1), end)},
	}
	for i, c := range calls {
		for use := range c.uses {
			f.Add(uint8(i), uint8(use), c.seed)
		}
		f.Add(uint8(i), uint8(0), framesOf(wire.Frame{Kind: wire.Failure, Payload: []byte{0xa0}}))
	}
	m := newMocked(f, api.BaseFrozen)
	before := m.guarded()
	f.Fuzz(func(t *testing.T, call, use uint8, said []byte) {
		m.TB = t
		c := calls[int(call)%len(calls)]
		all := replies{string(wire.WaitRun): message(wire.Ending{OutputBytes: 1})}
		maps.Copy(all, firstSaying(c.op, said))
		m.say(all)
		var result any
		var err error
		switch name := c.uses[int(use)%len(c.uses)]; name {
		case "file":
			result, err = m.File(t.Context(), auth.Owner, box1.Name, "f")
		case "run":
			var r api.RunResult
			r, err = m.CreateRun(t.Context(), auth.Owner, box1.Name, api.CreateRun{Command: []api.Text{"true"}, Wait: true})
			if result = r; err == nil && (*r.ExitCode&^0xff != 0 || r.OutputBytes < 0 || r.OmittedBytes < 0 || len(r.Notes) > maxNotes || len(r.Denied) > maxDenials ||
				!slices.Contains([]string{wire.Exited, wire.Signaled, wire.Timeout, wire.OOM, wire.Disk, wire.Denied}, r.Reason)) {
				t.Errorf("the run is %+v", r)
			}
		default:
			err = m.use(name)
		}
		if typed, ok := errors.AsType[*api.Error](err); err != nil && (!ok || typed.Code == "" || len(typed.Detail) > 100_000) {
			t.Errorf("got %#.300v", err)
		}
		if _, err := json.Marshal(result); err != nil {
			t.Error(err)
		}
		if after := m.guarded(); !maps.Equal(before, after) {
			t.Errorf("%q became %q", before, after)
		}
	})
}
