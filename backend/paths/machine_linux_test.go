package paths

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAGuestIsFoundInEachLayoutThroughALink(t *testing.T) {
	const asCopy = "DRAFTBOX_TEST_FIND_GUEST"
	if os.Getenv(asCopy) != "" {
		fmt.Println(GuestFor("other"))
		return
	}
	self, err := os.ReadFile("/proc/self/exe")
	top, linkErr := filepath.EvalSymlinks(t.TempDir())
	// No other goroutine forks meanwhile, which would keep the copy open for writing.
	err = cmp.Or(err, linkErr, os.MkdirAll(top+"/real/bin", 0o700), os.WriteFile(top+"/real/bin/draftbox", self, 0o700), os.Symlink("real/bin/draftbox", top+"/link"))
	if err != nil {
		t.Fatal(err)
	}
	finds := func(want string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), top+"/link", "-test.run", t.Name())
		cmd.Env = []string{asCopy + "=1"}
		if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("want %q, got %q: %v", want, out, err)
		}
	}
	finds("draftbox-guest-linux-other is not beside " + top + "/real/bin/draftbox")
	// Each comes before the last.
	for _, dir := range []string{"Resources", "share/draftbox", "bin"} {
		guest := filepath.Join(top, "real", dir, "draftbox-guest-linux-other")
		if err := cmp.Or(os.MkdirAll(filepath.Dir(guest), 0o700), os.WriteFile(guest, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		finds(guest + " <nil>")
	}
}
