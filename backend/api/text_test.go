package api

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTextRoundTrips(t *testing.T) {
	awkward := rapid.SampledFrom([]string{`\`, `"`, `\udc80`, `\ud83d`, "u", "\xff", "\x80", "\xed\xb2\x80", "\ufffd", "\U0001f480", "\x00", "<", "\u2028"})
	piece := rapid.OneOf(awkward, rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		text := Text(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
		data, err := json.Marshal(Project{text})
		var back Project
		if err == nil {
			err = json.Unmarshal(data, &back)
		}
		if err != nil || !utf8.Valid(data) || back.Project != text {
			t.Fatalf("%q became %s and then %q: %v", text, data, back.Project, err)
		}
	})
}

func TestTextAsOthersWriteIt(t *testing.T) {
	for data, want := range map[string]Text{
		`"a\uDCFFb"`:           "a\xffb",
		`"\ud83d\udc80"`:       "\U0001f480",
		`"\ud83d\udc80\udc80"`: "\U0001f480\x80",
		`"\\udc80"`:            `\udc80`,
		`"\\\udc80"`:           "\\\x80",
		`null`:                 "",
	} {
		var got Text
		if err := json.Unmarshal([]byte(data), &got); err != nil || got != want {
			t.Errorf("%s: got %q, %v", data, got, err)
		}
	}
	for _, data := range []string{`1`, `["\udc80"]`, `{"\udc80": 1}`} {
		if json.Unmarshal([]byte(data), new(Text)) == nil {
			t.Errorf("%s was taken as text", data)
		}
	}
}
