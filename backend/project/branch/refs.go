package branch

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const heads = "refs/heads/"

// Refs returns where each ref points, and HEAD too.
func (r Repo) Refs(ctx context.Context) (map[string]string, error) {
	out, _, err := r.query(ctx, "show-ref", "--head")
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = id
	}
	return refs, err
}

// Present returns those of the objects that the repository has.
func (r Repo) Present(ctx context.Context, ids []string) (present []string, _ error) {
	out, err := r.run(ctx, revisions(slices.Compact(slices.Sorted(slices.Values(ids))), nil), "cat-file", "--batch-check=%(objectname)")
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 1 {
			present = append(present, words[0])
		}
	}
	return present, err
}

// Keeps reports whether a commit is in the history of some ref.
func (r Repo) Keeps(ctx context.Context, commit string) bool {
	out, err := r.run(ctx, "", "rev-list", "-n", "1", commit, "--not", "--all", "--")
	return err == nil && out == ""
}

// CheckName refuses a branch that cannot be written, or that is in use.
func (r Repo) CheckName(ctx context.Context, name string, refs map[string]string) error {
	valid := !strings.HasPrefix(name, "-") && !strings.HasPrefix(name, "refs/") && !strings.EqualFold(name, "HEAD") && name != "@" && !strings.ContainsRune(name, 0)
	if valid {
		var err error
		if _, valid, err = r.query(ctx, "check-ref-format", heads+name); err != nil {
			return err
		}
	}
	if !valid {
		return api.Errorf(api.CodeInvalidRequest, "%.200q is not a name for a branch", name).Hintf("Use one such as `fix/login`.")
	}
	for ref := range refs {
		other, ok := strings.CutPrefix(ref, heads)
		if ok && other != name && (strings.EqualFold(other, name) || strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")) {
			return api.Errorf(api.CodeConflict, "the name %q clashes with the branch %q", name, other).Hintf("Choose another.")
		}
	}
	if target, symbolic, err := r.query(ctx, "symbolic-ref", "-q", heads+name); err != nil {
		return err
	} else if symbolic {
		return api.Errorf(api.CodeConflict, "the branch %q is only a name for %q", name, target).Hintf("Choose another.")
	}
	worktrees, err := r.run(ctx, "", "worktree", "list", "--porcelain")
	if err == nil && (slices.Contains(strings.Split(worktrees, "\n"), "branch "+heads+name) || r.returnsTo(name)) {
		return api.Errorf(api.CodeConflict, "the branch %q is checked out, and its working tree would be left behind", name).
			Hintf("Name another branch, and merge that.")
	}
	return err
}

// returnsTo reports whether some worktree is rebasing or bisecting the branch.
func (r Repo) returnsTo(name string) bool {
	dirs := []string{r.commonDir}
	linked, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(r.commonDir, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			file = filepath.Join(dir, file)
			if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
				continue
			}
			if text, _ := os.ReadFile(file); strings.TrimPrefix(strings.TrimSpace(string(text)), heads) == name {
				return true
			}
		}
	}
	return false
}

func (r Repo) isAncestor(ctx context.Context, commit, of string) (bool, error) {
	if commit == "" {
		return true, nil
	}
	_, yes, err := r.query(ctx, "merge-base", "--is-ancestor", commit, of)
	return yes, err
}

// PushLine is the command that pushes a branch.
func (r Repo) PushLine(ctx context.Context, name string, replaced bool) string {
	remote := "origin"
	out, _ := r.run(ctx, "", "remote")
	if remotes := strings.Fields(out); len(remotes) > 0 && !slices.Contains(remotes, remote) {
		remote = remotes[0]
	}
	for _, key := range []string{"branch." + name + ".remote", "remote.pushDefault", "branch." + name + ".pushRemote"} {
		if value, _, _ := r.query(ctx, "config", "--get", key); slices.Contains(strings.Fields(out), value) {
			remote = value
		}
	}
	line := "git push -u "
	if replaced {
		line += "--force-with-lease "
	}
	if strings.HasPrefix(remote, "-") {
		line += "-- "
	}
	// To git, a plus would ask for force.
	if strings.HasPrefix(name, "+") {
		name = heads + name
	}
	return line + quote(remote) + " " + quote(name)
}

var plainWord = regexp.MustCompile(`^[\w./+-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(word) + "'"
}
