package patch

// This is Myers's greedy algorithm. go-udiff is not used because it stops
// searching after 100 changed lines, and calls all between them changed.

const (
	// maxEdits is how deep one search goes. A diff is minimal up to this many
	// changed lines, not counting lines that only one side has. Past it, the
	// search goes on from the furthest point reached.
	maxEdits = 4096
	// maxSteps bounds the work for one file. What is left by then is replaced whole.
	maxSteps = 1 << 27
)

// edit replaces a range of old lines with a range of new ones.
type edit struct{ oldStart, oldEnd, newStart, newEnd int }

func diff(before, after lines) []edit {
	head, oldEnd, newEnd := 0, before.len(), after.len()
	for head < min(oldEnd, newEnd) && before.at(head) == after.at(head) {
		head++
	}
	for head < min(oldEnd, newEnd) && before.at(oldEnd-1) == after.at(newEnd-1) {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}

	// Number the lines, and leave out those that cannot match.
	ids := map[string]int32{}
	for i := head; i < oldEnd; i++ {
		ids[before.at(i)] = -1
	}
	var a, b, aLine, bLine []int32
	for i := head; i < newEnd; i++ {
		if id, ok := ids[after.at(i)]; ok {
			if id < 0 {
				id = int32(i)
				ids[after.at(i)] = id
			}
			b, bLine = append(b, id), append(bLine, int32(i))
		}
	}
	for i := head; i < oldEnd; i++ {
		if id := ids[before.at(i)]; id >= 0 {
			a, aLine = append(a, id), append(aLine, int32(i))
		}
	}

	var edits []edit
	oldAt, newAt := head, head
	keep := func(oldLine, newLine int) {
		if oldAt < oldLine || newAt < newLine {
			edits = append(edits, edit{oldAt, oldLine, newAt, newLine})
		}
		oldAt, newAt = oldLine+1, newLine+1
	}
	var s search
	for len(a) > 0 && len(b) > 0 && s.steps < maxSteps {
		runs := s.advance(a, b)
		for i := len(runs) - 1; i >= 0; i-- {
			for n := range runs[i].length {
				keep(int(aLine[runs[i].x+n]), int(bLine[runs[i].y+n]))
			}
		}
		x, y := runs[0].x+runs[0].length, runs[0].y+runs[0].length
		a, aLine, b, bLine = a[x:], aLine[x:], b[y:], bLine[y:]
	}
	keep(oldEnd, newEnd)
	return edits
}

// run is a stretch, perhaps empty, in which a from x on equals b from y on.
type run struct{ x, y, length int }

type search struct {
	steps int
	// rows[d][i] is the furthest x reached with d edits of which i are
	// deletions, or -1. There, y is x+d-2i.
	rows [][]int32
}

// advance finds the cheapest path to the end of a and b, or as far towards it
// as the limits allow. It returns the runs on that path, last first.
func (s *search) advance(a, b []int32) []run {
	for d := 0; ; d++ {
		if d == len(s.rows) {
			s.rows = append(s.rows, make([]int32, d+1))
		}
		best, furthest := 0, -1
		for i := range d + 1 {
			x, _ := s.enter(d, i, len(a), len(b))
			if x >= 0 {
				start, y := x, x+d-2*i
				for x < len(a) && y < len(b) && a[x] == b[y] {
					x, y = x+1, y+1
				}
				s.steps += x - start
				if x+y > furthest {
					best, furthest = i, x+y
				}
			}
			s.rows[d][i] = int32(x)
		}
		s.steps += d + 1
		if furthest == len(a)+len(b) || d == maxEdits || s.steps >= maxSteps {
			runs := make([]run, 0, d+1)
			for i := best; d >= 0; d-- {
				x, from := s.enter(d, i, len(a), len(b))
				runs = append(runs, run{x, x + d - 2*i, int(s.rows[d][i]) - x})
				i = from
			}
			return runs
		}
	}
}

// enter returns the x just after edit d on the way to rows[d][i], or -1, and
// the place in the row before that it comes from.
func (s *search) enter(d, i, width, height int) (x, from int) {
	if d == 0 {
		return 0, 0
	}
	x = -1
	previous := s.rows[d-1]
	if i < d && previous[i] >= 0 && int(previous[i])+d-2*i <= height {
		x, from = int(previous[i]), i // an insertion
	}
	if i > 0 {
		if p := int(previous[i-1]); p >= 0 && p < width && p >= x {
			x, from = p+1, i-1 // a deletion
		}
	}
	return x, from
}
