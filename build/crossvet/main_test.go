package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFaultsOfAnotherSystemAreFound(t *testing.T) {
	t.Setenv("GOOS", "windows")
	for _, c := range []struct{ file, source, want string }{
		{"a_windows.go", `import "syscall"; func f() { _, _ = syscall.LoadDLL("a") }`, ""},
		{"a_linux.go", `func f() { missing() }`, ""},
		{"a.go", `import "syscall"; func f() { _ = syscall.Kill(1, 0) }`, "undefined: syscall.Kill"},
		{"a_windows.go", `func f() { unused := 1 }`, "declared and not used"},
		{"a_windows.go", `import _ "log/absent"`, "log/absent"},
		{"a_windows.go", `func f( {`, "expected"},
		{"a_windows.go", `import "sync"; func f(sync.Mutex) {}`, "passes lock by value"},
		{"a_windows_test.go", `func f() { say("%d", "a") }`, "wrong type string"},
	} {
		dir := t.TempDir()
		err := os.CopyFS(dir, fstest.MapFS{
			"go.mod": {Data: []byte("module example.com/a\ngo 1.26\n")},
			"say.go": {Data: []byte(`package a; import "fmt"; func say(format string, args ...any) { fmt.Printf(format, args...) }`)},
			c.file:   {Data: []byte("package a; " + c.source)},
		})
		if err != nil {
			t.Fatal(err)
		}
		faults, err := check(dir, []string{"./..."})
		if got := strings.Join(faults, "\n"); err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q and %v, want %q", c.source, got, err, c.want)
		}
	}
}
