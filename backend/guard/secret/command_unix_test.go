//go:build unix

package secret

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestACommandRunsOnceForAllWhoAsk(t *testing.T) {
	h, calls := newHome(t), filepath.Join(t.TempDir(), "calls")
	spec := Spec{Command: []string{"sh", "-c", `printf x >> "$0"; ls -A; printf '\357\273\277'; cat "$0"; printf ' \r\n'`, calls}}
	must(t, h.set("KEY", spec))
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { h.has("KEY", "x ") })
	}
	all.Wait()

	h.fetcher.keep = time.Millisecond
	must(t, h.set("KEY", spec))
	h.has("KEY", "xx ")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if got, err := h.Value(t.Context(), "KEY"); got == "xxx " {
			break
		} else if err != nil || time.Now().After(deadline) {
			t.Fatalf("it stays %q, %v", got, err)
		}
	}
}

func TestACommandsFailures(t *testing.T) {
	h := newHome(t)
	for script, says := range map[string]string{
		"echo made-up; exit 3": "exit status 3", "echo": "printed nothing", "yes": "over 64 KiB", "sleep 100 & wait": "did not end within",
	} {
		if h.fetcher.timeout = time.Minute; says == "did not end within" {
			h.fetcher.timeout = 50 * time.Millisecond
		}
		must(t, h.set("KEY", Spec{Command: []string{"sh", "-c", script}}))
		h.fails("KEY", api.CodeSecretFailed, says)
	}

	project := t.TempDir()
	planted := filepath.Join(project, "get-key")
	must(t, os.WriteFile(planted, []byte("#!/bin/sh\necho made-up\n"), 0o755))
	must(t, h.set("KEY", Spec{Command: []string{planted}}))
	h.fetcher.untrusted = func() []string { return []string{project} }
	h.fails("KEY", api.CodeSecretFailed, "a sandbox could change it")
	if h.set("KEY", Spec{Command: []string{"no-such-program"}}) == nil {
		t.Error("a missing program was stored")
	}
}
