package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// maxProblems bounds one file's share of an error message.
const maxProblems = 100

// report gathers the problems of one file, so that all are fixed in one go.
type report struct {
	path     string
	problems []problem
}

type problem struct {
	line int
	text string
}

func (r *report) addf(line int, format string, args ...any) {
	r.problems = append(r.problems, problem{line, fmt.Sprintf(format, args...)})
}

// add records what is wrong with the value of key, and the fix.
func (r *report) add(line int, key string, err error) {
	if e, ok := errors.AsType[*api.Error](err); ok {
		r.addf(line, "%s: %s; %s", key, e.Detail, e.Hint)
		return
	}
	r.addf(line, "%s: %v", key, err)
}

func (r *report) lines() []string {
	slices.SortStableFunc(r.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	for i, p := range r.problems {
		if i == maxProblems {
			return append(lines, fmt.Sprintf("%s:%d: and %d more problems from here on", r.path, p.line, len(r.problems)-i))
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s", r.path, p.line, p.text))
	}
	return lines
}

// invalid turns the problems of some files into one error, or nil if they have none.
func invalid(docs ...*document) error {
	var lines []string
	for _, d := range docs {
		lines = append(lines, d.lines()...)
	}
	if len(lines) == 0 {
		return nil
	}
	return api.Errorf(api.CodeInvalidProfile, "%s", strings.Join(lines, "\n")).
		Hintf("correct the file, then run `draftbox profile check %s`", docs[0].path)
}
