package swap

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAStreamIsMaskedWhereverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// These are too short for any of their start to be free.
		values := rapid.SliceOfN(rapid.StringMatching(`[ab]{4,7}`), 1, 3).Draw(t, "values")
		pieces := rapid.SliceOf(rapid.StringMatching(`[ab ]{0,9}`)).Draw(t, "pieces")
		var m masker
		whole := strings.Join(pieces, "")
		want := []byte(whole)
		for _, v := range values {
			m.forms = append(m.forms, []byte(v))
			for i := range whole {
				if strings.HasPrefix(whole[i:], v) {
					copy(want[i:], stars[:len(v)])
				}
			}
		}
		got, fed := "", 0
		for _, piece := range pieces {
			got, fed = got+string(m.next([]byte(piece), false)), fed+len(piece)
			if strings.HasSuffix(piece, " ") && len(got) != fed {
				t.Fatalf("%q was held back", whole[len(got):fed])
			}
		}
		if got += string(m.next(nil, true)); got != string(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAValueThatTricklesShowsThreeBytes(t *testing.T) {
	m, got := masker{forms: formsOf(value)}, ""
	for _, b := range []byte(value) {
		got += string(m.next([]byte{b}, false))
	}
	if want := value[:maxFree] + stars[maxFree:]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherSpellingsAreMasked(t *testing.T) {
	texts := []string{url.QueryEscape(value), strings.ReplaceAll(value, "/", `\/`)}
	for _, before := range []string{"", "a", "ab"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(before+value+"z")))
	}
	for _, text := range texts {
		if got := formsOf(value).maskText(text); !strings.Contains(got, stars) {
			t.Errorf("%q became %q", text, got)
		}
	}
}
