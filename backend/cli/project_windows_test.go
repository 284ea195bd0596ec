package cli

import (
	"strings"
	"testing"
)

func TestPathsAsWindowsSpellsThem(t *testing.T) {
	t.Chdir(`C:\windows`)
	for mount, want := range map[string]string{
		`D:\my data:/d:ro`: `D:\my data:/d:ro`, `\data:/d`: `C:\data:/d`, `\\?\D:\data:/d`: `D:\data:/d`, `..\data:/d:rw`: `C:\data:/d:rw`,
	} {
		if got, err := absoluteMount(mount); got != want {
			t.Errorf("the mount %s is %s: %v", mount, got, err)
		}
	}
	for arg, want := range map[string]string{`C:\x`: `|C:\x`, `work:a\b`: "work|a/b", `.\a:b`: `|.\a:b`} {
		if sandbox, at := splitSide(arg); sandbox+"|"+at != want {
			t.Errorf("%s is %q in %q", arg, at, sandbox)
		}
	}
	got, err := draftPaths(`C:\Shop`, `C:\Shop\src`, []string{`a\b`, `..\c`, `c:\shop\d`, "/workspace/e"})
	if strings.Join(got, " ") != "src/a/b c d e" {
		t.Errorf("the draft's paths are %q: %v", got, err)
	}
}
