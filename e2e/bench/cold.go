//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const coldTarget = 15

// benchCold times a run that must first start the manager and the guest.
func (l *lab) benchCold(ctx context.Context, s settings) error {
	dir, err := l.newTree(ctx, 10, strconv.Itoa)
	if err != nil {
		return err
	}
	var results []*result
	var turns []turn
	for _, unused := range []bool{false, true} {
		r := &result{name: "run -- true, nothing running", against: "bwrap", target: coldTarget}
		if unused {
			r.name += ", the first ever"
		}
		cold := timer(func() (time.Duration, error) {
			err := l.shutDown(ctx)
			if err == nil && unused {
				err = harness.RemoveAll(l.home.State)
			}
			if err != nil {
				return 0, err
			}
			rest(ctx, apart)
			return l.time(ctx, dir, l.draftbox, "run", "--", "true")
		})
		results, turns = append(results, r), append(turns, l.timer(ctx, dir, bareBwrap...).turn(ctx, &r.baseline, apart), cold.turn(ctx, &r.ours, 0))
	}
	if err := inTurns(ctx, s.inShortBlocks(), s.few, turns...); err != nil {
		return err
	}
	return report(fmt.Sprintf("%d samples of each whole process.", s.few), results...)
}

// shutDown returns once nothing of the lab's Draftbox is left.
func (l *lab) shutDown(ctx context.Context) error {
	if _, err := l.time(ctx, "/", l.draftbox, "shutdown"); err != nil {
		return err
	}
	for deadline := time.Now().Add(30 * time.Second); len(l.processes()) > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("the manager or the guest is still there after shutdown")
		}
	}
	return nil
}
