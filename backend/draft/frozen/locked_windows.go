package frozen

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isLocked reports whether another program keeps a file from being read.
func isLocked(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) || errors.Is(err, windows.ERROR_CANT_ACCESS_FILE)
}
