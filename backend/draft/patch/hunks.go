package patch

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

const contextLines = 3

// lines is a text cut after each line feed.
type lines struct {
	text   string
	starts []int32 // where each line starts, and then the text's end
}

func splitLines(data []byte) lines {
	l := lines{text: string(data)}
	l.starts = make([]int32, 1, strings.Count(l.text, "\n")+2)
	for line := range strings.Lines(l.text) {
		l.starts = append(l.starts, l.starts[l.len()]+int32(len(line)))
	}
	return l
}

func (l lines) len() int        { return len(l.starts) - 1 }
func (l lines) at(i int) string { return l.text[l.starts[i]:l.starts[i+1]] }

// span returns the lines from start up to end.
func (l lines) span(start, end int) string { return l.text[l.starts[start]:l.starts[end]] }

// splitHunks groups the edits whose context would touch.
func splitHunks(edits []edit) (hunks [][]edit) {
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].oldStart-edits[n-1].oldEnd <= 2*contextLines {
			n++
		}
		hunks, edits = append(hunks, edits[:n]), edits[n:]
	}
	return hunks
}

// Pick returns before with those hunks of [Write]'s patch that take accepts,
// counted from 0, and how many there are. What is not text has none.
func Pick(before, after []byte, take func(hunk int) bool) (result []byte, hunks int) {
	if !IsText(before) || !IsText(after) {
		return before, 0
	}
	a, b := splitLines(before), splitLines(after)
	all, at := splitHunks(diff(a, b)), 0
	result = make([]byte, 0, len(before))
	for i, edits := range all {
		if first, last := edits[0], edits[len(edits)-1]; take(i) {
			result = append(result, a.span(at, first.oldStart)...)
			result = append(result, b.span(first.newStart, last.newEnd)...)
			at = last.oldEnd
		}
	}
	return append(result, a.span(at, a.len())...), len(all)
}

func writeHunks(w *bufio.Writer, before, after lines) {
	for _, edits := range splitHunks(diff(before, after)) {
		first, last := edits[0], edits[len(edits)-1]
		above, below := min(contextLines, first.oldStart), min(contextLines, before.len()-last.oldEnd)
		at := first.oldStart - above
		fmt.Fprintf(w, "@@ -%s +%s @@\n", lineRange(at, last.oldEnd+below), lineRange(first.newStart-above, last.newEnd+below))
		for _, e := range edits {
			writeLines(w, ' ', before, at, e.oldStart)
			writeLines(w, '-', before, e.oldStart, e.oldEnd)
			writeLines(w, '+', after, e.newStart, e.newEnd)
			at = e.oldEnd
		}
		writeLines(w, ' ', before, at, at+below)
	}
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return strconv.Itoa(start) + ",0"
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// writeLines leaves write errors to the buffer's Flush.
func writeLines(w *bufio.Writer, mark byte, l lines, start, end int) {
	for i := start; i < end; i++ {
		_ = w.WriteByte(mark)
		_, _ = w.WriteString(l.at(i))
		if !strings.HasSuffix(l.at(i), "\n") {
			_, _ = w.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
