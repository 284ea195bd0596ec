package mcp

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

type runResult struct {
	Run          string    `json:"run"`
	Command      string    `json:"command,omitempty" jsonschema:"What an intent chose."`
	State        string    `json:"state" jsonschema:"running or ended."`
	ExitCode     *int      `json:"exit_code,omitempty" jsonschema:"Absent until the run has ended."`
	Reason       string    `json:"reason,omitempty" jsonschema:"exited, signaled, timeout, oom, disk or denied."`
	Stdout       string    `json:"stdout"`
	Stderr       string    `json:"stderr"`
	OutputBytes  int64     `json:"output_bytes" jsonschema:"All so far, of both streams."`
	OmittedBytes int64     `json:"omitted_bytes,omitempty"`
	NextOffset   int64     `json:"next_offset" jsonschema:"The first byte that this result does not show."`
	Blocked      []blocked `json:"blocked,omitempty" jsonschema:"Connections and commands that were refused."`
	common

	// merged is a page with both streams in order.
	merged string
}

type blocked struct {
	Action string `json:"action"`
	Why    string `json:"why"`
	Hint   string `json:"hint,omitempty"`
}

// piece is output of one stream.
type piece struct {
	offset  int64
	channel byte
	data    []byte
}

func (p piece) end() int64 { return p.offset + int64(len(p.data)) }

// readLog returns at least limit bytes from an offset, if there are so many, and the size of the log.
func (c *call) readLog(run string, offset int64, limit int) (pieces []piece, size int64, _ error) {
	// A screen's stream begins with the size.
	stream, err := c.Service.Attach(c.ctx, c.caller, run, sandbox.AttachOptions{Offset: offset, Screen: true})
	if err != nil {
		return nil, 0, err
	}
	defer stream.Close(false)
	for {
		channel, data, control, err := stream.Next()
		switch n := len(pieces) - 1; {
		case errors.Is(err, io.EOF):
			// What may be the start of a key is held back, and is left for the next read.
			return pieces, offset, nil
		case err != nil:
			return nil, 0, err
		case control != nil && control.Type == api.ControlBacklog:
			size, offset = control.Offset, min(offset, control.Offset)
		case control != nil:
			offset += control.Bytes
		case n >= 0 && pieces[n].channel == channel && pieces[n].end() == offset:
			pieces[n].data = append(pieces[n].data, data...)
		case len(data) > 0:
			pieces = append(pieces, piece{offset, channel, slices.Clone(data)})
		}
		offset += int64(len(data))
		if size, limit = max(size, offset), limit-len(data); limit <= 0 {
			return pieces, size, nil
		}
	}
}

// first returns the pieces that fit in the room, up to any gap between them.
func first(pieces []piece, room int) (kept []piece) {
	for i, p := range pieces {
		if i > 0 && p.offset != pieces[i-1].end() {
			break
		}
		if p.data = head(p.data, &room); room < 0 {
			p.data = wholeLines(p.data)
			return append(kept, p)
		}
		kept = append(kept, p)
	}
	return kept
}

// last is [first] for the end.
func last(pieces []piece, room int) []piece {
	for i, p := range slices.Backward(pieces) {
		data := tail(p.data, &room)
		if room < 0 || i > 0 && p.offset != pieces[i-1].end() {
			return append([]piece{{p.end() - int64(len(data)), p.channel, data}}, pieces[i+1:]...)
		}
	}
	return pieces
}

func (r *runResult) show(pieces []piece) {
	var stdout, stderr, merged strings.Builder
	for _, p := range pieces {
		if merged.Write(p.data); p.channel == api.ChannelStderr {
			stderr.Write(p.data)
		} else {
			stdout.Write(p.data)
		}
	}
	r.Stdout, r.Stderr, r.merged = stdout.String(), stderr.String(), merged.String()
}

// endOf returns where the pieces end, or otherwise if there are none.
func endOf(pieces []piece, otherwise int64) int64 {
	if len(pieces) == 0 {
		return otherwise
	}
	return pieces[len(pieces)-1].end()
}

// outputPage returns a run with one page of its output.
func (c *call) outputPage(run api.Run, offset int64) (*runResult, error) {
	if run.OutputBytes > 0 {
		offset = min(offset, run.OutputBytes)
	}
	pieces, size, err := c.readLog(run.ID, offset, pageSize+utf8.UTFMax)
	if err != nil {
		return nil, err
	}
	pieces = first(pieces, pageSize)
	out := c.describe(run, pieces, size)
	if out.NextOffset = endOf(pieces, size); len(pieces) > 0 && pieces[0].offset > offset {
		out.OmittedBytes = pieces[0].offset - offset
		c.notef("The log keeps only the head and the tail of long output, so %d bytes before this page are gone. To keep all, send the output to a file.", out.OmittedBytes)
	}
	if out.NextOffset < size {
		out.Next = fmt.Sprintf("There is more. Call read_output with offset %d.", out.NextOffset)
	}
	return out, nil
}

// summary returns a run with its output from an offset: all of it, or its head and its tail.
func (c *call) summary(run api.Run, offset int64) (*runResult, error) {
	if run.OutputBytes > 0 {
		offset = min(offset, run.OutputBytes)
	}
	pieces, size, err := c.readLog(run.ID, offset, pageSize+utf8.UTFMax)
	if err != nil {
		return nil, err
	}
	if whole := first(pieces, pageSize); len(whole) == 0 || whole[0].offset <= offset && endOf(whole, size) == size {
		out := c.describe(run, whole, size)
		out.NextOffset = size
		return out, nil
	}
	start := first(pieces, pageSize/4)
	if start[0].offset > offset {
		start = nil
	}
	from := endOf(start, offset)
	end, size, err := c.readLog(run.ID, max(from, size-pageSize), 4*pageSize)
	if err != nil {
		return nil, err
	}
	omitted, channel := size-from, byte(api.ChannelStdout)
	if end = last(end, pageSize*3/4); len(end) > 0 {
		omitted, channel = end[0].offset-from, end[0].channel
	}
	if omitted > 0 {
		start = append(start, piece{channel: channel, data: fmt.Appendf(nil, "\n[... %d bytes left out ...]\n", omitted)})
	}
	out := c.describe(run, append(start, end...), endOf(end, size))
	if out.OmittedBytes, out.NextOffset = omitted, out.OutputBytes; omitted > 0 {
		out.NextOffset = from
		out.Next = strings.TrimSpace(fmt.Sprintf("%s For what was left out, call read_output with offset %d.", out.Next, from))
	}
	return out, nil
}

func (c *call) describe(run api.Run, pieces []piece, size int64) *runResult {
	c.sandbox = run.Sandbox
	out := &runResult{Run: run.ID, State: string(run.State), ExitCode: run.ExitCode, Reason: run.Reason, OutputBytes: size}
	out.show(pieces)
	for _, b := range run.Blocked {
		out.Blocked = append(out.Blocked, blocked{shorten(string(b.Action), 300), shorten(b.Why, 1200), shorten(b.Hint, 400)})
	}
	out.Blocked = fitting(out.Blocked, asideSize)
	for _, note := range run.Notes {
		c.notef("%s. %s", strings.TrimSuffix(note.Message, "."), note.Hint)
	}
	if strings.ContainsRune(out.merged, 0) {
		c.notef("The output is binary. For its exact bytes, send it to a file and call read_file.")
	}
	if strings.Contains(out.merged, mask.Mark) {
		c.notef("What looks like a key is shown as %s. Never write that into a file: read_file gives a file's real text.", mask.Mark)
	}
	if run.State == api.RunEnded {
		return out
	}
	out.Handle = run.ID
	out.Next = fmt.Sprintf("It is still running. Call wait with this handle and offset %d, or kill to end it.", size)
	waiting, _ := c.Service.Approvals(c.caller, api.ApprovalWaiting, run.Sandbox)
	for _, approval := range waiting {
		if approval.Run == run.ID {
			c.notef("It waits for a person to allow %.200q. Tell the user to answer in Draftbox, or with `draftbox approve %s`.", approval.Action, approval.ID)
		}
	}
	return out
}
