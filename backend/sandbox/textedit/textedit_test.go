package textedit

import (
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestEditKeepsLineEnds(t *testing.T) {
	for _, c := range []struct {
		file    string
		edit    Edit
		want    string
		refusal api.Code
	}{
		{"a\nb\n", Edit{Old: "a\r\nb", New: "x\r\ny"}, "x\ny\n", ""},
		{"\ufeffa\r\nb\r\nc", Edit{Old: "a\nb", New: "x\ny\nz"}, "\ufeffx\r\ny\r\nz\r\nc", ""},
		{"a\r\nb", Edit{Old: "b", New: "b\nc"}, "a\r\nb\r\nc", ""},
		{"a\r\nb\r\n", Edit{Old: "\nb", New: ""}, "a\r\n", ""},
		{"a\r\nb\n\xe9\r\r\nc", Edit{Old: "b", New: "x\ny"}, "a\r\nx\ny\n\xe9\r\r\nc", ""},
		{"a\r\na\r\nb\r\na", Edit{Old: "a", New: "aa", All: true}, "aa\r\naa\r\nb\r\naa", ""},
		{"aaa", Edit{Old: "aa", New: "b"}, "", api.CodeConflict},
		{"a", Edit{Old: "b", New: "c"}, "", api.CodeNotFound},
		{"a", Edit{New: "c"}, "", api.CodeInvalidRequest},
		{"a\x00", Edit{Old: "a", New: "c"}, "", api.CodeInvalidRequest},
	} {
		got, _, err := c.edit.Apply(c.file)
		if string(got) != c.want || (err != nil || c.refusal != "") && !api.IsCode(err, c.refusal) {
			t.Errorf("%+v of %q gives %q and %v", c.edit, c.file, got, err)
		}
	}
}
