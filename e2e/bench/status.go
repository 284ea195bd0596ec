//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

const firstStatusTarget, laterStatusTarget = 3, 1.5

// benchStatus times git status in sandboxes that are new, and then again.
func (l *lab) benchStatus(ctx context.Context, s settings) error {
	fmt.Fprintf(os.Stderr, "Making a repository of %d files\n", s.tracked)
	dir, err := l.newTree(ctx, s.tracked, sourceText)
	if err != nil {
		return err
	}
	status := []string{"git", "status", "--porcelain"}
	clean := func(args ...string) timer {
		return func() (took time.Duration, err error) {
			if took, err = l.time(ctx, dir, args...); err == nil && l.printed() != "" {
				err = fmt.Errorf("%s found changes: %.500s", strings.Join(args, " "), l.printed())
			}
			return took, err
		}
	}
	// Git reads each file that is as new as its index, until it has written a later one.
	rest(ctx, layerSync)
	if _, err := clean(status...)(); err != nil {
		return err
	}
	var results []*result
	for _, base := range []string{"live", "frozen"} {
		first := &result{name: "git status, " + base + ", first", against: "host", target: firstStatusTarget}
		later := &result{name: "git status, " + base + ", later", against: "host", target: laterStatusTarget}
		inside := clean(l.in(base, status...)...)
		anew := func() (time.Duration, error) {
			_, err := l.time(ctx, dir, "sh", "-ec", `if "$1" inspect "$2"; then "$1" rm -f "$2"; fi; "$1" create --name "$2" --base "$2"`, "sh", l.draftbox, base)
			if err != nil {
				return 0, err
			}
			settle(ctx, s.pause)
			return inside()
		}
		err := alternate(ctx, s, s.few, side{anew, &first.ours}, side{clean(status...), &first.baseline})
		if err == nil {
			err = inTurns(ctx, s.inShortBlocks(), s.few, clean(status...).turn(ctx, &later.baseline, 0), inside.turn(ctx, &later.ours, 0))
		}
		if err != nil {
			return err
		}
		results = append(results, first, later)
	}
	return report(fmt.Sprintf("%d samples of each whole process, on %d files.", s.few, s.tracked), results...)
}
