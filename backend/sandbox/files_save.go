package sandbox

import (
	"bytes"
	"context"
	"io"
	"path"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/textedit"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// SaveStream is [Service.SaveFile] for content that is read as it arrives.
func (s *Service) SaveStream(ctx context.Context, caller auth.Caller, name, at string, content io.Reader) error {
	files, err := s.openFiles(ctx, caller, name)
	if err != nil {
		return err
	}
	at, info, err := files.follow(at)
	mode := fileEntry(info).Mode
	if api.IsCode(err, api.CodeNotFound) {
		mode = ""
	} else if err != nil {
		return err
	}
	// To look for its folder first would list that, for each of many files.
	first := &notedReader{Reader: content}
	if err = s.WriteFile(ctx, caller, files.record.ID, at, mode, first); first.used || !api.IsCode(err, api.CodeNotFound) {
		return err
	}
	if err := s.makeParents(caller, files, at); err != nil {
		return err
	}
	return s.WriteFile(ctx, caller, files.record.ID, at, mode, content)
}

type notedReader struct {
	io.Reader
	used bool
}

func (r *notedReader) Read(p []byte) (int, error) {
	r.used = true
	return r.Reader.Read(p)
}

// MakeFolders makes a folder, with any that it needs above it, unless something is there.
func (s *Service) MakeFolders(ctx context.Context, caller auth.Caller, name, at string) error {
	files, err := s.openFiles(ctx, caller, name)
	if err != nil {
		return err
	}
	return s.makeParents(caller, files, at+"/")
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
