package recordfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

type record struct {
	On   bool  `json:"on,omitempty"`
	Size int64 `json:"size"`
}

var doubt = record{Size: -1}

func open(path string) *File[record] {
	return New(func() string { return path }, 1, func() record { return doubt })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, f *File[record], want record) {
	t.Helper()
	if got, err := f.Get(); err != nil || got != want {
		t.Errorf("it holds %+v, want %+v: %v", got, want, err)
	}
}

func TestWhatIsOnTheDiskIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "record.json")
	holds(t, open(path), record{})
	large := record{On: true, Size: 1<<62 + 1}
	must(t, open(path).Update(func(r *record) { *r = large }))
	holds(t, open(path), large)
	for content, want := range map[string]record{
		`{"version":1,"on":true,"size":7}`: {true, 7}, "": doubt, "\x00\x00": doubt, "null": doubt, `{"version":1,"on":tr`: doubt, `{"version":1,"on":7}`: doubt,
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		holds(t, open(path), want)
	}
	must(t, errors.Join(open(path).Remove(), open(path).Remove()))
	holds(t, open(path), record{})
}

func TestANewerFileIsLeftAsItIs(t *testing.T) {
	const content = `{"size": "of another shape", "version": 2}`
	path := filepath.Join(t.TempDir(), "record.json")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	err := open(path).Observe(func(r *record) { r.On = true })
	if now, _ := os.ReadFile(path); !api.IsCode(err, api.CodeUnsupported) || string(now) != content {
		t.Errorf("after %v it holds %s", err, now)
	}
}

func TestOnlyWhatWasSeenCountsUnwritten(t *testing.T) {
	f := open(filepath.Join(t.TempDir(), "record.json"))
	// A folder in the way stands in for a full disk.
	must(t, os.Mkdir(f.path()+".new", 0o700))
	if f.Update(func(r *record) { r.Size = 1 }) == nil || f.Observe(func(r *record) { r.On = true }) == nil {
		t.Error("a write that failed went untold")
	}
	holds(t, f, record{On: true})
}
