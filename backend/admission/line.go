package admission

import "slices"

// maxPassed is how often a priority lets higher ones go first before it has a turn itself.
const maxPassed = 8

type lines [Priorities]line

func (all *lines) empty() bool {
	for i := range all {
		if all[i].length > 0 {
			return false
		}
	}
	return true
}

// next needs somebody to be waiting.
func (all *lines) next() *Slot {
	chosen := slices.IndexFunc(all[:], func(l line) bool { return l.length > 0 && l.passed >= maxPassed })
	if chosen < 0 {
		chosen = slices.IndexFunc(all[:], func(l line) bool { return l.length > 0 })
	}
	for i := chosen + 1; i < len(all); i++ {
		if all[i].length > 0 {
			all[i].passed++
		}
	}
	return all[chosen].next()
}

// line is those who wait with one priority. Callers take turns, and each one's requests keep their order.
type line struct {
	callers  []string
	byCaller map[string][]*Slot
	length   int
	passed   int
}

func (l *line) join(caller string, s *Slot) {
	if l.byCaller == nil {
		l.byCaller = map[string][]*Slot{}
	}
	if len(l.byCaller[caller]) == 0 {
		l.callers = append(l.callers, caller)
	}
	l.byCaller[caller] = append(l.byCaller[caller], s)
	l.length++
}

func (l *line) next() *Slot {
	caller := l.callers[0]
	s := l.byCaller[caller][0]
	l.callers, l.passed = append(l.callers[1:], caller), 0
	l.leave(caller, s)
	return s
}

// leave reports whether s was still waiting.
func (l *line) leave(caller string, s *Slot) bool {
	i := slices.Index(l.byCaller[caller], s)
	if i < 0 {
		return false
	}
	if l.byCaller[caller] = slices.Delete(l.byCaller[caller], i, i+1); len(l.byCaller[caller]) == 0 {
		delete(l.byCaller, caller)
		l.callers = slices.DeleteFunc(l.callers, func(c string) bool { return c == caller })
	}
	if l.length--; l.length == 0 {
		l.passed = 0
	}
	return true
}
