//go:build linux

package bwrap

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// In an image the user's files are root's, and git reads every file anew whose owner is not
// the one in its index. So a live base shows an index that names root.

const maxIndex = 256 << 20

// rootsIndex is the content to show for one state of an index.
type rootsIndex struct {
	of      tree.Entry
	content []byte
}

// withRootsIndex returns what adds the index to each mask of a folder. It is for one thread.
func (b *builder) withRootsIndex(s step, source *os.File) func(wire.Mask) wire.Mask {
	var path string
	inside := false
	if b.Root != nil && s.action == overlay && source != nil && b.Account.UID != 0 {
		path, inside = strings.CutPrefix(b.Spec.Root.Index, s.source+"/")
	}
	if !inside {
		return func(mask wire.Mask) wire.Mask { return mask }
	}
	host, account, last := b.host, b.Account, b.host.lastIndex.Load()
	return func(mask wire.Mask) wire.Mask {
		file, err := layer.Open(layer.FD(source), path, unix.O_RDONLY|unix.O_NONBLOCK)
		if err != nil {
			return mask
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxIndex {
			return mask
		}
		if now := tree.FromInfo(path, info); last == nil || last.of != now {
			content := make([]byte, info.Size())
			if _, err := io.ReadFull(file, content); err != nil || !giveToRoot(content, account, info.ModTime()) {
				content = nil
			}
			last = &rootsIndex{now, content}
			host.lastIndex.Store(last)
		}
		if last.content != nil {
			files := map[string][]byte{path: last.content}
			maps.Copy(files, mask.Files)
			mask.Files = files
		}
		return mask
	}
}

// giveToRoot changes the user's entries to root's, and reports whether it understood the index.
func giveToRoot(index []byte, user Account, written time.Time) bool {
	const header, stat, owner, extended = 12, 40, 28, 0x4000
	order := binary.BigEndian
	if len(index) < header+sha256.Size || string(index[:4]) != "DIRC" {
		return false
	}
	version, hash := order.Uint32(index[4:]), sha1.New()
	end := len(index) - sha256.Size
	if trailer := [sha256.Size]byte(index[end:]); trailer == [sha256.Size]byte{} || trailer == sha256.Sum256(index[:end]) {
		hash = sha256.New()
	}
	body := index[:len(index)-hash.Size()]
	rest := body[header:]
	for range order.Uint32(index[8:]) {
		name := stat + hash.Size() + 2
		if version < 2 || version > 4 || len(rest) < name+2 {
			return false
		}
		if order.Uint16(rest[name-2:])&extended != 0 {
			name += 2
		}
		if version == 4 {
			_, width := binary.Uvarint(rest[name:])
			name += max(width, 0)
		}
		length := bytes.IndexByte(rest[name:], 0)
		size := name + length + 1
		if version != 4 {
			size = (size + 7) &^ 7
		}
		if length < 0 || size > len(rest) {
			return false
		}
		// Git trusts only entries that are older than the index, and this copy is newer than they all.
		settled := int64(order.Uint32(rest[8:])) < written.Unix()
		if settled && int(order.Uint32(rest[owner:])) == user.UID && int(order.Uint32(rest[owner+4:])) == user.GID {
			clear(rest[owner : owner+8])
		}
		rest = rest[size:]
	}
	hash.Write(body)
	copy(index[len(body):], hash.Sum(nil))
	return true
}
