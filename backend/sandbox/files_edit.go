package sandbox

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/textedit"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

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

// Saved is where content went.
type Saved struct {
	Path string
	// Outside says that the path is not spelled as one in the draft.
	Outside bool
}

// SaveFile writes as an editor does: through a link, with the mode that the file has, and with any folders that it needs.
func (s *Service) SaveFile(ctx context.Context, caller auth.Caller, name, at string, content []byte) (Saved, error) {
	return s.rewrite(ctx, caller, name, at, func(openedFiles, string) ([]byte, error) { return content, nil })
}

// EditFile makes an edit, and counts the replacements.
func (s *Service) EditFile(ctx context.Context, caller auth.Caller, name, at string, edit textedit.Edit) (saved Saved, replaced int, err error) {
	saved, err = s.rewrite(ctx, caller, name, at, func(files openedFiles, at string) ([]byte, error) {
		data, err := files.read(at, textedit.MaxFile)
		if err == nil {
			data, replaced, err = edit.Apply(string(data))
		}
		return data, err
	})
	return saved, replaced, err
}

func (s *Service) rewrite(ctx context.Context, caller auth.Caller, name, at string, content func(openedFiles, string) ([]byte, error)) (Saved, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return Saved{}, err
	}
	name = b.row().ID
	files, err := s.openFiles(ctx, caller, name)
	if err != nil {
		return Saved{}, err
	}
	// Agents send several edits of one file at once.
	b.rewriting.Lock()
	defer b.rewriting.Unlock()
	at, info, err := files.follow(at)
	mode := fileEntry(info).Mode
	if api.IsCode(err, api.CodeNotFound) {
		mode = ""
	} else if err != nil {
		return Saved{}, err
	}
	data, err := content(files, at)
	if err == nil && mode == "" {
		err = s.makeParents(caller, files, at)
	}
	if err == nil {
		err = s.WriteFile(ctx, caller, name, at, mode, bytes.NewReader(data))
	}
	at = files.record.relativePath(at)
	return Saved{Path: at, Outside: !tree.ValidPath(at)}, err
}

func (s *Service) makeParents(caller auth.Caller, files openedFiles, at string) error {
	dir, _ := path.Split(at)
	if dir = strings.TrimRight(dir, "/"); dir == "" {
		return nil
	}
	if _, err := files.stat(dir); !api.IsCode(err, api.CodeNotFound) {
		return err
	}
	if err := s.makeParents(caller, files, dir); err != nil {
		return err
	}
	return s.MakeFile(files.ctx, caller, files.record.ID, dir, api.MakeFile{Kind: api.KindFolder})
}
