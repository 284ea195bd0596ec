package wire

import (
	"encoding/binary"
	"io"
	"sync"
	"time"
)

// The parts of a yamux header that batchWriter needs.
const (
	muxHeaderSize = 12
	muxData       = 0
	muxWindow     = 1
)

const (
	// batchLimit is the size up to which copying is cheaper than another write.
	batchLimit = 16 << 10
	// batchDelay is how long the opening or closing of a stream waits for company.
	batchDelay = 10 * time.Millisecond
)

// batchWriter sends the frames that only open or close a stream, and the header
// of a data frame, with the next write. A call then wakes each side once in
// place of four times.
type batchWriter struct {
	io.ReadWriteCloser

	mu     sync.Mutex
	held   []byte
	inBody bool
	timer  *time.Timer
}

// socketBuffer holds several of a [Conn]'s frames. The usual one holds less than one, so each would wait for its reader.
const socketBuffer = 4 * ConnFrame

func newBatchWriter(conn io.ReadWriteCloser) *batchWriter {
	if socket, ok := conn.(interface{ SetWriteBuffer(int) error }); ok {
		_ = socket.SetWriteBuffer(socketBuffer)
	}
	return &batchWriter{ReadWriteCloser: conn}
}

func (w *batchWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	header := !w.inBody && len(p) == muxHeaderSize
	w.inBody = header && p[1] == muxData && binary.BigEndian.Uint32(p[8:]) > 0
	flagged := header && p[1] == muxWindow && binary.BigEndian.Uint16(p[2:]) != 0
	if len(p) > batchLimit {
		if err := w.flush(); err != nil {
			return 0, err
		}
		return w.ReadWriteCloser.Write(p)
	}
	w.held = append(w.held, p...)
	if flagged && w.timer == nil {
		w.timer = time.AfterFunc(batchDelay, w.flushLate)
	}
	if w.inBody || flagged {
		return len(p), nil
	}
	return len(p), w.flush()
}

func (w *batchWriter) flushLate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A broken connection is noticed by its reader.
	w.timer, _ = nil, w.flush()
}

func (w *batchWriter) flush() (err error) {
	if len(w.held) > 0 {
		_, err = w.ReadWriteCloser.Write(w.held)
		w.held = w.held[:0]
	}
	return err
}
