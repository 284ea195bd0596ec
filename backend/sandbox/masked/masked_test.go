package masked

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// logFrames reads a log from an offset, as a guest does.
type logFrames struct {
	log    []wire.Frame
	offset int64
}

func frameLength(f wire.Frame) int64 {
	if f.Kind == wire.Gap {
		return f.Number()
	}
	return int64(len(f.Payload))
}

func (l *logFrames) Receive() (wire.Frame, error) {
	for len(l.log) > 0 {
		f, skip := l.log[0], l.offset
		l.log, l.offset = l.log[1:], max(skip-frameLength(f), 0)
		if skip < frameLength(f) && f.Kind == wire.Gap {
			return wire.Number(wire.Gap, f.Number()-skip), nil
		} else if skip < frameLength(f) {
			return wire.Frame{Kind: f.Kind, Payload: f.Payload[skip:]}, nil
		}
	}
	return wire.Frame{Kind: wire.End}, nil
}

// drain returns the output, with each byte of a gap as "_", and the kind of each byte.
func drain(from Frames) (text string, kinds []byte) {
	for f, _ := from.Receive(); f.Kind != wire.End; f, _ = from.Receive() {
		if kinds = append(kinds, slices.Repeat([]byte{byte(f.Kind)}, int(frameLength(f)))...); f.Kind == wire.Gap {
			text += strings.Repeat("_", int(f.Number()))
		} else {
			text += string(f.Payload)
		}
	}
	return text, kinds
}

func TestNoReadShowsAKeyOrMovesAnOffset(t *testing.T) {
	// Only keys have a Z.
	lines := []string{"plain text, as ever\n", "key ghp_" + strings.Repeat("Z", 36) + " there\n", "TOKEN=" + strings.Repeat("Z", 20) + "\n"}
	rapid.Check(t, func(t *rapid.T) {
		text := "$ " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 1, 5).Draw(t, "lines"), "")
		var log []wire.Frame
		if rapid.Bool().Draw(t, "long") {
			log = append(log, wire.Frame{Kind: wire.Stdout, Payload: []byte(strings.Repeat("a line\n", 2330))})
		}
		for rest := []byte(text); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "write")
			switch rapid.IntRange(0, 5).Draw(t, "what") {
			case 0:
				log = append(log, wire.Number(wire.Gap, int64(n)))
			case 1:
				log = append(log, wire.Frame{Kind: wire.Stderr, Payload: []byte("warning\n")})
				fallthrough
			default:
				log = append(log, wire.Frame{Kind: wire.Stdout, Payload: rest[:n]})
			}
			rest = rest[n:]
		}
		// A reader who polls sees a part of the log, and comes back at the offset that it reached.
		_, wantKinds := drain(&logFrames{log: log})
		offset := max(len(wantKinds)-rapid.IntRange(0, len(text)).Draw(t, "back"), 0)
		wantKinds = wantKinds[offset:]
		var got string
		var kinds []byte
		for _, written := range []int{rapid.IntRange(0, len(log)).Draw(t, "written"), len(log)} {
			open := func(start int64) (Frames, error) { return &logFrames{log[:written], start}, nil }
			m, err := At(int64(offset+len(got)), written == len(log), open)
			if err != nil {
				t.Fatal(err)
			}
			m.From, _ = open(int64(offset + len(got)))
			page, pageKinds := drain(m)
			got, kinds = got+page, append(kinds, pageKinds...)
			if all, _ := drain(All(&logFrames{log: log[:written]}, written == len(log))); strings.Contains(all, "Z") {
				t.Fatalf("the output shows %q", all[max(len(all)-300, 0):])
			}
		}
		if strings.Contains(got, "Z") || !slices.Equal(kinds, wantKinds) {
			t.Fatalf("from %d it shows %q, as %v in place of %v", offset, got, kinds, wantKinds)
		}
	})
}
