//go:build linux

package pid1

import (
	"slices"
	"sync"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// maxDenials bounds the distinct calls reported for one run.
const maxDenials = 64

// denials counts refused calls by run. Those of a process that outlived its
// run go to the next run that ends.
type denials struct {
	mu    sync.Mutex
	byRun map[int][]wire.Denial
}

const leftovers = 0

func (d *denials) begin(run int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byRun == nil {
		d.byRun = map[int][]wire.Denial{}
	}
	d.byRun[run] = nil
}

func (d *denials) add(run int, call seccomp.Call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, live := d.byRun[run]; !live {
		run = leftovers
	}
	d.count(run, wire.Denial{Name: call.Name, Count: 1, Probe: call.Probe})
}

func (d *denials) count(run int, denial wire.Denial) {
	list := d.byRun[run]
	if i := slices.IndexFunc(list, func(known wire.Denial) bool { return known.Name == denial.Name }); i >= 0 {
		list[i].Count += denial.Count
	} else if len(list) < maxDenials {
		d.byRun[run] = append(list, denial)
	}
}

func (d *denials) peek(run int) []wire.Denial {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.byRun[run])
}

func (d *denials) take(run int) []wire.Denial {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, denial := range d.byRun[leftovers] {
		d.count(run, denial)
	}
	list := d.byRun[run]
	delete(d.byRun, run)
	delete(d.byRun, leftovers)
	return list
}
