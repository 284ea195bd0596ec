package mcp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

const (
	maxSearched = 4 << 20
	// maxExcerpt is how much of a long line is shown.
	maxExcerpt = 300
)

type walkArgs struct {
	Path    string `json:"path,omitempty" jsonschema:"A folder or a file. The default is the project's root."`
	Glob    string `json:"glob,omitempty" jsonschema:"Only names like *.go or *.{ts,tsx}, or paths like src/**/*.py."`
	Ignored bool   `json:"include_ignored,omitempty" jsonschema:"Also look in .git and in what .gitignore names."`
	Cursor  string `json:"cursor,omitempty" jsonschema:"An earlier result's next_cursor, with the same other arguments."`
	target
}

type listArgs struct {
	walkArgs
	Depth int `json:"depth,omitempty" jsonschema:"How many levels of folders. The default is 2, or all with a glob."`
}

type searchArgs struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression in RE2 syntax, matched against each line."`
	Literal    bool   `json:"literal,omitempty" jsonschema:"Take the pattern as plain text."`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	walkArgs
}

type paged struct {
	NextCursor string `json:"next_cursor,omitempty" jsonschema:"Absent at the end."`
	common
}

type entry struct {
	Path    string `json:"path"`
	Kind    string `json:"kind" jsonschema:"file, folder, link or other."`
	Size    int64  `json:"size,omitempty"`
	Target  string `json:"target,omitempty"`
	Ignored bool   `json:"ignored,omitempty"`
}

type listResult struct {
	Entries []entry `json:"entries"`
	paged
}

type match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type searchResult struct {
	Matches []match `json:"matches"`
	paged
}

func (f *face) searchTools() {
	add[listResult](f, tool{"list_files", "List files", reads,
		"List the files and folders of the draft, or find them by name with glob. Git-ignored folders are shown but not entered."}, (*call).listFiles)
	add[searchResult](f, tool{"search_files", "Search in files", reads,
		"Find the lines that match a pattern in the draft's text files, with their paths and line numbers. Git-ignored files are left out."}, (*call).searchFiles)
}

// pager fills one page of a walk.
type pager struct {
	out *paged
	// from and line are where the page starts.
	from       string
	line, used int
}

// stop ends the page before a line of a file.
func (p *pager) stop(path string, line int) error {
	p.out.NextCursor = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d:%s", line, path))
	p.out.Next = "There may be more. Narrow the call, or repeat it with next_cursor as cursor."
	return fs.SkipAll
}

func (p *pager) fits(item any) bool {
	empty := p.used == 0
	p.used += len(encode(item)) + 1
	return empty || p.used <= pageSize
}

func (c *call) walk(in walkArgs, depth int, p *pager, visit func(sandbox.Found) error) error {
	if c.path = in.Path; in.Cursor != "" {
		decoded, _ := base64.RawURLEncoding.DecodeString(in.Cursor)
		line, from, _ := strings.Cut(string(decoded), ":")
		var err error
		if p.line, err = strconv.Atoi(line); err != nil || from == "" {
			return api.Errorf(api.CodeInvalidRequest, "the cursor is not one that a result gave").Hintf("Copy next_cursor exactly, or leave it out to start again.")
		}
		p.from = from
	}
	box, err := c.enter(in.target, "")
	if err != nil {
		return err
	}
	ctx, cancel := c.patiently(nil)
	defer cancel()
	begun := false
	missed, err := c.Service.WalkFiles(c.ctx, c.caller, box.ID, sandbox.Walk{Path: in.Path, Glob: in.Glob, From: p.from, Depth: depth, EnterIgnored: in.Ignored},
		func(found sandbox.Found) error {
			if begun && ctx.Err() != nil {
				return p.stop(found.Path, 0)
			}
			if begun = true; !found.Matches {
				return nil
			}
			return visit(found)
		})
	if len(missed) > 0 {
		c.notef("Some paths were too large or could not be read, so use run for them: %s.", phrase.All(missed))
	}
	return err
}

func (c *call) listFiles(in listArgs) (result, error) {
	if in.Depth == 0 && in.Glob == "" {
		in.Depth = 2
	}
	out := &listResult{Entries: []entry{}}
	p := &pager{out: &out.paged}
	return out, c.walk(in.walkArgs, in.Depth, p, func(found sandbox.Found) error {
		e := entry{found.Path, found.Kind, found.Size, shorten(string(found.Target), maxExcerpt), found.Ignored}
		if !p.fits(e) {
			return p.stop(found.Path, 0)
		}
		out.Entries = append(out.Entries, e)
		return nil
	})
}

func (c *call) searchFiles(in searchArgs) (result, error) {
	if in.Literal {
		in.Pattern = regexp.QuoteMeta(in.Pattern)
	}
	if in.IgnoreCase {
		in.Pattern = "(?i)" + in.Pattern
	}
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidRequest, "%v", err).Hintf("Use RE2 syntax, which has no lookaround, or set literal.")
	}
	out := &searchResult{Matches: []match{}}
	p := &pager{out: &out.paged}
	return out, c.walk(in.walkArgs, 0, p, func(found sandbox.Found) error {
		if found.Kind != api.KindFile || found.Size == 0 || found.Ignored && !in.Ignored {
			return nil
		}
		data, err := found.Read(maxSearched)
		if err != nil || bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0 {
			return err
		}
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
			if number++; found.Path == p.from && number < p.line {
				continue
			}
			line = bytes.TrimRight(line, "\r\n")
			if at := pattern.FindIndex(line); at != nil {
				m := match{found.Path, number, excerpt(line, at[0])}
				if !p.fits(m) {
					return p.stop(found.Path, number)
				}
				out.Matches = append(out.Matches, m)
			}
		}
		return c.ctx.Err()
	})
}

// excerpt returns a line, or the part of a long one around an offset.
func excerpt(line []byte, at int) string {
	if len(line) <= maxExcerpt {
		return string(line)
	}
	before, after := tail(line[:at], new(maxExcerpt/3)), head(line[at:], new(maxExcerpt*2/3))
	text := string(before) + string(after)
	if len(before) < at {
		text = "[...] " + text
	}
	if at+len(after) < len(line) {
		text += " [...]"
	}
	return text
}
