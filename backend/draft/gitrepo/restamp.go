package gitrepo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Where an entry keeps the rest of what lstat said.
const (
	changedOffset  = 0
	modifiedOffset = 8
	inodeOffset    = 20
	uidOffset      = 28
	gidOffset      = 32
	sizeOffset     = 36
)

// Stamps is an index that is being made to describe copies of its files, since git reads
// every file whose inode, ctime or owner is not the one that it noted. The copies, and the
// index itself, must keep their mtimes, so that git still doubts an entry as new as the index.
type Stamps struct {
	// Paths lists the files that were as the index describes them, in its order.
	Paths []string

	data     []byte
	hashSize int
	// at holds where the entry of each path starts.
	at []int32
}

// Stamps takes an index, and what each path's file was when it was copied. Only an exact match
// counts, so what git would read here it will read there. A split or damaged index has no Paths.
func (r Repo) Stamps(data []byte, original func(path string) tree.Entry) *Stamps {
	s := &Stamps{data: data}
	var err error
	if s.hashSize, err = r.hashSize(); err != nil {
		return s
	}
	ix, err := parseIndex(data, s.hashSize)
	if err != nil || ix.shared != "" || !bytes.Equal(s.trailer(), s.checksum()) {
		return s
	}
	var want [statSize]byte
	for _, e := range ix.entries {
		file, fields := original(e.path), data[e.at:][:statSize]
		copy(want[:], fields)
		putIdentity(want[:], file.Inode, file.Changed)
		putTime(want[modifiedOffset:], file.Modified)
		binary.BigEndian.PutUint32(want[sizeOffset:], uint32(file.Size))
		if file.Kind == tree.File && file.Changed != 0 && bytes.Equal(fields, want[:]) {
			s.Paths, s.at = append(s.Paths, e.path), append(s.at, e.at)
		}
	}
	return s
}

// Set describes the copy of Paths[i].
func (s *Stamps) Set(i int, inode uint64, changed int64, uid, gid uint32) {
	fields := s.data[s.at[i]:]
	putIdentity(fields, inode, changed)
	binary.BigEndian.PutUint32(fields[uidOffset:], uid)
	binary.BigEndian.PutUint32(fields[gidOffset:], gid)
}

// Index returns the result, which is as long as what was given.
func (s *Stamps) Index() []byte {
	if len(s.Paths) > 0 {
		copy(s.trailer(), s.checksum())
	}
	return s.data
}

func (s *Stamps) trailer() []byte { return s.data[len(s.data)-s.hashSize:] }

// checksum is zero where git has left it out.
func (s *Stamps) checksum() []byte {
	if none := make([]byte, s.hashSize); bytes.Equal(s.trailer(), none) {
		return none
	}
	hash := sha1.New()
	if s.hashSize == sha256.Size {
		hash = sha256.New()
	}
	hash.Write(s.data[:len(s.data)-s.hashSize])
	return hash.Sum(nil)
}

func putIdentity(fields []byte, inode uint64, changed int64) {
	putTime(fields[changedOffset:], changed)
	binary.BigEndian.PutUint32(fields[inodeOffset:], uint32(inode))
}

func putTime(field []byte, nanoseconds int64) {
	t := time.Unix(0, nanoseconds)
	binary.BigEndian.PutUint32(field, uint32(t.Unix()))
	binary.BigEndian.PutUint32(field[4:], uint32(t.Nanosecond()))
}
