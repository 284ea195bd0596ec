package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestEachRunOfABurstIsFreshAndNothingIsLeft(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"f": "0\n"})
		const script = `cat f; ls -A . /tmp | grep -e .env -e mark; touch /tmp/mark mark; test "$(hostname)" = "$DRAFTBOX_SANDBOX"; ulimit -Hf`
		for i := range 24 {
			want := fmt.Sprintln(i)
			if i%6 == 5 {
				// The same path, and another folder.
				w.Shell(`mv "$PWD" "$PWD.old" && cp -a "$PWD.old" "$PWD" && rm -r "$PWD.old"`).Must()
			}
			w.Write("f", want)
			w.Write(fmt.Sprint(".env.", i/4), "secret\n")
			mebibytes := 100 + i/7
			want += fmt.Sprintln(mebibytes * 2048)
			if got := w.MustDraftbox("run", "--rm", "--disk", fmt.Sprint(mebibytes, "m"), "--", "sh", "-c", script); got != want {
				t.Fatalf("run %d printed %q, want %q", i, got, want)
			}
		}
		w.Eventually("the spare is gone", func() bool {
			trash, _ := os.ReadDir(filepath.Join(w.Paths().Guest(), "trash"))
			kept, _ := os.ReadDir(filepath.Join(w.Paths().Guest(), "sandboxes"))
			return len(trash)+len(kept) == 0 && len(w.Processes()) == 2
		})
	})
}
