package sandbox

import (
	"errors"
	"fmt"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// someOf names the first few of a list.
func someOf(list []string) string {
	const shown = 5
	var quoted []string
	for _, item := range list[:min(len(list), shown)] {
		quoted = append(quoted, fmt.Sprintf("%q", item))
	}
	if len(list) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(list)-shown)
	}
	return strings.Join(quoted, ", ")
}

// about says which field of a request an error is about.
func about(field string, err error) error {
	if e, ok := errors.AsType[*api.Error](err); ok {
		return api.Errorf(e.Code, "%s: %s", field, e.Detail).Hintf("%s", e.Hint)
	}
	return err
}

func parseInto[T any](field, text string, parse func(string) (T, error), into *T) error {
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err == nil {
		*into = value
	}
	return about(field, err)
}

// explain puts what an error means before its cause. It keeps the error's own hint if it has one.
func explain(err error, meaning string) error {
	if e, ok := errors.AsType[*api.Error](err); ok {
		return api.Errorf(e.Code, "%s: %s", meaning, e.Detail).Hintf("%s", e.Hint)
	}
	return api.Errorf(api.CodeUnavailable, "%s: %v", meaning, err).Hintf("Check that the disk has room, and try again.")
}
