//go:build linux

package supervisor

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// putOnImage changes a config of the host image into one of the spec's root, if it has one.
func (g *guest) putOnImage(c *bwrap.Config) (err error) {
	root := c.Spec.Root
	if root == nil {
		return nil
	}
	if c.Root, err = g.folders(root.Layers); err != nil || len(c.Root) == 0 {
		return wire.Errorf(wire.CodeImageLost, "the machine lacks a layer of the sandbox's image").Hintf("Try again.")
	}
	if c.Account.Name = "root"; c.Account.Home == "/root" {
		// Images keep toolchains there.
		c.Account.Home = "/home/root"
	}
	c.Image = c.Image.ForOther(root.Env, g.account.Home, c.Account.Home)
	return nil
}

func imageShell(image layer.Stack) string {
	for _, path := range []string{"usr/bin/bash", "bin/bash"} {
		if image.Mode(path)&unix.S_IFMT == unix.S_IFREG {
			return "/" + path
		}
	}
	return "/bin/sh"
}

func (g *guest) readRoot(ctx context.Context, id string, stream *wire.Stream) error {
	s, err := g.sandbox(id, false)
	if err != nil {
		return err
	}
	resume, err := writers{g: g, s: s}.Pause()
	if err != nil {
		return err
	}
	defer resume()
	upper, err := os.Open(s.dir.Upper(layer.Root))
	if err != nil {
		return err
	}
	defer upper.Close()
	out := outflow{stream: stream, data: make([]byte, 0, batchBytes), firsts: map[uint64]string{}}
	err = layer.Walk(upper, func(path string, st unix.Stat_t, in *os.File) error {
		if bwrap.IsGenerated(path) && st.Mode&unix.S_IFMT != unix.S_IFDIR {
			return nil
		}
		return errors.Join(ctx.Err(), out.add(layer.Describe(path, st), st.Nlink > 1, in))
	})
	if err != nil {
		return err
	}
	return out.flush(true)
}

const (
	batchBytes  = 256 << 10
	batchPieces = 256
)

// outflow is a root's writes on their way out.
type outflow struct {
	stream *wire.Stream
	pieces []wire.Piece
	data   []byte
	// firsts holds the first name of each file that has several.
	firsts map[uint64]string
}

func (o *outflow) add(e tree.Entry, linked bool, in *os.File) error {
	_, name := tree.Split(e.Path)
	p := wire.Piece{Entry: e}
	switch e.Kind {
	case tree.Special:
		return nil
	case tree.Link:
		var target [unix.PathMax]byte
		n, err := unix.Readlinkat(layer.FD(in), name, target[:])
		if err != nil {
			return layer.ErrChanged(e.Path)
		}
		p.Entry.Target = string(target[:n])
	case tree.Dir, tree.File:
		file, err := layer.Open(layer.FD(in), name, unix.O_RDONLY|unix.O_NONBLOCK)
		if err != nil {
			return layer.ErrChanged(e.Path)
		}
		defer file.Close()
		if e.Kind == tree.Dir {
			p.Opaque = layer.IsOpaque(file)
		} else if p.SameAs = o.firsts[e.Inode]; p.SameAs == "" {
			if linked {
				o.firsts[e.Inode] = e.Path
			}
			return o.addContent(p, file)
		}
	}
	return o.queue(p)
}

func (o *outflow) addContent(p wire.Piece, file *os.File) error {
	for {
		start := len(o.data)
		p.Length = int(min(p.Entry.Size-p.Offset, int64(batchBytes-start)))
		o.data = o.data[:start+p.Length]
		if _, err := io.ReadFull(file, o.data[start:]); err != nil {
			return layer.ErrChanged(p.Entry.Path)
		}
		p.More = p.Offset+int64(p.Length) < p.Entry.Size
		if err := o.queue(p); err != nil || !p.More {
			return err
		}
		p.Offset, p.Continues = p.Offset+int64(p.Length), true
	}
}

func (o *outflow) queue(p wire.Piece) error {
	if o.pieces = append(o.pieces, p); len(o.pieces) < batchPieces && len(o.data) < batchBytes {
		return nil
	}
	return o.flush(false)
}

func (o *outflow) flush(last bool) error {
	err := o.stream.SendMessage(wire.Pieces{Pieces: o.pieces, Last: last})
	if err == nil {
		err = o.stream.Send(wire.Frame{Kind: wire.Data, Payload: o.data})
	}
	o.pieces, o.data = o.pieces[:0], o.data[:0]
	return err
}
