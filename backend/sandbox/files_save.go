package sandbox

import (
	"context"
	"io"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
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
