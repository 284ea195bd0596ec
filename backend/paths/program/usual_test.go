package program

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

func TestABarePathIsCompleted(t *testing.T) {
	for _, c := range []struct {
		system                    hostpath.System
		path, starts, holds, once string
	}{
		{hostpath.Mac, finderPath, "/opt/homebrew/bin:", ":/Users/me/.cargo/bin:", finderPath},
		{hostpath.Mac, "/mine:/usr/local/bin", "/mine:/usr/local/bin:", ":/opt/homebrew/bin:", "/usr/local/bin"},
		{hostpath.Windows, `C:\Windows;c:\program files\NodeJS\;`, `C:\Windows;`, `\;C:\Program Files\Git\cmd;`, "nodejs"},
	} {
		env := map[string]string{"PATH": c.path, "HOME": "/Users/me", "ProgramFiles": `C:\Program Files`}
		got := completePath(c.system, func(name string) string { return env[name] })
		if !strings.HasPrefix(got, c.starts) || !strings.Contains(got, c.holds) || strings.Count(strings.ToLower(got), c.once) != 1 || strings.Contains(got, `;\`) {
			t.Errorf("%s: %q becomes %q", c.system, c.path, got)
		}
	}
}
