package frozen

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// progress is how far one freeze has come.
type progress struct {
	project                              string
	files, totalFiles, bytes, totalBytes atomic.Int64
}

func (p *progress) begin(files int, bytes int64) {
	p.files.Store(0)
	p.bytes.Store(0)
	p.totalFiles.Store(int64(files))
	p.totalBytes.Store(bytes)
}

// watch lists a freeze among the transfers until done is called.
func (l *Library) watch(project string) (_ *progress, done func()) {
	p := &progress{project: project}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.transfers[p] = true
	return p, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.transfers, p)
	}
}

// Transfers lists the freezes that are under way, by project.
func (l *Library) Transfers() []api.Transfer {
	l.mu.Lock()
	defer l.mu.Unlock()
	list := []api.Transfer{}
	for p := range l.transfers {
		t := api.Transfer{Project: api.Text(p.project), Files: int(p.files.Load()), TotalFiles: int(p.totalFiles.Load()), Bytes: p.bytes.Load()}
		// Files may have grown, and the total leaves out those with holes.
		t.TotalBytes = max(p.totalBytes.Load(), t.Bytes)
		list = append(list, t)
	}
	slices.SortFunc(list, func(a, b api.Transfer) int { return cmp.Compare(a.Project, b.Project) })
	return list
}
