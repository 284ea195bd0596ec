package draft

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Writes reads what a sandbox has written. Nothing it returns is trusted.
type Writes interface {
	// Scan yields every write, parents first.
	Scan(ctx context.Context, yield func(tree.Entry) error) error
	// Hash returns the SHA-256 of each file, or nil for one that is gone.
	Hash(ctx context.Context, paths []string) ([][]byte, error)
	// Open reads a file, and fails if that is not as it was scanned.
	Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error)
}

// Stack is the layers of a frozen base, as their manifests tell them. An entry
// has the inode and the times that the host's file had, or none.
type Stack interface {
	// Lookup returns an entry with no Kind where nothing is.
	Lookup(path string) tree.Entry
	// Children lists a folder by name. The root is "".
	Children(dir string) []tree.Entry
	// Open reads a file from the machine.
	Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error)
}

// Remote is the [Writes] of a sandbox on a machine.
type Remote struct {
	Machine machine.Router
	Sandbox string
	// Snapshot names a snapshot or a review to read in place of the present writes.
	Snapshot string
	// Mount names a mount whose writes to read in place of the draft's.
	Mount string
	// Base is needed to change the writes.
	Base wire.Stacks
}

// Scan implements [Writes].
func (r Remote) Scan(ctx context.Context, yield func(tree.Entry) error) error {
	stream, err := r.openScan(ctx)
	if err != nil {
		return err
	}
	defer func() { go stream.Close() }()
	for {
		var batch wire.Scan
		if err := stream.ReceiveMessage(&batch); err != nil {
			return machine.Translate(err)
		}
		for _, e := range batch.Entries {
			if err := yield(e); err != nil {
				return err
			}
		}
		if !batch.More {
			return nil
		} else if len(batch.Entries) == 0 {
			return errHostile(errors.New("its list goes on with no entries"))
		}
	}
}

func (r Remote) openScan(ctx context.Context) (*wire.Stream, error) {
	if r.Mount != "" {
		return machine.Open(ctx, r.Machine, r.Sandbox, wire.ScanMount, r.mountRef())
	}
	if r.Snapshot != "" {
		return machine.Open(ctx, r.Machine, r.Sandbox, wire.ScanSnapshot, wire.SnapshotRef{Sandbox: r.Sandbox, Snapshot: r.Snapshot})
	}
	return machine.Open(ctx, r.Machine, r.Sandbox, wire.ScanDraft, r.Sandbox)
}

// Hash implements [Writes].
func (r Remote) Hash(ctx context.Context, paths []string) (hashes [][]byte, err error) {
	if r.Mount != "" {
		hashes, err = machine.Call(ctx, r.Machine, r.Sandbox, wire.HashMount, wire.MountPaths{MountRef: r.mountRef(), Paths: paths})
	} else {
		hashes, err = machine.Call(ctx, r.Machine, r.Sandbox, wire.HashFiles, wire.Paths{Sandbox: r.Sandbox, Paths: paths, Snapshot: r.Snapshot})
	}
	if err == nil && len(hashes) != len(paths) {
		err = errHostile(fmt.Errorf("%d hashes for %d files", len(hashes), len(paths)))
	}
	return hashes, err
}

// Open implements [Writes].
func (r Remote) Open(ctx context.Context, file tree.Entry) (_ io.ReadCloser, err error) {
	var stream *wire.Stream
	if r.Mount != "" {
		stream, err = machine.Open(ctx, r.Machine, r.Sandbox, wire.ReadMount, wire.MountFile{MountRef: r.mountRef(), Entry: file})
	} else {
		stream, err = machine.Open(ctx, r.Machine, r.Sandbox, wire.ReadFile, wire.FileRef{Sandbox: r.Sandbox, Entry: file, Snapshot: r.Snapshot})
	}
	if err != nil {
		return nil, err
	}
	return Receive(stream, file.Size), nil
}

// Receive reads a file that a machine sends, and fails unless it has size bytes.
func Receive(stream *wire.Stream, size int64) io.ReadCloser {
	return &remoteFile{Stream: stream, left: size}
}

type remoteFile struct {
	*wire.Stream
	piece []byte
	left  int64
	err   error
}

func (f *remoteFile) Read(p []byte) (int, error) {
	for len(f.piece) == 0 && f.err == nil {
		frame, err := f.Receive()
		f.left -= int64(len(frame.Payload))
		switch {
		case err != nil:
			f.err = machine.Translate(err)
		case frame.Kind == wire.Data && f.left >= 0 && len(frame.Payload) > 0:
			f.piece = frame.Payload
		case frame.Kind == wire.End && f.left == 0:
			f.err = io.EOF
		default:
			f.err = errHostile(errors.New("a file is not of the size that it was said to be"))
		}
	}
	n := copy(p, f.piece)
	f.piece = f.piece[n:]
	return n, f.err
}

// Drop lets the base show through again, as [wire.Drop] says.
func (r Remote) Drop(ctx context.Context, paths []string, applied []tree.Entry) error {
	for len(paths)+len(applied) > 0 {
		drop := wire.Drop{Sandbox: r.Sandbox, Base: r.Base, Paths: paths[:min(len(paths), batchSize/2)], Applied: applied[:min(len(applied), batchSize/2)]}
		if _, err := machine.Call(ctx, r.Machine, r.Sandbox, wire.DropWrites, drop); err != nil {
			return err
		}
		paths, applied = paths[len(drop.Paths):], applied[len(drop.Applied):]
	}
	return nil
}

// batchSize paths fit in one message, however long they are.
const batchSize = 2048
