package patch

import "bytes"

// MaxMerge is the size of the largest file that is merged.
const MaxMerge = maxTextSize

const byteOrderMark = "\xef\xbb\xbf"

// Chunk is Text that merged, or else the three versions of lines that did not.
type Chunk struct {
	Conflict                   bool
	Text, Project, Base, Draft []byte
}

// Merge joins what the project and the draft each did to base, and returns the
// file in order. Edits that overlap or touch conflict, unless they agree. What
// is not text conflicts as a whole.
func Merge(base, project, draft []byte) []Chunk {
	var m merger
	if !IsText(base) || !IsText(project) || !IsText(draft) {
		switch {
		case bytes.Equal(base, project):
			return []Chunk{{Text: draft}}
		case bytes.Equal(base, draft), bytes.Equal(project, draft):
			return []Chunk{{Text: project}}
		}
		return []Chunk{{Conflict: true, Project: project, Base: base, Draft: draft}}
	}

	// The mark belongs to the file, and not to the line that happens to be first.
	base, inBase := bytes.CutPrefix(base, []byte(byteOrderMark))
	project, inProject := bytes.CutPrefix(project, []byte(byteOrderMark))
	draft, inDraft := bytes.CutPrefix(draft, []byte(byteOrderMark))
	if inProject && inDraft || !inBase && (inProject || inDraft) {
		m.add(byteOrderMark)
	}

	base, draft = matchEndings(base, project, draft)
	m.base = splitLines(base)
	m.merge(m.branch(project), m.branch(draft))
	return m.chunks
}

type merger struct {
	base   lines
	chunks []Chunk
}

// branch is one side of a merge, part of the way through.
type branch struct {
	lines
	edits []edit
	// ahead turns a line number of the base, after the edits taken, into this side's.
	ahead int
}

func (m *merger) branch(content []byte) *branch {
	l := splitLines(content)
	return &branch{lines: l, edits: align(m.base, l, diff(m.base, l))}
}

// next returns the line of the base at which the next edit starts, or else none.
func (b *branch) next(none int) int {
	if len(b.edits) == 0 {
		return none
	}
	return b.edits[0].oldStart
}

// take passes the next edit, and returns the line of the base at which it ends.
func (b *branch) take() int {
	e := b.edits[0]
	b.edits, b.ahead = b.edits[1:], e.newEnd-e.oldEnd
	return e.oldEnd
}

// region is a range of lines.
type region struct {
	lines
	start, end int
}

func (r region) content() string { return r.span(r.start, r.end) }
func (r region) empty() bool     { return r.start == r.end }

// meeting is a run of edits that overlap or touch, as the same place in each text.
type meeting struct{ base, project, draft struct{ start, end int } }

func (m *merger) meetings(project, draft *branch) (all []meeting) {
	for none := m.base.len() + 1; len(project.edits)+len(draft.edits) > 0; {
		var at meeting
		line := min(project.next(none), draft.next(none))
		at.base.start, at.project.start, at.draft.start = line, line+project.ahead, line+draft.ahead
		for min(project.next(none), draft.next(none)) <= line {
			if project.next(none) <= line {
				line = max(line, project.take())
			} else {
				line = max(line, draft.take())
			}
		}
		at.base.end, at.project.end, at.draft.end = line, line+project.ahead, line+draft.ahead
		all = append(all, at)
	}
	return all
}

// maxAgreement is over how many meetings one edit of both sides is recognised.
// Among repeated lines, each side's diff may have cut it up in its own way.
const maxAgreement = 32

func (m *merger) merge(project, draft *branch) {
	line := 0
	for all := m.meetings(project, draft); len(all) > 0; {
		join := func(n int) (b, p, d region) {
			first, last := all[0], all[n-1]
			return region{m.base, first.base.start, last.base.end},
				region{project.lines, first.project.start, last.project.end}, region{draft.lines, first.draft.start, last.draft.end}
		}
		n := min(len(all), maxAgreement)
		b, p, d := join(n)
		for n > 1 && p.content() != d.content() {
			n--
			b, p, d = join(n)
		}
		m.add(m.base.span(line, b.start))
		switch {
		case p.content() == b.content():
			m.add(d.content())
		case d.content() == b.content(), d.content() == p.content():
			m.add(p.content())
		default:
			m.conflict(b, p, d)
		}
		line, all = b.end, all[n:]
	}
	m.add(m.base.span(line, m.base.len()))
}

func (m *merger) add(text string) {
	if text == "" {
		return
	}
	if n := len(m.chunks); n == 0 || m.chunks[n-1].Conflict {
		m.chunks = append(m.chunks, Chunk{})
	}
	last := &m.chunks[len(m.chunks)-1]
	last.Text = append(last.Text, text...)
}

// conflict leaves out of it the lines with which both sides start and end.
func (m *merger) conflict(base, project, draft region) {
	whole := project
	for ; !project.empty() && !draft.empty() && project.at(project.start) == draft.at(draft.start); project.start++ {
		if !base.empty() && base.at(base.start) == draft.at(draft.start) {
			base.start++
		}
		draft.start++
	}
	for ; !project.empty() && !draft.empty() && project.at(project.end-1) == draft.at(draft.end-1); project.end-- {
		if !base.empty() && base.at(base.end-1) == draft.at(draft.end-1) {
			base.end--
		}
		draft.end--
	}
	m.add(whole.span(whole.start, project.start))
	m.chunks = append(m.chunks, Chunk{Conflict: true, Project: []byte(project.content()), Base: []byte(base.content()), Draft: []byte(draft.content())})
	m.add(whole.span(project.end, whole.end))
}

// align gives one place to each insertion or deletion that could stand in
// several, among repeated lines: with the edit above if it can reach that, else
// as low as it goes. Otherwise an edit that both sides made could count twice.
func align(before, after lines, edits []edit) []edit {
	// slide moves e by step, 1 or -1, while it means the same and has room.
	slide := func(e edit, step, room int) edit {
		for ; room > 0; room-- {
			l, start, end := after, e.newStart, e.newEnd
			if start == end {
				l, start, end = before, e.oldStart, e.oldEnd
			} else if e.oldStart != e.oldEnd {
				break
			}
			if back := min(step, 0); l.at(start+back) != l.at(end+back) {
				break
			}
			e = edit{e.oldStart + step, e.oldEnd + step, e.newStart + step, e.newEnd + step}
		}
		return e
	}
	aligned := edits[:0]
	for i := 0; i < len(edits); i++ {
		e := edits[i]
		for n := len(aligned); n > 0; n-- {
			above := aligned[n-1]
			up := slide(e, -1, e.oldStart-above.oldEnd)
			if up.oldStart > above.oldEnd {
				break
			}
			e, aligned = edit{above.oldStart, up.oldEnd, above.newStart, up.newEnd}, aligned[:n-1]
		}
		for ; i+1 < len(edits); i++ {
			below := edits[i+1]
			if e = slide(e, 1, below.oldStart-e.oldEnd); e.oldEnd < below.oldStart {
				break
			}
			e.oldEnd, e.newEnd = below.oldEnd, below.newEnd
		}
		if i+1 == len(edits) {
			e = slide(e, 1, before.len()-e.oldEnd)
		}
		aligned = append(aligned, e)
	}
	return aligned
}
