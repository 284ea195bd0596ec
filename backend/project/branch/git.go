package branch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

const (
	// maxOutput bounds what git may print, since a small pack can describe a vast tree.
	maxOutput    = 64 << 20
	maxComplaint = 2000
	codeGit      = api.Code("git_failed")
)

// Repo runs the host's git on a project's repository. It gives git no working
// tree, index, hooks or network.
type Repo struct {
	program, gitDir, commonDir string
	owner                      owner
	env                        []string
}

// Open readies the repository of the project at root.
func Open(root, gitDir, commonDir string) (Repo, error) {
	finder := program.Finder{root}
	r := Repo{program: finder.Find("git"), gitDir: gitDir, commonDir: commonDir}
	if r.program == "" {
		return r, api.Errorf(api.CodeUnavailable, "git is not on the manager's PATH").Hintf("Install it, and run `draftbox shutdown` if that changed PATH.")
	}
	info, err := os.Stat(commonDir)
	if err != nil {
		return r, api.Errorf(api.CodeInvalidProject, "cannot open the project's repository: %v", err).Hintf("Put it back where it was. The draft is kept.")
	}
	r.owner = ownerOf(info)
	r.env = append(slices.DeleteFunc(r.owner.environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(userVariables, name)
	}), "PATH="+finder.Path(), "GIT_DIR="+gitDir, "GIT_INDEX_FILE="+gitDir+"/draftbox-no-index", "LC_ALL=C", "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_ALLOC_LIMIT=1g")
	return r, nil
}

var userVariables = []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"}

func (r Repo) with(env ...string) Repo {
	r.env = slices.Concat(r.env, env)
	return r
}

// capped fails once it is given more than it has left.
type capped struct {
	to   io.Writer
	left int64
	// over is called then.
	over func() error
}

func (c *capped) Write(p []byte) (int, error) {
	if c.left -= int64(len(p)); c.left < 0 {
		return 0, c.over()
	}
	return c.to.Write(p)
}

// answerNo is the exit code 1, by which git answers a question.
type answerNo struct{ error }

func (a answerNo) Unwrap() error { return a.error }

func (r Repo) pipe(ctx context.Context, in io.Reader, out io.Writer, limit int64, args ...string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	over := func() error {
		cancel(api.Errorf(api.CodeTooLarge, "git %s gave over %d MiB for the draft's commits", args[0], limit>>20).Hintf("Bring over fewer or smaller commits."))
		return io.ErrShortWrite
	}
	cmd := exec.CommandContext(ctx, r.program, append([]string{
		"--no-pager", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.fsync=objects,pack-metadata,reference",
	}, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.gitDir, r.env, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, &capped{out, limit, over}, &capped{&complaint, maxOutput, over}
	r.owner.become(cmd)
	err := cmd.Run()
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := api.Errorf(codeGit, "git %s failed on the host (%v): %.*q", args[0], err, maxComplaint, strings.TrimSpace(complaint.String())).
		Hintf("No branch was changed. Check the repository with `git fsck`, in the project and in the sandbox.")
	if cmd.ProcessState.ExitCode() == 1 {
		return answerNo{failure}
	}
	return failure
}

// run returns git's output, less its last newline.
func (r Repo) run(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	err := r.pipe(ctx, strings.NewReader(input), &out, maxOutput, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// query is run where the exit code 1 is an answer.
func (r Repo) query(ctx context.Context, args ...string) (out string, yes bool, err error) {
	if out, err = r.run(ctx, "", args...); errors.As(err, new(answerNo)) {
		return "", false, nil
	}
	return out, err == nil, err
}

// revisions is the input of `git rev-list --stdin`.
func revisions(wanted, known []string) string {
	var input strings.Builder
	for _, id := range wanted {
		input.WriteString(id + "\n")
	}
	for _, id := range known {
		input.WriteString("^" + id + "\n")
	}
	return input.String()
}
