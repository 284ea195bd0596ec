package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/backend/api"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// file is a side in memory. Mode 0 is absent.
type file struct {
	mode    uint32
	content string
}

func text(content string) file { return file{modeFile, content} }

func (f file) side() *Side {
	if f.mode == 0 {
		return nil
	}
	return &Side{f.mode, int64(len(f.content)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(f.content)), nil }}
}

func (f file) put(t failer, name string) {
	must(t, os.RemoveAll(name))
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	if f.mode == modeLink {
		must(t, os.Symlink(f.content, name))
	} else if f.mode != 0 {
		must(t, os.WriteFile(name, []byte(f.content), os.FileMode(f.mode&0o777)))
	}
}

func get(t failer, name string) file {
	info, err := os.Lstat(name)
	if errors.Is(err, os.ErrNotExist) {
		return file{}
	}
	must(t, err)
	if target, err := os.Readlink(name); err == nil {
		return file{modeLink, target}
	}
	data, err := os.ReadFile(name)
	must(t, err)
	if info.Mode()&0o100 != 0 {
		return file{modeExecutable, string(data)}
	}
	return text(string(data))
}

func git(t failer, dir, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	cmd.Env = []string{"HOME=" + filepath.Join(dir, ".git"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v\n%s\n%.2000s", args, err, &stderr, stdin)
	}
	return string(out)
}

func newRepo(t *testing.T, args ...string) string {
	dir := t.TempDir()
	git(t, dir, "", append([]string{"init", "-q", "--template="}, args...)...)
	return dir
}

type writeFunc func(io.Writer, string, *Side, *Side) error

// roundTrip has git apply and count the patch, and returns it.
func roundTrip(t failer, write writeFunc, dir, path string, before, after file) (string, Stat) {
	t.Helper()
	var out strings.Builder
	must(t, write(&out, path, before.side(), after.side()))
	stat, err := Count(before.side(), after.side())
	must(t, err)
	patch := out.String()
	if before == after {
		if patch != "" || stat != (Stat{}) {
			t.Fatalf("equal sides gave %q, %+v", patch, stat)
		}
		return patch, stat
	}
	name := filepath.Join(dir, path)
	before.put(t, name)
	defer os.Remove(name)
	var want Stat
	for line := range strings.Lines(git(t, dir, patch, "apply", "--numstat", "--apply")) {
		var added, deleted int
		_, err := fmt.Sscan(line, &added, &deleted)
		want = Stat{want.Added + added, want.Deleted + deleted, want.Binary || err != nil}
	}
	if want.Binary {
		want = Stat{Binary: true}
	}
	if got := get(t, name); got != after || stat != want {
		t.Fatalf("git made %o %.200q and counted %+v, not %+v, from\n%.2000s", got.mode, got.content, want, stat, patch)
	}
	// Git itself cannot reverse a change of type, nor the mode of a deleted file.
	if before.mode == after.mode {
		git(t, dir, patch, "apply", "--reverse")
		if get(t, name) != before {
			t.Fatalf("the patch does not reverse:\n%.2000s", patch)
		}
	}
	return patch, stat
}

func TestGitAppliesAnyPatch(t *testing.T) {
	dir := newRepo(t)
	join := func(lo, hi int, pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), lo, hi), func(s []string) string { return strings.Join(s, "") })
	}
	name := join(1, 4, "a", " ", "\t", "\n", "\r", `"`, `\`, "é", "\x7f", "-", " b", "'", "*")
	content := join(0, 30, "a\n", "b\n", "\n", "1\n2\n3\n4\n", "a\r\n", "\r", "a", " ", "\xff", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "\\ No newline\n")
	rapid.Check(t, func(t *rapid.T) {
		shared := content.Draw(t, "shared")
		side := rapid.Custom(func(t *rapid.T) file {
			switch mode := rapid.SampledFrom([]uint32{modeFile, modeFile, modeExecutable, modeLink, 0}).Draw(t, "mode"); mode {
			case 0:
				return file{}
			case modeLink:
				return file{mode, name.Draw(t, "target")}
			default:
				part := rapid.OneOf(rapid.Just(shared), content, rapid.Just(shared), content, rapid.Just("\x00"))
				return file{mode, strings.Join(rapid.SliceOfN(part, 0, 4).Draw(t, "parts"), "")}
			}
		})
		path := rapid.SampledFrom([]string{"", "d/", "d b/", "d /"}).Draw(t, "folder") + name.Draw(t, "name") + "x"
		roundTrip(t, Write, dir, path, side.Draw(t, "before"), side.Draw(t, "after"))
	})
}

func TestTextPatchesEqualGits(t *testing.T) {
	const numbers = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\n17\n18\n19\n20\n"
	for _, c := range []struct {
		path          string
		before, after file
	}{
		{"new", file{}, text("a\n")},
		{"new empty", file{}, text("")},
		{"deleted", file{modeExecutable, "a\r\nb"}, file{}},
		{"deleted empty", text(""), file{}},
		{"emptied", text("a\n"), text("")},
		{"mode only ", text("\x00"), file{modeExecutable, "\x00"}},
		{" mode and text ", text("a"), file{modeExecutable, "a\n"}},
		{"to link", text("a"), file{modeLink, "a"}},
		{"from link", file{modeLink, "a"}, text("b\n")},
		{"q \"\\\a\x01é", text("\xe9\n"), text("\xe8\n")},
		{"late NUL", text(""), text(strings.Repeat("x", sniffSize) + "\x00\n")},
		{"d/hunks", text(numbers), text(strings.NewReplacer("\n2\n", "\n", "\n9\n", "\n0\n", "17\n", "").Replace(numbers))},
	} {
		dir := newRepo(t)
		c.before.put(t, filepath.Join(dir, c.path))
		git(t, dir, "", "add", "-A")
		tree := strings.TrimSpace(git(t, dir, "", "write-tree"))
		c.after.put(t, filepath.Join(dir, c.path))
		git(t, dir, "", "add", "-A")
		want := git(t, dir, "", "diff", "--cached", "--full-index", tree)
		if got, _ := roundTrip(t, Write, dir, c.path, c.before, c.after); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestBinaryPatches(t *testing.T) {
	dir := newRepo(t)
	for size := range lineSize + 1 { // every length of a last line
		roundTrip(t, Write, dir, "f", text("a"), text("\x00"+noise(size)))
	}
	roundTrip(t, Write, dir, "f\xff", file{}, text("\x00"+noise(200_000)))
	roundTrip(t, WriteSHA256, newRepo(t, "--object-format=sha256"), "f", text("\x00a"), text("\x00b"))

	limit := strings.Repeat(strings.Repeat("x", 1023)+"\n", maxTextSize/1024)
	if _, stat := roundTrip(t, Write, dir, "f", text(limit), text(limit[1:])); stat != (Stat{Added: 1, Deleted: 1}) {
		t.Errorf("text at the limit gave %+v", stat)
	}
	patch, _ := roundTrip(t, Write, dir, "f", text(limit), text(limit+"y"))
	if !strings.Contains(patch, "\nGIT binary patch\n") {
		t.Errorf("text over the limit gave %.200s", patch)
	}
	roundTrip(t, Write, dir, "f", text(limit+"y"), text(limit+"y"))
}

func TestLargeFilesAreStreamed(t *testing.T) {
	const size = 4 * maxTextSize
	side := &Side{modeFile, size, func() (io.ReadCloser, error) {
		return io.NopCloser(io.LimitReader(rand.NewChaCha8([32]byte{}), size)), nil
	}}
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	must(t, Write(io.Discard, "f", nil, side))
	runtime.ReadMemStats(&end)
	if used := end.TotalAlloc - start.TotalAlloc; used > maxTextSize {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	sized := func(content string, size int64) *Side {
		s := text(content).side()
		s.Size = size
		return s
	}
	large := strings.Repeat("x", maxTextSize+1)
	fickle, opens := text(large).side(), 0
	fickle.Open = func() (io.ReadCloser, error) {
		opens++
		return text(fmt.Sprint(opens) + large[1:]).side().Open()
	}
	for _, c := range []struct {
		path, cause string
		side        *Side
	}{
		{"f", `"f": the file changed while it was read: it is shorter`, sized("a", 2)},
		{"f", "longer", sized("a", 0)},
		{"f", "longer", sized(large+"x", maxTextSize+1)},
		{"f", "first reading", fickle},
		{"f", "size -1", sized("", -1)},
		{"f", "mode 40000", file{0o40000, ""}.side()},
		{"", "path", nil},
		{"/f", "path", nil},
		{"a/../f", "path", nil},
		{"a\x00", "path", nil},
	} {
		err := Write(io.Discard, c.path, nil, c.side)
		if !api.IsCode(err, api.CodeInvalidProject) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %v, want %q", c.path, err, c.cause)
		}
	}
}

func TestReadAndWriteErrorsAreReturned(t *testing.T) {
	broken := errors.New("broken")
	r, w := io.Pipe()
	r.CloseWithError(broken)
	for _, f := range []file{text("a"), text("\x00" + noise(200_000))} {
		if err := Write(w, "f", nil, f.side()); !errors.Is(err, broken) {
			t.Errorf("Write: %v", err)
		}
	}
	if _, err := Count(&Side{modeFile, 1, func() (io.ReadCloser, error) { return nil, broken }}, nil); !errors.Is(err, broken) {
		t.Errorf("Count: %v", err)
	}
}
