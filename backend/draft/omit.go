package draft

import (
	"io"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// StagingPrefix starts the name of the folder that an apply under way has in the project.
const StagingPrefix = ".draftbox-apply-"

// Hides returns the test of whether a path of the project is hidden, and with
// it all beneath. It is safe for concurrent use.
func (l Live) Hides() func(path string, isDir bool) bool { return l.hider().hides }

// OtherWorktrees lists, by absolute path, what a bare repository that holds the
// project holds besides itself.
func (l Live) OtherWorktrees() []string { return l.otherWorktrees() }

// Receive reads a file that a machine sends, and fails unless it has size bytes.
func Receive(stream *wire.Stream, size int64) io.ReadCloser {
	return &remoteFile{Stream: stream, left: size}
}
