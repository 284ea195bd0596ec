package draft

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// TrackedCache remembers which hidden paths git tracks, since reading an index
// takes time that grows with the project. Its zero value is ready for use.
type TrackedCache struct {
	mu     sync.Mutex
	byRepo map[string]trackedAnswer
}

type trackedAnswer struct {
	index           tree.Entry
	hidden, tracked []string
}

const maxCachedRepos = 64

// Tracked returns those of hidden that are in the project's history.
func (c *TrackedCache) Tracked(l Live, hidden []string) ([]string, error) {
	if len(hidden) == 0 || l.Repo.GitDir == "" {
		return nil, nil
	}
	answer := trackedAnswer{hidden: hidden}
	if info, err := os.Lstat(filepath.Join(l.Repo.GitDir, "index")); err == nil {
		answer.index = tree.FromInfo("", info)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byRepo[l.Repo.GitDir]; ok && old.index == answer.index && slices.Equal(old.hidden, hidden) {
		return old.tracked, nil
	}
	index, err := l.Repo.Tracked()
	if err != nil {
		return nil, err
	}
	for _, path := range hidden {
		if index.Has(path) || index.HasBeneath(path) {
			answer.tracked = append(answer.tracked, path)
		}
	}
	if c.byRepo == nil || len(c.byRepo) >= maxCachedRepos {
		c.byRepo = map[string]trackedAnswer{}
	}
	c.byRepo[l.Repo.GitDir] = answer
	return answer.tracked, nil
}
