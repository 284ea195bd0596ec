package logfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFewLogsAreKeptAndStderrFollows(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w := &Writer{Path: filepath.Join(t.TempDir(), "log")}
	stderr, err := Open(w.Path)
	check(nil, err)
	defer stderr.Close()
	for i := range Kept + 2 {
		check(fmt.Fprintln(w, "line", i))
		check(nil, os.Truncate(w.Path, MaxSize))
	}
	check(fmt.Fprintln(w, "last"))
	check(fmt.Fprintln(stderr, "panic"))
	for name, want := range map[string]string{"": "last\npanic\n", ".1": "line 4\n", ".2": "line 3\n", ".3": "line 2\n"} {
		content, err := os.ReadFile(w.Path + name)
		if got := strings.TrimRight(string(content), "\x00"); err != nil || got != want {
			t.Errorf("log%s holds %.40q, want %q: %v", name, got, want, err)
		}
	}

	check(nil, os.Truncate(w.Path, 5*MaxSize))
	check(fmt.Fprintln(w, "after a huge one"))
	if info, err := os.Stat(w.older(1)); err != nil || info.Size() != 2*MaxSize {
		t.Errorf("of a huge log it kept %v: %v", info, err)
	}
	if files, _ := filepath.Glob(w.Path + "*"); len(files) != Kept+1 {
		t.Errorf("left %q", files)
	}
}
