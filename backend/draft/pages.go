package draft

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxPaged is the size past which a file's own round trip hardly counts.
	maxPaged = wire.MaxFilesBytes / 4
	// pageFiles paths fit in a request however long they are.
	pageFiles = 512
	// keptPages covers all that the workers of one apply can be reading.
	keptPages = 8
)

// Paged reads many small files in one call. A content is nil, or of another
// size, for a file that must be read by itself.
type Paged interface {
	ReadPage(ctx context.Context, files []tree.Entry) ([][]byte, error)
}

// ReadPage implements [Paged].
func (r Remote) ReadPage(ctx context.Context, files []tree.Entry) ([][]byte, error) {
	return machine.Call(ctx, r.Machine, r.Sandbox, wire.ReadFiles, wire.Files{Sandbox: r.Sandbox, Snapshot: r.Snapshot, Mount: r.Mount, Entries: files})
}

// pages spares a far machine's files a round trip each: reading one fetches its
// neighbours too. It is safe for concurrent use.
type pages struct {
	from  Paged
	files []tree.Entry
	// starts holds where in files each page starts, and then their count.
	starts []int

	mu sync.Mutex
	// first is the first file that was read. A caller may want no other.
	first string
	kept  []*page
}

type page struct {
	number   int
	once     sync.Once
	contents [][]byte
}

func newPages(from Paged, files []tree.Entry) *pages {
	files = slices.DeleteFunc(files, func(e tree.Entry) bool { return e.Kind != tree.File || e.Size > maxPaged })
	slices.SortFunc(files, func(a, b tree.Entry) int { return strings.Compare(a.Path, b.Path) })
	p := &pages{from: from, files: files}
	var bytes int64
	for i, e := range files {
		if bytes += e.Size; i == 0 || bytes > wire.MaxFilesBytes || i-p.starts[len(p.starts)-1] == pageFiles {
			p.starts, bytes = append(p.starts, i), e.Size
		}
	}
	p.starts = append(p.starts, len(files))
	return p
}

// open returns nil for a file that must be read by itself, as all must from an older guest.
func (p *pages) open(ctx context.Context, file tree.Entry) io.ReadCloser {
	if p == nil {
		return nil
	}
	i, listed := slices.BinarySearchFunc(p.files, file.Path, func(e tree.Entry, path string) int { return strings.Compare(e.Path, path) })
	if !listed || p.files[i] != file {
		return nil
	}
	number, starts := slices.BinarySearch(p.starts, i)
	if !starts {
		number--
	}
	held := p.page(number, file.Path)
	if held == nil {
		return nil
	}
	files := p.files[p.starts[number]:p.starts[number+1]]
	held.once.Do(func() {
		contents, err := p.from.ReadPage(ctx, files)
		if err != nil || len(contents) != len(files) {
			return
		}
		for i, content := range contents {
			if int64(len(content)) != files[i].Size {
				contents[i] = nil
			}
		}
		held.contents = contents
	})
	if i -= p.starts[number]; held.contents == nil || held.contents[i] == nil {
		return nil
	}
	return reader(held.contents[i])
}

func (p *pages) page(number int, path string) *page {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first == "" || p.first == path {
		p.first = path
		return nil
	}
	if i := slices.IndexFunc(p.kept, func(held *page) bool { return held.number == number }); i >= 0 {
		return p.kept[i]
	}
	p.kept = append(slices.Delete(p.kept, 0, max(len(p.kept)+1-keptPages, 0)), &page{number: number})
	return p.kept[len(p.kept)-1]
}

// pageBase readies the reading of the base's files that the host no longer has as they were.
func (d *Diff) pageBase(draft Draft) {
	from, ok := draft.Stack.(Paged)
	if !ok || !draft.Far {
		return
	}
	var files []tree.Entry
	for _, c := range d.Changes {
		if _, applied := d.origin.applied[c.Path]; !applied && c.Before.Kind == tree.File && !untouched(c.Before, d.host.entry(c.Path)) {
			files = append(files, c.Before)
		}
	}
	d.basePages = newPages(from, files)
}

// pageWrites readies the reading of the changed files.
func (d *Diff) pageWrites(draft Draft) {
	from, ok := draft.Writes.(Paged)
	if !ok || !draft.Far {
		return
	}
	var files []tree.Entry
	for _, c := range d.Changes {
		if !d.written[c.Path].isImplied() {
			files = append(files, c.After)
		}
	}
	d.writePages = newPages(from, files)
}
