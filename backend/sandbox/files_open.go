package sandbox

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// openedFiles makes the calls of [Service.File] and [Service.ReadFile] many times, for one check and one start.
type openedFiles struct {
	ctx     context.Context
	service *Service
	record  record
	masks   wire.Masks
}

func (s *Service) openFiles(ctx context.Context, caller auth.Caller, name string) (openedFiles, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return openedFiles{}, err
	}
	r := b.row()
	if _, err := s.File(ctx, caller, r.ID, "."); err != nil {
		return openedFiles{}, err
	}
	view, err := s.view(r)
	if err != nil {
		return openedFiles{}, err
	}
	return openedFiles{ctx, s, r, r.masks(view)}, nil
}

func (o openedFiles) open(op wire.Op[wire.Place, wire.PathInfo], at string) (*wire.Stream, wire.PathInfo, error) {
	if err := checkPath(at); err != nil {
		return nil, wire.PathInfo{}, err
	}
	return callAbout(o.ctx, o.service.Machine, op, wire.Place{Sandbox: o.record.ID, Masks: o.masks, Path: at})
}

// stat gives a folder's entries by name, less any whose name no file can have.
func (o openedFiles) stat(at string) (wire.PathInfo, error) {
	stream, info, err := o.open(wire.StatPath, at)
	if err != nil {
		return info, err
	}
	_ = stream.Close()
	info.Entries = slices.DeleteFunc(info.Entries[:min(len(info.Entries), wire.MaxListed)], func(e wire.PathInfo) bool {
		return e.Name == "" || e.Name == "." || e.Name == ".." || len(e.Name) > 255 || strings.Contains(e.Name, "/")
	})
	slices.SortFunc(info.Entries, func(a, b wire.PathInfo) int { return cmp.Compare(a.Name, b.Name) })
	return info, nil
}

func (o openedFiles) read(at string, limit int64) ([]byte, error) {
	stream, info, err := o.open(wire.ReadPath, at)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	if info.Size > limit {
		return nil, api.Errorf(api.CodeTooLarge, "%.200q is over %d MiB", at, limit>>20).Hintf("Use a command in the sandbox.")
	}
	data := make([]byte, 0, max(info.Size, 0))
	for left := info.Size; left > 0; {
		piece, err := nextPiece(stream, &left)
		if err != nil {
			return nil, err
		}
		data = append(data, piece...)
	}
	return data, nil
}

// relativePath cleans a path, and makes it relative where it is spelled as one in the draft.
func (r record) relativePath(at string) string {
	at = path.Clean(guestDir(hostpath.This, r.Project, at))
	for _, root := range []string{r.Project, workspace} {
		if rest, ok := strings.CutPrefix(at+"/", root+"/"); ok && root != "" {
			return path.Clean(rest)
		}
	}
	return at
}

// aboutOnePath reports whether a failure leaves the sandbox's other files within reach.
func aboutOnePath(err error) bool {
	return slices.ContainsFunc([]api.Code{api.CodeNotFound, api.CodeForbidden, api.CodeInvalidRequest, api.CodeTooLarge}, func(code api.Code) bool {
		return api.IsCode(err, code)
	})
}

const maxLinks = 16

// follow goes through the links at a path's end, as the sandbox would. With an error it still returns where they lead.
func (o openedFiles) follow(at string) (string, wire.PathInfo, error) {
	for range maxLinks {
		info, err := o.stat(at)
		if err != nil || info.Kind != wire.PathLink {
			return at, info, err
		}
		dir, _ := path.Split(at)
		// It is not cleaned, since the folder may be a link too.
		if at = info.Target; !path.IsAbs(at) {
			at = dir + at
		}
	}
	return at, wire.PathInfo{}, api.Errorf(api.CodeInvalidRequest, "%.200q leads through too many links", at).Hintf("Name the file itself.")
}
