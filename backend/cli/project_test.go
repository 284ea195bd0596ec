//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// scratch returns a folder without links in its path, holding these folders.
func scratch(t *testing.T, dirs ...string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, dir := range dirs {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	return root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFindProject(t *testing.T) {
	home := scratch(t, ".git", "notes/deep", "repo/.git", "repo/src/x", "repo/module/y")
	must(t, os.WriteFile(home+"/repo/module/.git", nil, 0o600))
	must(t, os.Symlink("repo/src", home+"/link"))
	t.Setenv("HOME", home)
	for _, c := range [][3]string{
		{"repo/src/x", "", "repo"}, {"link/x", "", "repo"}, {"repo/module/y", "", "repo/module"}, {"notes/deep", "", "notes/deep"},
		{"notes", "../link", "repo/src"}, {"link", "..", "repo"}, {"repo", "~/notes", "notes"},
	} {
		t.Chdir(home + "/" + c[0])
		project, err := findProject(c[1])
		must(t, err)
		equal(t, c[0], project, home+"/"+c[2])
	}
}

func TestStartDir(t *testing.T) {
	for _, c := range [][4]string{
		{"/p", "/p", "", ""}, {"/p", "/p/a", "", "a"}, {"/p", "/p/a", "../b", "b"}, {"/p", "/p/a", "/tmp", "/tmp"},
		{"/p", "/pq", "", ""}, {"/p", "/q", "b", "b"}, {"", "/q", "", ""}, {"/p", "", "b", "b"},
	} {
		equal(t, strings.Join(c[:3], " "), startDir(c[0], c[1], c[2]), c[3])
	}
}

func TestDraftPaths(t *testing.T) {
	root := scratch(t, "p/src", "other")
	must(t, os.Symlink("p", root+"/link"))
	must(t, os.Symlink("src", root+"/p/alias"))
	for _, c := range [][3]string{
		{"p/src", "a.go ../b/ .", "src/a.go b src"},
		{"other", "src/a.go ./b", "src/a.go b"},
		{"other", root + "/p/new " + root + "/link/alias /workspace/c", "new alias c"},
		{"p/src", "a ..", ""},
		{"p", "../other", "refused"}, {"other", "../p/a", "refused"}, {"p", root + "/pq", "refused"},
	} {
		list, err := draftPaths(root+"/p", root+"/"+c[0], strings.Fields(c[1]))
		if err != nil {
			list = []string{"refused"}
		}
		equal(t, c[1], strings.Join(list, " "), c[2])
	}
}
