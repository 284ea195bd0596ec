package draft

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const baseFormat = 1

// Base is what is known of the project as a sandbox first saw it. A live base
// keeps no content: only enough to tell what the host has changed since.
type Base struct {
	Format int
	// Since is when the sandbox was made. A later ctime is a change by the host.
	Since int64
	// Listing shows what a ctime cannot: paths that the host has deleted or
	// moved. It is nil until it has been taken. An Opaque folder was not entered.
	Listing map[string]tree.Entry
	// Rebased holds the paths that were applied or discarded since.
	Rebased map[string]Rebased
	// Pending holds the folders that an apply of an older Draftbox left half made,
	// which is no change by the host.
	Pending map[string]bool `cbor:",omitempty"`
	// Overrides is all that a frozen base uses: what was applied, in place of what its layers hold.
	Overrides map[string]Version `cbor:",omitempty"`
	// Marks name the applies that a frozen base holds, oldest first. They go with it into snapshots and forks.
	Marks []Mark `cbor:",omitempty"`
}

// Hashes lists the blobs that b needs.
func (b *Base) Hashes() (hashes [][]byte) {
	for _, v := range b.Overrides {
		hashes = append(hashes, v.Hash)
	}
	return hashes
}

// Rebased is a path of the project as an apply or a discard left it.
type Rebased struct {
	// Host has no Kind where nothing was left.
	Host tree.Entry
	// Write is what was applied, which a busy sandbox keeps. Hash is that of a file.
	Write tree.Entry
	Hash  []byte
}

// from reports whether w is the very write that was applied. The same content
// written anew is a change, since the host may have moved on.
func (r Rebased) from(w tree.Entry) bool {
	return sameLooks(w, r.Write) && w.Inode == r.Write.Inode && w.Modified == r.Write.Modified
}

// NewBase returns the base of a sandbox that was made at since.
func NewBase(since time.Time) *Base {
	return &Base{Format: baseFormat, Since: since.UnixNano(), Rebased: map[string]Rebased{}}
}

// Marshal encodes b for the database.
func (b *Base) Marshal() ([]byte, error) { return wire.Marshal(b) }

// UnmarshalBase undoes [Base.Marshal].
func UnmarshalBase(data []byte) (*Base, error) {
	b := new(Base)
	if err := wire.Unmarshal(data, b); err != nil {
		return nil, err
	}
	if err := CheckFormat("the draft's base", b.Format, baseFormat); err != nil {
		return nil, err
	}
	return b, nil
}

// List takes the listing. It is meant to run beside the sandbox's first command.
func (b *Base) List(ctx context.Context, l Live) error {
	r := l.rules()
	listing := map[string]tree.Entry{}
	var visit func(dir string) bool
	visit = func(dir string) bool {
		entries, err := os.ReadDir(filepath.Join(l.Project, dir))
		if err != nil || len(listing)+len(entries) > tree.MaxEntries || ctx.Err() != nil {
			return false
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil {
				continue
			}
			path, e := tree.Join(dir, entry.Name()), tree.FromInfo("", info)
			e.Modified = 0
			e.Opaque = e.Kind == tree.Dir && (r.isGit(path) || r.hides(path, true) || r.ignore.Ignored(path, true) || !visit(path))
			listing[path] = e
		}
		return true
	}
	if visit("") {
		b.Listing = listing
	}
	return ctx.Err()
}

// knowledge is what the base says of one path.
type knowledge struct {
	tree.Entry
	// sure is false where the listing does not reach.
	sure bool
	// rebased entries are exact, and newer than Since.
	rebased bool
}

func (b *Base) lookup(path string) knowledge {
	if r, ok := b.Rebased[path]; ok {
		return knowledge{r.Host, true, true}
	}
	for parent := range tree.Parents(path) {
		if b.Listing[parent].Opaque {
			return knowledge{}
		}
	}
	return knowledge{Entry: b.Listing[path], sure: b.Listing != nil}
}

// What the host can have done to a path.
const (
	hostChanged = "changed on the host"
	hostMade    = "made on the host"
	hostDeleted = "deleted on the host"
)

// hostDid says what the host has done since to a path, which is now as given.
func (b *Base) hostDid(path string, now tree.Entry) string {
	was := b.lookup(path)
	switch {
	case was.sure && was.Kind == 0 && now.Kind != 0:
		return hostMade
	case was.sure && was.Kind != 0 && now.Kind == 0:
		return hostDeleted
	case was.sure && was.Kind != now.Kind:
		return hostChanged
	case now.Kind == 0 || now.Kind == tree.Dir:
		// A folder's times follow its entries, which are judged by themselves.
		return ""
	case was.sure && !was.Untouched(now), !was.rebased && b.newer(now.Changed):
		return hostChanged
	}
	return ""
}

func (b *Base) newer(ctime int64) bool {
	const second = int64(time.Second)
	if ctime%second == 0 {
		// The file system keeps whole seconds, so the same one is in doubt.
		return ctime >= b.Since-b.Since%second
	}
	return ctime > b.Since
}
