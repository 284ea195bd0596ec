package gitrepo

import "testing"

func TestPathsOfWindowsAreMovedIntoTheSandbox(t *testing.T) {
	for _, top := range []string{`C:\My Work`, `\\nas\work`} {
		m := Moved{Root: top + `\side`, GitDir: top + `\main\.git\worktrees\side`, CommonDir: top + `\main\.git`}
		for _, c := range [][3]string{
			{m.Root, top + "/MAIN/.git/worktrees/side", "/repository/worktrees/side"},
			{m.Root + `\lib`, "../../main/.git/modules/lib", "/repository/modules/lib"},
			{m.CommonDir + "/modules/lib", `..\..\..\..\side\lib`, "/workspace/lib"},
			{m.Root + `\a`, "../b/.git", ""},
			{m.Root, `D:\elsewhere`, ""},
		} {
			if got := m.lead(c[0], c[1]); got != c[2] {
				t.Errorf("in %s, %s becomes %q", c[0], c[1], got)
			}
		}
	}
}
