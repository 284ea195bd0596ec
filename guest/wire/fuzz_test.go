package wire

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// canned is a connection whose other side has said all that it will.
type canned struct {
	io.Reader
	io.Writer
}

func (canned) Close() error { return nil }

func hearing(said []byte) *Stream { return NewStream(canned{bytes.NewReader(said), io.Discard}) }

func encoded(v any) []byte {
	payload, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return payload
}

func messageOf(v any) []byte { return Frame{Message, encoded(v)}.Append(nil) }

// FuzzFrames holds that a frame is received exactly as the bytes spell it, and survives being sent on.
func FuzzFrames(f *testing.F) {
	packed := Frame{Data | packedBit, appendPacked(nil, bytes.Repeat([]byte("text\n"), 200))}.Append(nil)
	for _, seed := range [][]byte{
		slices.Concat(messageOf(Started{}), Number(Gap, 7).Append(nil), Frame{End, nil}.Append(nil)), packed, packed[:len(packed)-1],
		Frame{Failure, encoded(Error{Code: "x"})}.Append(nil), Frame{Data | packedBit, []byte{0xff, 0xff, 0xff, 0xff, 3, 0}}.Append(nil), {0, 0xff, 0xff, 0xff, 0xff},
	} {
		f.Add(seed, true, true)
		f.Add(seed, false, false)
	}
	f.Fuzz(func(t *testing.T, said []byte, fromGuest, packs bool) {
		s := hearing(said)
		s.fromGuest, s.packs, s.limit = fromGuest, packs, maxGuestFrame
		for {
			got, err := s.Receive()
			if cap(s.in) > maxGuestFrame || cap(s.unpacked) > maxPacked {
				t.Fatalf("it holds %d and %d bytes", cap(s.in), cap(s.unpacked))
			} else if err != nil {
				return
			}
			want := Cut(said)
			if said = said[HeaderSize+len(want.Payload):]; want.Kind&packedBit != 0 {
				// By the standard library, which is not the one that the protocol uses.
				plain, err := io.ReadAll(flate.NewReader(bytes.NewReader(want.Payload[sizeBytes:])))
				if err != nil || !packs || len(plain) != int(binary.BigEndian.Uint32(want.Payload)) {
					t.Fatalf("a packed frame of %d bytes was taken: %v", len(plain), err)
				}
				want = Frame{want.Kind &^ packedBit, plain}
			}
			var link bytes.Buffer
			onward := NewStream(canned{&link, &link})
			onward.packs = true
			sendErr := onward.Send(got)
			again, err := onward.Receive()
			for _, frame := range []Frame{got, again} {
				if frame.Kind != want.Kind || !bytes.Equal(frame.Payload, want.Payload) || frame.Number() < 0 {
					t.Fatalf("got %v, want %v: %v", frame, want, errors.Join(sendErr, err))
				}
			}
		}
	})
}

func countElements(v any) (n int) {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			n += 1 + countElements(element)
		}
	case map[any]any:
		for _, value := range v {
			n += countElements(value)
		}
	case cbor.Tag:
		n = countElements(v.Content)
	}
	return n
}

// FuzzElements holds that the count of a message's elements is never below the decoder's, and is the same for what we encode.
func FuzzElements(f *testing.F) {
	for _, seed := range []any{[][]int{{1, 2}, {}}, map[string][]string{"\x9a\xff": {"a"}}, []any{1.5, []byte{0x9f}, uint64(0x9aff << 48)}, cbor.Tag{Number: 99, Content: []int{1}}} {
		f.Add(encoded(seed))
	}
	f.Add([]byte{0x9f, 0, 0xff})
	f.Add(bytes.Repeat([]byte{0x81}, 100))
	// The head of a list is enough to use up the rest of the limit.
	passesWith := func(message []byte, more int) bool {
		return checkElements(binary.BigEndian.AppendUint32(append(slices.Clip(message), 0x9a), uint32(more))) == nil
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		var v any
		if checkElements(message) != nil || Unmarshal(message, &v) != nil {
			return
		}
		room := maxReplyElements - countElements(v)
		if passesWith(message, room+1) {
			t.Errorf("the check counts too few of %v", v)
		}
		if ours, err := Marshal(v); err == nil && !passesWith(ours, room) {
			t.Errorf("the check counts too many of %v", v)
		}
	})
}

// echoing answers op, and notes any request that would not reach a third party unchanged.
func echoing[Request, Reply any](t *testing.T, h Handlers, op Op[Request, Reply], calls *int) {
	op.HandleStream(h, func(_ context.Context, request Request, _ *Stream) error {
		var again Request
		if err := Unmarshal(encoded(request), &again); err != nil || fmt.Sprintf("%+v", again) != fmt.Sprintf("%+v", request) {
			t.Errorf("%+v became %+v: %v", request, again, err)
		}
		*calls++
		return nil
	})
}

// FuzzRequests holds, for each side, that a call reaches one handler or gets a failure with a code and a hint.
func FuzzRequests(f *testing.F) {
	for op, request := range map[string]any{
		string(StartRun): RunSpec{RunRef: RunRef{"sb_1", "run_1"}, Argv: []string{"\xff"}, Timeout: time.Second}, string(AttachRun): Attach{Offset: 1},
		string(PutLayer): NewLayer{ID: "ly_1", Perm: 0o755}, string(DropWrites): Drop{Paths: []string{""}},
		string(Connect): Connection{}, string(JudgeExec): Exec{}, "absent": nil,
	} {
		call := messageOf(envelope{Op: op, Request: encoded(request), Packs: true})
		f.Add(call, true)
		f.Add(call, false)
	}
	f.Fuzz(func(t *testing.T, said []byte, fromGuest bool) {
		h, calls := Handlers{}, 0
		echoing(t, h, StartRun, &calls)
		echoing(t, h, AttachRun, &calls)
		echoing(t, h, PutLayer, &calls)
		echoing(t, h, DropWrites, &calls)
		echoing(t, h, Connect, &calls)
		echoing(t, h, JudgeExec, &calls)
		s := hearing(said)
		s.fromGuest, s.limit = fromGuest, maxGuestFrame
		err := h.answer(t.Context(), s)
		if (err == nil) != (calls == 1) || fromGuest && s.packs {
			t.Fatalf("%d handlers were called, packs is %v, and the error %v", calls, s.packs, err)
		}
		// A failure in place of a request is only told back.
		if err != nil && (len(said) == 0 || Kind(said[0]) != Failure) && (AsError(err).Code == "" || AsError(err).Hint == "") {
			t.Errorf("the failure is %#v", AsError(err))
		}
	})
}

// FuzzSession holds that whatever a guest sends before it hangs up, the manager's calls and its session end.
func FuzzSession(f *testing.F) {
	const syn, ack, fin = 1, 2, 4
	mux := func(kind byte, flags uint16, stream uint32, body []byte) []byte {
		head := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16([]byte{0, kind}, flags), stream)
		return append(binary.BigEndian.AppendUint32(head, uint32(len(body))), body...)
	}
	hello := messageOf(Hello{Version: Version, Packs: true})
	f.Add(slices.Concat(hello, mux(muxData, ack, 1, messageOf([]Held{{ID: "sb_1"}})), mux(muxWindow, fin, 1, nil)))
	f.Add(slices.Concat(hello, mux(muxData, syn, 2, messageOf(envelope{Op: "absent"})), mux(muxWindow, syn, 2, nil)))
	f.Add(messageOf(Hello{Version: Version + 1}))
	f.Fuzz(func(t *testing.T, said []byte) {
		s, hello, err := Dial(canned{bytes.NewReader(said), io.Discard})
		if err != nil {
			return
		}
		defer s.Close()
		if hello.Version != Version {
			t.Errorf("version %d was taken", hello.Version)
		}
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			go s.Serve(t.Context(), Handlers{})
			_, _ = ListSandboxes.Call(t.Context(), s, Nothing{})
			<-s.Done()
		}()
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Fatal("the session outlives its connection")
		}
	})
}
