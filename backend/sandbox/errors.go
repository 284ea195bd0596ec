package sandbox

import (
	"errors"

	"github.com/draftbox-dev/draftbox/backend/api"
)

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
