package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// A package's upgrade renames a new file over the guest's. Homebrew's, or an archive's, deletes the old folder.
func TestGuestStartsSandboxesWithoutItsFile(t *testing.T) {
	t.Parallel()
	for name, upgrade := range map[string]string{
		"replaced": `printf '#!/bin/sh\nexit 9\n' >old/new && chmod 755 old/new && mv old/new old/draftbox-guest`,
		"deleted":  `rm -r old`,
	} {
		t.Run(name, func(t *testing.T) {
			harness.Each(t, func(t *testing.T, w *harness.World) {
				sum := func(path string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(w.Read(path)))) }
				installed := filepath.Join(w.Mkdir(filepath.Join(w.Home, "old")), "draftbox-guest")
				// The tail tells this version from the one beside the manager.
				w.Chmod(w.Write(installed, w.Read(filepath.Join(w.Bin, "draftbox-guest"))+"an older build"), 0o755)
				own := sum(installed)

				// The relay keeps the guest until a sandbox does.
				relay := w.Host(installed, "connect", w.Paths().Guest()).Start()
				w.Eventually("the guest listens", func() bool { return w.FindGuest() != 0 })
				w.Write("a.txt", "one\n")
				w.MustDraftbox("create", "--name", "before")
				relay.CloseInput()
				relay.Wait()
				guest := w.GuestPID()
				w.Shell(upgrade).In(w.Home).Must()
				if file, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", guest)); file != installed+" (deleted)" {
					t.Fatalf("the guest runs %q", file)
				}

				// Root's live base and the tool command each need the guest's program again.
				profile := w.Write(filepath.Join(w.Home, "tools.yaml"), "tools:\n  allow: [some.tool]\n")
				w.MustDraftbox("create", "--name", "box", "--base", "live", "--profile", profile)
				if got := runsSh(w, `cat a.txt; sha256sum <"$(command -v draftbox-tool)"`).Must(); got != "one\n"+own+"  -\n" {
					t.Errorf("the sandbox has %q, and the guest is %s", got, own)
				}
				firsts := 0
				for pid, task := range w.Tasks() {
					if strings.HasPrefix(task.Command, "/proc/self/fd/") && strings.HasSuffix(task.Command, " pid1") {
						if firsts++; sum(fmt.Sprintf("/proc/%d/exe", pid)) != own {
							t.Errorf("PID 1, which is process %d, is not the guest's own version", pid)
						}
					}
				}
				if firsts != 2 || w.GuestPID() != guest {
					t.Errorf("%d sandboxes have a PID 1, and guest %d is now %d", firsts, guest, w.GuestPID())
				}
			})
		})
	}
}
