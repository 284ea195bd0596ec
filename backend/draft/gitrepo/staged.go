package gitrepo

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
)

// Staged returns a digest of what the repository's index stages. It stays the
// same when git only renews file times, or a path is marked skip-worktree. It
// is nil for an index that is absent, damaged or split.
func (r Repo) Staged() []byte {
	data, err := readFile(r.GitDir, "index", maxIndexSize)
	if err != nil {
		return nil
	}
	return r.digestStaged(data)
}

// StagedIn is [Repo.Staged] for a copy of the index.
func (r Repo) StagedIn(index io.Reader) []byte {
	data, err := io.ReadAll(io.LimitReader(index, maxIndexSize+1))
	if err != nil || len(data) > maxIndexSize {
		return nil
	}
	return r.digestStaged(data)
}

func (r Repo) digestStaged(data []byte) []byte {
	hashSize, err := r.hashSize()
	if err != nil {
		return nil
	}
	ix, err := parseIndex(data, hashSize)
	if err != nil || ix.shared != "" {
		return nil
	}
	digest := sha256.New()
	var line []byte
	for _, e := range ix.entries {
		fields := data[e.at:]
		line = append(append(line[:0], fields[modeOffset:modeOffset+4]...), fields[statSize:statSize+hashSize]...)
		line = binary.BigEndian.AppendUint16(line, binary.BigEndian.Uint16(fields[statSize+hashSize:])&^flagExtended)
		line = binary.BigEndian.AppendUint16(line, e.more&^flagSkipWorktree)
		line = append(append(line, e.path...), 0)
		digest.Write(line)
	}
	return digest.Sum(nil)
}
