package draft

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Version is what lies at a path. A file's content is the blob with its Hash.
type Version struct {
	Entry tree.Entry
	Hash  []byte `cbor:",omitempty"`
}

// alike ignores where and when each was seen.
func (v Version) alike(other Version) bool {
	return sameLooks(v.Entry, other.Entry) && bytes.Equal(v.Hash, other.Hash)
}

// Blobs is a folder of the manager's that holds content by its SHA-256.
type Blobs string

func (b Blobs) path(hash []byte) string { return filepath.Join(string(b), hex.EncodeToString(hash)) }

// Open reads a blob.
func (b Blobs) Open(hash []byte) (io.ReadCloser, error) { return os.Open(b.path(hash)) }

// put stores exactly size bytes. They survive a power cut once [Blobs.sync] has returned.
func (b Blobs) put(content io.Reader, size int64) ([]byte, error) {
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(string(b), "new-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(content, size+1))
	if err == nil && n != size {
		err = fmt.Errorf("a file had %d bytes in place of %d", n, size)
	}
	sum := hash.Sum(nil)
	_, missing := os.Lstat(b.path(sum))
	if err == nil && missing != nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil && missing != nil {
		err = os.Rename(file.Name(), b.path(sum))
		// Windows refuses while the same content arrives for another path.
		if _, missing := os.Lstat(b.path(sum)); missing == nil {
			err = nil
		}
	}
	return sum, err
}

func (b Blobs) sync() error {
	err := paths.SyncFolders(string(b), filepath.Dir(string(b)), filepath.Dir(filepath.Dir(string(b))))
	if errors.Is(err, os.ErrNotExist) {
		// Nothing was ever put.
		return nil
	}
	return err
}

// Prune deletes all but the blobs with these hashes.
func (b Blobs) Prune(keep [][]byte) error {
	kept := map[string]bool{}
	for _, hash := range keep {
		kept[hex.EncodeToString(hash)] = true
	}
	entries, _ := os.ReadDir(string(b))
	var err error
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(string(b), entry.Name())))
		}
	}
	return err
}
