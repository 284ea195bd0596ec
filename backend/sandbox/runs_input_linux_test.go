package sandbox

import (
	"fmt"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestAnOlderGuestGetsInputOnAStream(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	got := make(chan string, 1)
	m.say(replies{string(wire.AttachRun): func(s *wire.Stream) error {
		for text := ""; ; {
			f, err := s.Receive()
			if text += string(f.Payload); err != nil || f.Kind == wire.StdinEOF {
				got <- fmt.Sprint(text, " ", err)
				return err
			}
		}
	}})
	run, err := m.CreateRun(t.Context(), auth.Owner, box1.Name, api.CreateRun{Command: []api.Text{"cat"}, Stdin: true})
	m.must(err)
	m.must(m.SendInput(t.Context(), auth.Owner, run.ID, []byte("typed"), true))
	if text := <-got; text != "typed <nil>" {
		t.Errorf("the guest got %q", text)
	}
}
