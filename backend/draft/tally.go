package draft

import (
	"fmt"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxNameBytes bounds the memory that the names of one draft may take.
const maxNameBytes = 256 << 20

// Tally checks and bounds the writes that a guest lists. The zero value is ready.
type Tally struct{ entries, nameBytes int }

// Count refuses an entry that no draft can hold, or that is one too many.
func (t *Tally) Count(e tree.Entry) error {
	if err := e.Check(); err != nil {
		return errHostile(err)
	}
	if t.entries++; t.entries > tree.MaxEntries || t.nameBytes > maxNameBytes {
		return api.Errorf(api.CodeTooLarge, "the draft holds more than %d paths, or %d MiB of names", tree.MaxEntries, maxNameBytes>>20).
			Hintf("Delete some inside the sandbox.")
	}
	return nil
}

// Keep counts the memory of an entry that is kept. It fits if it is new, and its folder came before it.
func (t *Tally) Keep(e tree.Entry, fits bool) error {
	if !fits {
		return errHostile(fmt.Errorf("%q is listed twice, or outside any folder", e.Path))
	}
	t.nameBytes += len(e.Path) + len(e.Target)
	return nil
}

func errHostile(cause error) error {
	return api.Errorf("invalid_draft", "the machine sent a draft that cannot be real: %v", cause).Hintf("Do not trust this draft. Remove it with `draftbox rm -f`.")
}
