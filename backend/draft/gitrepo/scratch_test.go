package gitrepo

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// scratch is a folder with a home of its own, in which the real git runs.
type scratch struct {
	t         testing.TB
	dir, home string
	gitPath   string
}

func newScratch(t testing.TB) *scratch {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &scratch{t: t, dir: dir, home: filepath.Join(dir, "home")}
	s.gitPath, err = exec.LookPath("git")
	must(t, err)
	must(t, os.Mkdir(s.home, 0o700))
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s *scratch) try(dir, stdin string, args ...string) (stdout, stderr string, err error) {
	cmd := exec.Command(s.gitPath, args...)
	cmd.Dir, cmd.Stdin = s.path(dir), strings.NewReader(stdin)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
	}
	var out, errOut bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func (s *scratch) feed(dir, stdin string, args ...string) string {
	s.t.Helper()
	out, errOut, err := s.try(dir, stdin, args...)
	if err != nil {
		s.t.Fatalf("git %q: %v\n%s", args, err, errOut)
	}
	return out
}

func (s *scratch) git(dir string, args ...string) string {
	s.t.Helper()
	return s.feed(dir, "", args...)
}

// repo makes a repository with one commit of the given files.
func (s *scratch) repo(dir string, files ...string) {
	s.t.Helper()
	s.git("", "init", "-q", "--template=", "-b", "main", dir)
	s.commit(dir, files...)
}

func (s *scratch) commit(dir string, files ...string) {
	s.t.Helper()
	for _, name := range files {
		s.write(dir+"/"+name, name)
	}
	s.git(dir, "add", "-f", ".")
	s.git(dir, "commit", "-q", "--allow-empty", "-m", "files")
}

func (s *scratch) write(name, content string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s *scratch) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	must(s.t, err)
	return string(data)
}

func (s *scratch) link(name, target string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.RemoveAll(s.path(name)))
	must(s.t, os.Symlink(target, s.path(name)))
}

func (s *scratch) open(dir string) Repo {
	s.t.Helper()
	r, err := Open(s.path(dir))
	must(s.t, err)
	return r
}

// records splits output in which a NUL ends each record.
func records(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}

func wantInvalid(t testing.TB, err error, cause string) {
	t.Helper()
	e, ok := err.(*api.Error) //nolint:errorlint // It must reach the user unwrapped.
	if !ok || e.Code != api.CodeInvalidProject || e.Hint == "" || !strings.Contains(e.Detail, cause) {
		t.Fatalf("got %#v, want invalid_project with a hint, about %q", err, cause)
	}
}
