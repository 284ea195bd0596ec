package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxFilePath = 4095
	filePiece   = 256 << 10
	// lastSecond is the end of the year 9999, past which JSON has no time.
	lastSecond = 253402300799
)

// openPath readies a sandbox as for a run, and makes a call about one of its
// paths. It returns the first reply, and the stream for the caller to close.
func (s *Service) openPath(ctx context.Context, caller auth.Caller, name string, op wire.Op[wire.Place, wire.PathInfo], place wire.Place, mode string) (stream *wire.Stream, info wire.PathInfo, err error) {
	action, works := auth.Work, caller.May(auth.Work) == nil
	if op == wire.StatPath || op == wire.ReadPath {
		action = auth.Look
	}
	lock := s.lockToWork
	if b, err := s.find(caller, action, name); err == nil && action == auth.Look && (!works || b.row().State == api.Running) {
		lock = s.lock
	}
	b, err := lock(caller, action, Ref{Name: name})
	if err != nil {
		return nil, info, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if err := r.usable("reach the files of"); err != nil {
		return nil, info, err
	}
	if err := cmp.Or(checkPath(place.Path), checkPath(place.Target)); err != nil {
		return nil, info, err
	}
	if mode != "" {
		bits, err := strconv.ParseUint(mode, 8, 9)
		if err != nil {
			return nil, info, api.Errorf(api.CodeInvalidRequest, "%.20q is not a mode from 000 to 777", mode).Hintf("Give the nine permission bits in octal, as in 644.")
		}
		place.Mode = new(uint32(bits))
	}
	if !works && r.State != api.Running {
		return nil, info, api.Errorf(api.CodeWrongState, "sandbox %s is stopped, and a viewer cannot start it to read its files", r.Name).
			Hintf("Ask its owner to run `draftbox start %s`.", r.Name)
	}
	view, err := s.viewToStart(r)
	if err == nil && r.State != api.Running {
		err = s.startWith(b, view)
	}
	if err == nil && works {
		err = s.followHostIndex(b)
	}
	if err != nil {
		return nil, info, err
	}
	// A sandbox's home can hold tokens.
	place.Sandbox, place.Masks, place.DraftOnly = r.ID, r.masks(view), !works
	if stream, info, err = callAbout(ctx, s.Machine, op, place); works && api.IsCode(err, wire.CodeNotRunning) {
		// It has stopped by itself, and the news is still under way.
		if err = s.startWith(b, view); err == nil {
			return callAbout(ctx, s.Machine, op, place)
		}
	}
	return stream, info, err
}

func checkPath(at string) error {
	if len(at) > maxFilePath || strings.ContainsRune(at, 0) {
		return api.Errorf(api.CodeInvalidRequest, "a path is over %d bytes or holds a NUL byte", maxFilePath).Hintf("No file has such a path. Check how it was escaped.")
	}
	return nil
}

// callAbout makes a call about a path. It returns the first reply, and unless it fails the stream for the caller to close.
func callAbout(ctx context.Context, on machine.Router, op wire.Op[wire.Place, wire.PathInfo], place wire.Place) (stream *wire.Stream, info wire.PathInfo, err error) {
	if stream, err = machine.Open(ctx, on, place.Sandbox, op, place); err != nil {
		return nil, info, err
	}
	if err = stream.ReceiveMessage(&info); err != nil {
		_ = stream.Close()
	}
	return stream, info, machine.Translate(err)
}

func fileEntry(info wire.PathInfo) api.FileEntry {
	entry := api.FileEntry{
		Name: api.Text(info.Name), Kind: api.KindOther, Mode: fmt.Sprintf("%03o", info.Mode&0o777), Size: max(info.Size, 0),
		Modified: time.Unix(min(max(info.Modified, 0), lastSecond), 0).UTC(), Target: api.Text(info.Target), Git: gitrepo.IsGitPath(info.Name),
	}
	if info.Kind == wire.PathFile || info.Kind == wire.PathFolder || info.Kind == wire.PathLink {
		entry.Kind = info.Kind
	}
	return entry
}

// File describes a path of a sandbox, without following a link at its end.
func (s *Service) File(ctx context.Context, caller auth.Caller, name, at string) (api.File, error) {
	stream, info, err := s.openPath(ctx, caller, name, wire.StatPath, wire.Place{Path: at}, "")
	if err != nil {
		return api.File{}, err
	}
	defer stream.Close()
	info.Name = path.Base(at)
	file := api.File{FileEntry: fileEntry(info), Entries: []api.FileEntry{}, Truncated: info.Truncated || len(info.Entries) > wire.MaxListed}
	for _, entry := range info.Entries[:min(len(info.Entries), wire.MaxListed)] {
		file.Entries = append(file.Entries, fileEntry(entry))
	}
	return file, nil
}

// ReadFile opens a file of a sandbox. It returns the size, and what writes
// exactly that many bytes or fails. That must be called once.
func (s *Service) ReadFile(ctx context.Context, caller auth.Caller, name, at string) (int64, func(io.Writer) error, error) {
	stream, info, err := s.openPath(ctx, caller, name, wire.ReadPath, wire.Place{Path: at}, "")
	if err != nil {
		return 0, nil, err
	}
	return max(info.Size, 0), func(w io.Writer) error {
		defer stream.Close()
		for left := info.Size; left > 0; {
			piece, err := nextPiece(stream, &left)
			if err != nil {
				return err
			}
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// nextPiece reads on in a file of which left bytes are due, and counts them off. The piece is valid until the next call.
func nextPiece(stream *wire.Stream, left *int64) ([]byte, error) {
	f, err := stream.Receive()
	if err != nil {
		return nil, machine.Translate(err)
	}
	if *left -= int64(len(f.Payload)); f.Kind != wire.Data || len(f.Payload) == 0 || *left < 0 {
		return nil, errors.New("the guest sent something other than the file")
	}
	return f.Payload, nil
}

// WriteFile puts content at a path of a sandbox, whole or not at all.
func (s *Service) WriteFile(ctx context.Context, caller auth.Caller, name, at, mode string, content io.Reader) error {
	stream, _, err := s.openPath(ctx, caller, name, wire.WritePath, wire.Place{Path: at}, mode)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer s.touchNamed(caller, name)
	send := func(f wire.Frame) error {
		err := stream.Send(f)
		if err == nil {
			err = stream.ReceiveMessage(new(wire.PathInfo))
		}
		return machine.Translate(err)
	}
	for piece := make([]byte, filePiece); ; {
		n, err := content.Read(piece)
		if n > 0 {
			if err := send(wire.Frame{Kind: wire.Data, Payload: piece[:n]}); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return send(wire.Frame{Kind: wire.End})
		} else if err != nil {
			return api.Errorf(api.CodeInvalidRequest, "the content did not arrive whole, so nothing was written").Hintf("Send it again, with no pause of a minute.")
		}
	}
}

// MakeFile makes a folder or a link in a sandbox.
func (s *Service) MakeFile(ctx context.Context, caller auth.Caller, name, at string, request api.MakeFile) error {
	if isLink := request.Kind == api.KindLink; isLink != (request.Target != "") || isLink && request.Mode != "" {
		return api.Errorf(api.CodeInvalidRequest, "the fields do not fit a %s", request.Kind).Hintf("Give a link a target and no mode, and a folder no target.")
	}
	stream, _, err := s.openPath(ctx, caller, name, wire.MakePath, wire.Place{Path: at, Target: string(request.Target)}, request.Mode)
	if err == nil {
		_ = stream.Close()
		s.touchNamed(caller, name)
	}
	return err
}

// CheckUpload refuses, before any of it is read, a file whose size is known to be past the disk limit.
func (s *Service) CheckUpload(caller auth.Caller, name string, size int64) error {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return err
	}
	if limit := b.row().Limits.DiskBytes; limit > 0 && size > limit {
		return api.Errorf(api.CodeTooLarge, "the file is over the sandbox's disk limit of %s", wire.Size(limit)).Hintf("Use a sandbox with a higher --disk.")
	}
	return nil
}

func (s *Service) touchNamed(caller auth.Caller, name string) {
	if b, err := s.find(caller, auth.Work, name); err == nil {
		b.touches.Add(1)
		s.writeBackSoon(b)
	}
}
