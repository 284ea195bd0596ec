package image

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// roomEvery is how much is written between two looks at the disk.
const roomEvery = 32 << 20

func (s *Store) scratch() string { return filepath.Join(s.Dir, "tmp") }

func (s *Store) blobDir() string { return filepath.Join(s.Dir, "sha256") }

func (s *Store) path(digest string) string {
	return filepath.Join(s.blobDir(), strings.TrimPrefix(digest, "sha256:"))
}

func (s *Store) open(digest string) (*os.File, error) {
	file, err := os.Open(s.path(digest))
	if errors.Is(err, fs.ErrNotExist) {
		err = errLost(digest)
	}
	return file, err
}

func (s *Store) read(digest string) ([]byte, error) {
	content, err := os.ReadFile(s.path(digest))
	if errors.Is(err, fs.ErrNotExist) {
		err = errLost(digest)
	}
	return content, err
}

func (s *Store) room(bytes int64) error {
	if s.Room == nil {
		return nil
	}
	return s.Room(bytes)
}

// A job is one transfer. The blobs that it touches stay until it ends.
type job struct {
	*Store
	ctx          context.Context
	name, action string
	began        time.Time
	done, total  atomic.Int64
	// written is its part of loose.
	written atomic.Int64
	// undo is guarded by mu.
	undo []func()
}

// begin starts a job. One with no action is not listed.
func (s *Store) begin(ctx context.Context, name, action string) (*job, error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	if err := errors.Join(os.MkdirAll(s.scratch(), 0o700), os.MkdirAll(s.blobDir(), 0o700)); err != nil {
		return nil, err
	}
	j := &job{Store: s, ctx: ctx, name: name, action: action, began: time.Now().UTC()}
	s.jobs = append(s.jobs, j)
	return j, nil
}

func (j *job) end() {
	j.mu.Lock()
	j.jobs = slices.DeleteFunc(j.jobs, func(other *job) bool { return other == j })
	j.mu.Unlock()
	for _, undo := range j.undo {
		undo()
	}
	j.loose.Add(-j.written.Swap(0))
	// What this leaves, a later one takes and reports.
	_ = j.Collect()
}

// Transfers lists what is under way, oldest first.
func (s *Store) Transfers() []api.ImageTransfer {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []api.ImageTransfer{}
	for _, j := range s.jobs {
		if j.action != "" {
			list = append(list, api.ImageTransfer{Name: j.name, Action: j.action, Bytes: j.done.Load(), TotalBytes: j.total.Load(), StartedAt: j.began})
		}
	}
	return list
}

// keep pins a blob, and reports whether it is stored.
func (j *job) keep(digest string, size int64) bool {
	j.mu.Lock()
	j.undo = append(j.undo, j.pin(digest))
	j.mu.Unlock()
	info, err := os.Stat(j.path(digest))
	return err == nil && info.Size() == size
}

// counted adds what is read to the job's progress.
func (j *job) counted(from io.Reader) io.Reader {
	return &meter{ctx: j.ctx, from: from, limit: maxBytes, progress: &j.done}
}

// scratchFile writes while the disk has room.
type scratchFile struct {
	job  *job
	file *os.File
	size int64
	// isBlob says that it counts towards the cap.
	isBlob bool
}

func (f *scratchFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if f.isBlob {
		f.job.written.Add(int64(n))
		f.job.loose.Add(int64(n))
	}
	before := f.size
	if f.size += int64(n); err == nil && before/roomEvery != f.size/roomEvery {
		err = f.job.room(0)
	}
	return n, err
}

// spool returns a file of what fill writes, which goes with the job.
func (j *job) spool(isBlob bool, fill func(io.Writer) error) (*scratchFile, error) {
	file, err := os.CreateTemp(j.scratch(), "")
	if err != nil {
		return nil, err
	}
	j.mu.Lock()
	j.undo = append(j.undo, func() {
		file.Close()
		os.Remove(file.Name())
	})
	j.mu.Unlock()
	f := &scratchFile{job: j, file: file, isBlob: isBlob}
	buffered := bufio.NewWriterSize(f, 256<<10)
	if err := fill(buffered); err != nil {
		return nil, err
	}
	return f, buffered.Flush()
}

func (f *scratchFile) content() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.size) }

// put stores what fill writes, whole or not at all. Unless want is "", that must be its digest.
func (j *job) put(want string, fill func(io.Writer) error) (v1.Descriptor, error) {
	sum := sha256.New()
	f, err := j.spool(true, func(w io.Writer) error { return fill(io.MultiWriter(w, sum)) })
	if err != nil {
		return v1.Descriptor{}, err
	}
	digest := digestOf(sum)
	if want != "" && digest != want {
		return v1.Descriptor{}, errMismatch(want)
	}
	if j.keep(digest, f.size) {
		j.written.Add(-f.size)
		j.loose.Add(-f.size)
	} else if err = errors.Join(f.file.Sync(), f.file.Close()); err == nil {
		err = os.Rename(f.file.Name(), j.path(digest))
	}
	hash, hashErr := v1.NewHash(digest)
	return v1.Descriptor{Digest: hash, Size: f.size}, cmp.Or(err, hashErr)
}

func (j *job) putBytes(content []byte) (v1.Descriptor, error) {
	return j.put("", copying(bytes.NewReader(content)))
}

func copying(from io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, from)
		return err
	}
}

func errMismatch(digest string) error {
	return errInvalid("the content of blob %.19s does not match its digest", digest).
		Hintf("It was damaged or tampered with. Try again, and if it stays so, do not trust its source.")
}

// syncFolders makes the names of new blobs last.
func (s *Store) syncFolders() error {
	return paths.SyncFolders(s.blobDir(), s.Dir, filepath.Dir(s.Dir))
}
