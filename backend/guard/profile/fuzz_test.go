package profile

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// FuzzDocument holds that each problem names a line of the file, and that a file means the same as Windows saves it.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{
		"name: x\ncpu: 1.5\nmem: 1g\npids: 64\ntimeout: 10m\nnet: listed\nallow: [example.test:443, packages]\n",
		"hide:\n- &a '*.pem'\n- *a\nenv: {A: 1, B: }\nentrypoint: [sh, -c, \"a\\tb\"]\n",
		"mounts:\n  - host: ./a\n    guest: /b\n    mode: rw\nsecurity: {network: deny-all, filesystem: read-only}\n",
		"commands:\n  default: ask\n  allow: [git status]\n  deny:\n  - rm -rf\n", "setup:\n- |\n  a\n  b\nsetup_inputs: [go.sum]\nsecrets: [KEY]\nintents:\n  test: >\n    go\n    test\n",
		"cpu: x\ncpu: 1\nhied: [\n", "\xff\xfea\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := parseDocument("p.yaml", []byte(text))
		for _, p := range d.problems {
			if p.line < 1 || p.line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") || p.text == "" {
				t.Errorf("a problem at line %d: %s", p.line, p.text)
			}
		}
		if err := invalid(d); err != nil {
			wantError(t, err, api.CodeInvalidProfile, "p.yaml:")
			return
		}
		if own := d.own; own.CPU < 0 || own.Memory < 0 || own.Disk < 0 || own.Pids < 0 || own.Timeout < 0 || own.Lifetime < 0 {
			t.Errorf("a limit is below zero: %+v", own)
		}
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\r\x00\ufeff") {
			saved := parseDocument("p.yaml", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
			check(t, invalid(saved))
			equal(t, saved.own, d.own)
		}
	})
}
