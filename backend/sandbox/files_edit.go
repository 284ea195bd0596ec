package sandbox

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxEdited = 8 << 20
	maxLinks  = 16
)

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

// Edit replaces text, whose line ends need not be the file's.
type Edit struct {
	Old, New string
	// All replaces each match. Otherwise there must be exactly one.
	All bool
}

// EditFile makes an edit, and counts the replacements.
func (s *Service) EditFile(ctx context.Context, caller auth.Caller, name, at string, edit Edit) (saved Saved, replaced int, err error) {
	saved, err = s.rewrite(ctx, caller, name, at, func(files openedFiles, at string) ([]byte, error) {
		data, err := files.read(at, maxEdited)
		if err == nil {
			data, replaced, err = edit.apply(string(data))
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

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// apply leaves every byte outside the matches as it is, and ends new lines as the first match's line ends.
func (e Edit) apply(file string) (edited []byte, replaced int, _ error) {
	text, old, fresh := withLF(file), withLF(e.Old), withLF(e.New)
	first := strings.Index(text, old)
	switch {
	case old == "" || old == fresh:
		return nil, 0, api.Errorf(api.CodeInvalidRequest, "the old text is empty, or the same as the new").Hintf("Give the text to replace, or write the whole file.")
	case strings.Contains(file, "\x00"):
		return nil, 0, api.Errorf(api.CodeInvalidRequest, "the file is binary or UTF-16").Hintf("Write the whole file, or use a command in the sandbox.")
	case first < 0:
		return nil, 0, api.Errorf(api.CodeNotFound, "the file does not hold the old text").Hintf("Read the file again, and copy the text exactly, with its tabs and spaces.")
	case !e.All && strings.Contains(text[first+1:], old):
		return nil, 0, api.Errorf(api.CodeConflict, "the file holds the old text more than once, first at line %d", 1+strings.Count(text[:first], "\n")).
			Hintf("Add lines around it until it is unique, or replace all.")
	}
	// take returns the next bytes of the file that count as n of text.
	rest := file
	take := func(n int) (taken string) {
		i := 0
		for ; n > 0; n, i = n-1, i+1 {
			if strings.HasPrefix(rest[i:], "\r\n") {
				i++
			}
		}
		taken, rest = rest[:i], rest[i:]
		return taken
	}
	for at := first; at >= 0; at, replaced = strings.Index(text, old), replaced+1 {
		edited = append(edited, take(at)...)
		if replaced == 0 && endsInCRLF(file, len(file)-len(rest)) {
			fresh = strings.ReplaceAll(fresh, "\n", "\r\n")
		}
		take(len(old))
		if edited, text = append(edited, fresh...), text[at+len(old):]; len(edited) > 2*maxEdited {
			return nil, 0, api.Errorf(api.CodeTooLarge, "the edit would make the file over %d MiB", 2*maxEdited>>20).Hintf("Use a command in the sandbox.")
		}
	}
	return append(edited, rest...), replaced, nil
}

// endsInCRLF judges the line at an offset, or the one before if that has no end.
func endsInCRLF(file string, offset int) bool {
	end := strings.LastIndexByte(file, '\n')
	if next := strings.IndexByte(file[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	return end > 0 && file[end-1] == '\r'
}
