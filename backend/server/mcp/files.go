package mcp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
	"github.com/draftbox-dev/draftbox/backend/sandbox/textedit"
)

const (
	asText   = "utf-8"
	asBase64 = "base64"
	// maxRead bounds how far into a file a page may lie, since all before it travels too.
	maxRead  = 1 << 30
	maxImage = 512 << 10
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func errTooFar() error {
	return api.Errorf(api.CodeTooLarge, "that lies beyond the first GiB").Hintf("Use run, with tail or dd.")
}

type atFile struct {
	Path string `json:"path" jsonschema:"Relative to the project's root, or absolute in the sandbox."`
}

type readArgs struct {
	atFile
	Line     int64  `json:"line,omitempty" jsonschema:"The first line to return, from 1."`
	Lines    int    `json:"lines,omitempty" jsonschema:"How many lines at most."`
	Offset   int64  `json:"offset,omitempty" jsonschema:"The first byte to return, such as an earlier result's next_offset. For a line's number, use line."`
	Encoding string `json:"encoding,omitempty" jsonschema:"base64 gives the exact bytes. Binary files always come so."`
	target
}

type readResult struct {
	Content    string `json:"content"`
	Encoding   string `json:"encoding"`
	Size       int64  `json:"size" jsonschema:"Of the whole file."`
	Line       int64  `json:"line,omitempty" jsonschema:"The line in which the content starts."`
	NextOffset int64  `json:"next_offset,omitempty" jsonschema:"Absent at the file's end."`
	common
}

type writeArgs struct {
	atFile
	Content  string `json:"content" jsonschema:"The whole file."`
	Encoding string `json:"encoding,omitempty" jsonschema:"That of content. The default is utf-8."`
	target
}

type writeResult struct {
	Path string `json:"path"`
	Size int    `json:"size"`
	common
}

type editArgs struct {
	atFile
	Old string `json:"old_text" jsonschema:"The exact text to replace, with enough around it to be unique."`
	New string `json:"new_text" jsonschema:"What takes its place. It may be empty."`
	All bool   `json:"replace_all,omitempty" jsonschema:"Replace every match."`
	target
}

type editResult struct {
	Path     string `json:"path"`
	Replaced int    `json:"replaced"`
	common
}

func (f *face) fileTools() {
	add[readResult](f, tool{"read_file", "Read a file", reads,
		"Read a file of the draft exactly as it is, up to 16 KB a call. Small images come as images, and other binary files as base64."}, (*call).readFile)
	add[writeResult](f, tool{"write_file", "Write a file", overwrites,
		"Make or replace a whole file in the draft, with any folders that it needs. To change part of a file use edit_file; to move or delete one, run."}, (*call).writeFile)
	add[editResult](f, tool{"edit_file", "Edit a file", overwrites,
		"Replace text in a file of the draft. old_text must match exactly once, whitespace included, or nothing is changed. Write line ends as \\n: a file with CRLF keeps them."}, (*call).editFile)
}

// fileWindow fills a window from a file, and returns the file's size.
func (c *call) fileWindow(t target, path string, w *window) (int64, error) {
	c.path = path
	if w.offset > maxRead {
		return 0, errTooFar()
	}
	box, err := c.enter(t, "")
	if err != nil {
		return 0, err
	}
	size, write, err := c.Service.ReadFile(c.ctx, c.caller, box.ID, path)
	if err != nil {
		return 0, err
	}
	return size, w.fill(write)
}

func (c *call) readFile(in readArgs) (result, error) {
	if in.Offset > 0 && in.Line > 0 {
		return nil, api.Errorf(api.CodeInvalidRequest, "both line and offset say where to start").Hintf("Give one of them.")
	}
	w := &window{offset: in.Offset, firstLine: in.Line, size: maxImage}
	size, err := c.fileWindow(in.target, in.Path, w)
	if err != nil {
		return nil, err
	}
	out := &readResult{Size: size, Encoding: asBase64}
	if kind := http.DetectContentType(w.data); w.binary && w.start == 0 && !w.more && in.Encoding == "" && slices.Contains(imageTypes, kind) {
		out.image = &sdk.ImageContent{Data: w.data, MIMEType: kind}
		c.notef("The image is beside this result. For its bytes, set encoding to base64.")
		return out, nil
	}
	page := w.data[:min(len(w.data), binaryPage)]
	if in.Encoding == asBase64 || w.binary {
		out.Content = base64.StdEncoding.EncodeToString(page)
	} else {
		page, _ = w.page(pageSize)
		page = firstLines(page, in.Lines)
		if out.Content, out.Encoding, out.Line = string(page), asText, w.line; !utf8.Valid(page) {
			c.notef("Some bytes are not UTF-8 and show as U+FFFD, so do not write this content back. edit_file keeps them, and the encoding base64 gives them.")
		}
	}
	if end := w.start + int64(len(page)); end < size {
		out.NextOffset, out.Next = end, fmt.Sprintf("There is more. Call read_file again with offset %d.", end)
	} else if len(page) == 0 && size > 0 {
		c.notef("The file ends before that, in line %d.", w.line)
	}
	return out, nil
}

// firstLines takes 0 for all.
func firstLines(text []byte, count int) []byte {
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		if count--; count == 0 {
			break
		}
	}
	return text[:end]
}

func (c *call) writeFile(in writeArgs) (result, error) {
	c.path = in.Path
	content := []byte(in.Content)
	if in.Encoding == asBase64 {
		var err error
		if content, err = base64.StdEncoding.DecodeString(in.Content); err != nil {
			return nil, api.Errorf(api.CodeInvalidRequest, "the content is not base64: %v", err).Hintf("Send standard base64 with padding, or leave out the encoding for text.")
		}
	}
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	saved, err := c.Service.SaveFile(c.ctx, c.caller, box.ID, in.Path, content)
	if err != nil {
		return nil, err
	}
	return &writeResult{Path: c.noteSaved(saved), Size: len(content)}, nil
}

func (c *call) editFile(in editArgs) (result, error) {
	c.path = in.Path
	box, err := c.enter(in.target, "")
	if err != nil {
		return nil, err
	}
	saved, replaced, err := c.Service.EditFile(c.ctx, c.caller, box.ID, in.Path, textedit.Edit{Old: in.Old, New: in.New, All: in.All})
	if err != nil {
		return nil, err
	}
	return &editResult{Path: c.noteSaved(saved), Replaced: replaced}, nil
}

func (c *call) noteSaved(saved sandbox.Saved) string {
	if saved.Outside {
		c.notef("This path is in the sandbox but outside the draft, so it is never applied.")
	}
	return saved.Path
}
