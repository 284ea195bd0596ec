package rootfs

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// WriteLayer writes a sandbox's writes to its root as an OCI layer. Whoever reads that must
// still bound its size, and check how its entries fit together.
func WriteLayer(ctx context.Context, m machine.Router, sandbox string, w io.Writer) error {
	stream, err := machine.Open(ctx, m, sandbox, wire.ReadRoot, sandbox)
	if err != nil {
		return err
	}
	defer stream.Close()
	layer := tar.NewWriter(w)
	for {
		var batch wire.Pieces
		if err := stream.ReceiveMessage(&batch); err != nil {
			return machine.Translate(err)
		}
		data, err := stream.Receive()
		if err != nil {
			return machine.Translate(err)
		}
		if len(batch.Pieces) == 0 && !batch.Last {
			return errors.New("the machine sent an empty part of the root")
		}
		if err := addPieces(layer, batch.Pieces, data.Payload); err != nil {
			return err
		}
		if batch.Last {
			return layer.Close()
		}
	}
}

// addPieces leaves it to the writer to refuse more or less content than a header names.
func addPieces(layer *tar.Writer, pieces []wire.Piece, data []byte) error {
	for _, p := range pieces {
		if p.Length < 0 || p.Length > len(data) || p.Continues && p.Length == 0 {
			return errors.New("the machine sent a piece of the root without its bytes")
		}
		if !p.Continues {
			if err := addEntry(layer, p); err != nil {
				return err
			}
		}
		if _, err := layer.Write(data[:p.Length]); err != nil {
			return err
		}
		data = data[p.Length:]
	}
	return nil
}

func addEntry(layer *tar.Writer, p wire.Piece) error {
	e := p.Entry
	if err := e.Check(); err != nil || e.Kind == tree.Special || p.SameAs != "" && !tree.ValidPath(p.SameAs) {
		return fmt.Errorf("the machine sent an impossible entry of the root, %.200q", e.Path)
	}
	if strings.Contains("/"+e.Path, "/"+image.WhiteoutPrefix) {
		return api.Errorf(api.CodeConflict, "an image cannot hold %.200q, since such a name means a deletion there", "/"+e.Path).
			Hintf("Rename or delete it in the sandbox.")
	}
	h := tar.Header{Name: e.Path, Typeflag: tar.TypeReg, Mode: int64(e.Perm), ModTime: time.Unix(0, e.Modified).Truncate(time.Second)}
	switch dir, name := tree.Split(e.Path); {
	case e.Kind == tree.Deleted:
		h.Name = tree.Join(dir, image.WhiteoutPrefix+name)
	case e.Kind == tree.Dir:
		if h.Name, h.Typeflag = e.Path+"/", tar.TypeDir; e.Perm&0o002 != 0 {
			// Layers keep no sticky bit, and where there are other users it matters.
			h.Mode |= 0o1000
		}
	case e.Kind == tree.Link:
		h.Typeflag, h.Linkname, h.Mode = tar.TypeSymlink, e.Target, 0o777
	case p.SameAs != "":
		h.Typeflag, h.Linkname = tar.TypeLink, p.SameAs
	default:
		h.Size = e.Size
	}
	err := layer.WriteHeader(&h)
	if e.Kind == tree.Dir && p.Opaque {
		err = cmp.Or(err, layer.WriteHeader(&tar.Header{Name: h.Name + image.OpaqueMarker, Typeflag: tar.TypeReg, ModTime: h.ModTime}))
	}
	return err
}
