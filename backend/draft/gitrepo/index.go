package gitrepo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// maxIndexSize limits an index file, and also the sum of its paths' lengths,
// which version 4 compresses. It allows some two million entries.
const maxIndexSize = 256 << 20

// The parts of an entry that matter here; see gitformat-index(5).
const (
	statSize         = 40 // ten 32-bit fields
	modeOffset       = 24
	modeSubmodule    = 0o160000
	flagExtended     = 0x4000
	flagSkipWorktree = 0x4000 // among the extended flags
)

var errDamaged = errors.New("it is cut short or damaged")

type indexEntry struct {
	path string
	// at is where it starts in the file, and more its extended flags.
	at   int32
	more uint16
	mode uint16
}

type index struct {
	entries []indexEntry
	// A split index holds only its changes to a shared one.
	shared  string // that index's hash, in hex
	bitmaps []byte // which of its entries are deleted, then which are replaced
}

// cursor reads fields in turn. Past the end it sets bad and yields zeros.
type cursor struct {
	data []byte
	bad  bool
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.data, c.bad = nil, true
		return make([]byte, statSize)
	}
	b := c.data[:n]
	c.data = c.data[n:]
	return b
}

func (c *cursor) uint16() uint16 { return binary.BigEndian.Uint16(c.take(2)) }
func (c *cursor) uint32() uint32 { return binary.BigEndian.Uint32(c.take(4)) }
func (c *cursor) uint64() uint64 { return binary.BigEndian.Uint64(c.take(8)) }

// offset reads git's variable-length number, in which each further byte adds one.
func (c *cursor) offset() int64 {
	var n int64
	for {
		b := c.take(1)[0]
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 || n > maxIndexSize {
			return n
		}
		n++
	}
}

// parseIndex does not check the trailing checksum, which git may leave zero.
func parseIndex(data []byte, hashSize int) (*index, error) {
	c := &cursor{data: data[:max(0, len(data)-hashSize)]}
	magic, version, count := string(c.take(4)), c.uint32(), c.uint32()
	if c.bad || magic != "DIRC" || int64(count) > int64(len(data)/(statSize+hashSize)) {
		return nil, errDamaged
	}
	if version < 2 || version > 4 {
		return nil, fmt.Errorf("it has version %d, not 2, 3 or 4", version)
	}
	ix := &index{entries: make([]indexEntry, count)}
	previous, total := "", 0
	for i := range ix.entries {
		at := len(data) - hashSize - len(c.data)
		e := parseEntry(c, version, hashSize, previous)
		e.at = int32(at)
		if c.bad {
			return nil, errDamaged
		}
		if total += len(e.path); total > maxIndexSize {
			return nil, fmt.Errorf("its paths pass the limit of %d MiB", maxIndexSize>>20)
		}
		ix.entries[i], previous = e, e.path
	}
	for len(c.data) > 0 {
		name := string(c.take(4))
		body := c.take(int(c.uint32()))
		switch {
		case c.bad || name == "link" && len(body) < hashSize:
			return nil, errDamaged
		case name == "link":
			if hash := body[:hashSize]; !bytes.Equal(hash, make([]byte, hashSize)) {
				ix.shared, ix.bitmaps = hex.EncodeToString(hash), body[hashSize:]
			}
		case name != "sdir" && (name[0] < 'A' || name[0] > 'Z'): // only a capital marks it optional
			return nil, fmt.Errorf("it needs the unknown extension %q", name)
		}
	}
	return ix, nil
}

func parseEntry(c *cursor, version uint32, hashSize int, previous string) indexEntry {
	start := len(c.data)
	mode := binary.BigEndian.Uint32(c.take(statSize)[modeOffset:])
	e := indexEntry{mode: uint16(mode)}
	c.take(hashSize)
	if c.uint16()&flagExtended != 0 {
		e.more = c.uint16()
	}
	if version < 4 {
		e.path = string(c.take(bytes.IndexByte(c.data, 0)))
		c.take(8 - (start-len(c.data))%8)
		return e
	}
	keep := int64(len(previous)) - c.offset()
	if keep < 0 {
		c.bad = true
		return e
	}
	e.path = previous[:keep] + string(c.take(bytes.IndexByte(c.data, 0)))
	c.take(1)
	return e
}

// merge applies a split index to the entries of its shared index.
func (ix *index) merge(base []indexEntry) error {
	if len(ix.bitmaps) == 0 {
		ix.entries = append(base, ix.entries...)
		return nil
	}
	c := &cursor{data: ix.bitmaps}
	deleted, replaced := parseBitmap(c, len(base)), parseBitmap(c, len(base))
	if c.bad || len(replaced) > len(ix.entries) {
		return errDamaged
	}
	// Replacements come first, in order, and without their paths.
	for i, at := range replaced {
		ix.entries[i].path = base[at].path
		base[at] = ix.entries[i]
	}
	for _, at := range deleted {
		base[at].path = ""
	}
	base = slices.DeleteFunc(base, func(e indexEntry) bool { return e.path == "" })
	ix.entries = append(base, ix.entries[len(replaced):]...)
	return nil
}

// parseBitmap returns the set bits of an EWAH bitmap, which must all be below limit.
func parseBitmap(c *cursor, limit int) []int {
	var set []int
	var at int64
	add := func(bit int64) {
		if bit >= int64(limit) {
			c.bad = true
		} else {
			set = append(set, int(bit))
		}
	}
	c.uint32() // the number of bits
	for words := int64(c.uint32()); words > 0 && !c.bad; words-- {
		// A marker stands for a run of equal words, and counts the plain words after it.
		marker := c.uint64()
		ones, run, plain := marker&1 != 0, 64*int64(marker>>1&(1<<32-1)), int64(marker>>33)
		for i := int64(0); ones && i < run && !c.bad; i++ {
			add(at + i)
		}
		at = min(at+run, int64(limit))
		for words -= plain; plain > 0 && !c.bad; plain-- {
			word := c.uint64()
			for i := range int64(64) {
				if word>>i&1 != 0 {
					add(at + i)
				}
			}
			at += 64
		}
	}
	c.uint32() // where the last marker is
	return set
}
