package image

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/draftbox-dev/draftbox/backend/api"
)

type packing int

const (
	plain packing = iota
	gzipped
	zstandard
	bzipped
	xzipped
)

// headSize is enough for [packingOf].
const headSize = 10

func packingOf(head []byte) packing {
	switch has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }; {
	case has("\x1f\x8b\x08"):
		return gzipped
	// The second is a skippable frame.
	case has("\x28\xb5\x2f\xfd"), len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18":
		return zstandard
	case has("BZh") && bytes.HasSuffix(head, []byte("1AY&SY")):
		return bzipped
	case has("\xfd7zXZ\x00"):
		return xzipped
	}
	return plain
}

func packingAt(file io.ReaderAt) packing {
	head := make([]byte, headSize)
	n, _ := file.ReadAt(head, 0)
	return packingOf(head[:n])
}

// mediaType is "" where OCI has none.
func (p packing) mediaType() types.MediaType {
	switch p {
	case plain:
		return types.OCIUncompressedLayer
	case gzipped:
		return types.OCILayer
	case zstandard:
		return types.OCILayerZStd
	}
	return ""
}

// unpack decompresses by content, and fails past limit bytes.
func unpack(ctx context.Context, packed io.Reader, limit int64) (_ *meter, done func(), err error) {
	buffered := bufio.NewReaderSize(packed, 128<<10)
	head, _ := buffered.Peek(headSize)
	m, done := &meter{ctx: ctx, from: buffered, limit: limit}, func() {}
	switch packingOf(head) {
	case gzipped:
		m.from, err = gzip.NewReader(buffered)
	case zstandard:
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			m.from, done = decoder, decoder.Close
		}
	case bzipped:
		m.from = bzip2.NewReader(buffered)
	case xzipped:
		err = api.Errorf(api.CodeUnsupported, "the archive is compressed with xz, which Draftbox does not read").
			Hintf("Unpack it on the way: `xz -dc FILE | draftbox image import - NAME`.")
	}
	return m, done, unreadable(err)
}

// meter reads until its context ends or its limit is passed.
type meter struct {
	ctx         context.Context
	from        io.Reader
	read, limit int64
	// progress may be nil.
	progress *atomic.Int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.from.Read(p)
	if m.progress != nil {
		m.progress.Add(int64(n))
	}
	if m.read += int64(n); m.read > m.limit {
		return 0, errBomb()
	}
	return n, err
}

// unreadable blames the archive for a failure that has no other cause.
func unreadable(err error) error {
	_, known := errors.AsType[*api.Error](err)
	_, ofDisk := errors.AsType[*fs.PathError](err)
	if err == nil || known || ofDisk || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return errInvalid("the archive is no tar, or is damaged or cut short: %.200v", err).
		Hintf("Give a whole tar, plain or compressed with gzip, zstd or bzip2: a root file system, a `docker save` file or an OCI layout.")
}

func digestOf(h hash.Hash) string { return "sha256:" + hex.EncodeToString(h.Sum(nil)) }
