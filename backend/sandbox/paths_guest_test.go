package sandbox

import (
	"testing"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

func TestWorkdirsOfAWindowsProject(t *testing.T) {
	const project = `C:\My Shop`
	for _, c := range []struct{ given, inSandbox, inProject string }{
		{`c:\my shop\src\App`, "/workspace/src/App", "src/App"},
		{project, "/workspace", "."},
		{`src\app`, "src/app", "src/app"},
		{"/workspace/src", "/workspace/src", "src"},
		{"/tmp", "/tmp", ""},
		{`..\apart`, "../apart", ""},
		{`C:\My Shopping`, "C:/My Shopping", ""},
		{`\\nas\work`, "//nas/work", ""},
	} {
		if inSandbox, inProject := guestDir(hostpath.Windows, project, c.given), windowsWorkdir(project, c.given); inSandbox != c.inSandbox || inProject != c.inProject {
			t.Errorf("%q is %q in the sandbox, and %q in the project", c.given, inSandbox, inProject)
		}
	}
	if got := guestDir(hostpath.Mac, "/Users/me/shop", `/Users/me/shop/a\b`); got != `/Users/me/shop/a\b` {
		t.Errorf("on a Mac it is %q", got)
	}
}
