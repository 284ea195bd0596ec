//go:build linux

package snapshot

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// A manifest is magic, the version in one byte, and two sections: the header
// and the nodes. Each is its length, its CRC-32C, and CBOR.
const (
	magic         = "draftbox snapshot\n"
	formatVersion = 1
	sectionHead   = 12
)

var (
	checksums  = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("it is damaged")
)

// span is the bytes from From up to To.
type span struct {
	_        struct{} `cbor:",toarray"`
	From, To int64
}

// merged sorts spans and joins those that touch.
func merged(spans []span) (all []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.From, b.From) })
	for _, s := range spans {
		if last := len(all) - 1; last >= 0 && s.From <= all[last].To {
			all[last].To = max(all[last].To, s.To)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// covers reports whether merged spans hold all of s.
func covers(spans []span, s span) bool {
	i, _ := slices.BinarySearchFunc(spans, s.To, func(in span, to int64) int { return cmp.Compare(in.To, to) })
	return i < len(spans) && spans[i].From <= s.From
}

// header is all that a sweep needs to read.
type header struct {
	// Boot names the machine's boot. After a power cut a file can have lost its
	// content and kept its times, so they are trusted only within one.
	Boot    string            `cbor:"1,keyasint"`
	Written int64             `cbor:"2,keyasint"`
	Uses    map[packID][]span `cbor:"3,keyasint"`
}

type manifest struct {
	header
	// nodes come parents first, and by name.
	nodes []node

	indexed sync.Once
	byPath  map[string]*node
	byInode map[uint64]*node
}

func newManifest(nodes []node) *manifest {
	uses := map[packID][]span{}
	for i := range nodes {
		if n := &nodes[i]; n.Pack != 0 {
			uses[n.Pack] = append(uses[n.Pack], n.stored())
		}
	}
	for id, spans := range uses {
		uses[id] = merged(spans)
	}
	return &manifest{header: header{Boot: layer.BootID(), Written: time.Now().UnixNano(), Uses: uses}, nodes: nodes}
}

func (m *manifest) index() *manifest {
	m.indexed.Do(func() {
		m.byPath, m.byInode = make(map[string]*node, len(m.nodes)), make(map[uint64]*node, len(m.nodes))
		for i := range m.nodes {
			n := &m.nodes[i]
			if m.byPath[n.Path] = n; !n.Skipped {
				m.byInode[n.Inode] = n
			}
		}
	})
	return m
}

// vouch returns the node of a file that is sure to be as it was when m was made.
func (m *manifest) vouch(now *node) *node {
	if n := m.index().byInode[now.Inode]; n != nil && m.Boot == layer.BootID() && n.untouched(now) {
		return n
	}
	return nil
}

func (m *manifest) encode() ([]byte, error) {
	data := append([]byte(magic), formatVersion)
	for _, section := range []any{m.header, m.nodes} {
		body, err := wire.Marshal(section)
		if err != nil {
			return nil, err
		}
		data = binary.BigEndian.AppendUint64(data, uint64(len(body)))
		data = append(binary.BigEndian.AppendUint32(data, crc32.Checksum(body, checksums)), body...)
	}
	return data, nil
}

func readHeader(path string) (h header, err error) { return h, readSections(path, &h) }

func readManifest(path string) (*manifest, error) {
	m := new(manifest)
	if err := readSections(path, &m.header, &m.nodes); err != nil {
		return nil, err
	}
	return m, nil
}

func readSections(path string, sections ...any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var start [len(magic) + 1]byte
	if _, err := io.ReadFull(file, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return errDamaged
	}
	if version := start[len(magic)]; version != formatVersion {
		return wire.Errorf("newer_data", "a snapshot is in format %d, and this Draftbox knows only %d", version, formatVersion).
			Hintf("Upgrade Draftbox. Nothing was changed.")
	}
	for _, section := range sections {
		var head [sectionHead]byte
		if _, err := io.ReadFull(file, head[:]); err != nil || binary.BigEndian.Uint64(head[:]) > uint64(info.Size()) {
			return errDamaged
		}
		body := make([]byte, binary.BigEndian.Uint64(head[:]))
		if _, err := io.ReadFull(file, body); err != nil || crc32.Checksum(body, checksums) != binary.BigEndian.Uint32(head[8:]) {
			return errDamaged
		}
		if err := wire.Unmarshal(body, section); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return nil
}
