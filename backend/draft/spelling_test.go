package draft

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

func TestTheHostHasAFileByItsVeryNameAlone(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "src"), 0o700), os.WriteFile(filepath.Join(dir, "src", "a.txt"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	h, err := openHost(hostpath.Windows, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer h.root.Close()
	for _, path := range []string{"src/A.txt", "SRC/a.txt", "src/a.txt.", "src/a.txt:stream", `src\a.txt`, "src/nul", "what?/a"} {
		if e := h.entry(path); e.Kind != 0 || h.err != nil {
			t.Errorf("%q is %+v: %v", path, e, h.err)
		}
	}
	file := h.entry("src/a.txt")
	if file.Kind != tree.File || file.Perm != 0o644 {
		t.Errorf("the file is %+v", file)
	}
	applied := file
	if applied.Perm = 0o700; !h.holds(file, Version{Entry: applied}) {
		t.Error("a mode that Windows cannot keep counts as a change by the host")
	}
}

func TestHidePatternsIgnoreCaseWhereTheHostDoes(t *testing.T) {
	for system, want := range map[hostpath.System]bool{hostpath.Linux: false, hostpath.Mac: true, hostpath.Windows: true} {
		h := Live{Hide: []string{"config/Secrets/**", "*.pem"}, System: system}.hider()
		if h.hides("CONFIG/secrets", true) != want || h.hides("a/KEY.PEM", false) != want || h.patterns.Match("key.txt", false) {
			t.Errorf("%s is misjudged", system)
		}
	}
}
