package tool

import (
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

// tail keeps the end of what a server logs.
type tail struct {
	// margin is kept beyond what is shown, so that no cut halves a key before it is masked.
	margin int

	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := maxSaid + max(t.margin, 8<<10)
	t.data = append(t.data, p[max(len(p)-kept, 0):]...)
	if len(t.data) > 2*kept {
		t.data = slices.Clone(t.data[len(t.data)-kept:])
	}
	return len(p), nil
}

func (t *tail) last(known mask.Known) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := known.Cover(string(t.data))
	// Masks that keep their length, or the margin would move into what is shown.
	for _, key := range mask.Find(text) {
		text = text[:key.Start] + strings.Repeat("*", key.End-key.Start) + text[key.End:]
	}
	return strings.TrimSpace(strings.ToValidUTF8(text[max(len(text)-maxSaid, 0):], ""))
}
