//go:build linux

package main

import (
	"context"
	"math"
	"slices"
	"syscall"
	"time"
)

// A timer does something once, and returns how long that took.
type timer func() (time.Duration, error)

// A turn takes one block of samples.
type turn func(count int) error

// warmUp is how many samples at the start of each block are dropped: they find the processor asleep.
const warmUp = 2

// inTurns gives each a block in turn, so that a drift in the machine's speed touches all alike.
func inTurns(ctx context.Context, s settings, samples int, all ...turn) error {
	for done := 0; done < samples; done += s.block {
		for _, take := range all {
			settle(ctx, s.pause)
			if err := take(min(s.block, samples-done)); err != nil {
				return err
			}
		}
	}
	return nil
}

// turn rests for gap after each sample.
func (t timer) turn(ctx context.Context, into *[]time.Duration, gap time.Duration) turn {
	return func(count int) error {
		for i := range warmUp + count {
			took, err := t()
			if err != nil {
				return err
			}
			if i >= warmUp {
				*into = append(*into, took)
			}
			rest(ctx, gap)
		}
		return nil
	}
}

// inShortBlocks is for what has only a few samples.
func (s settings) inShortBlocks() settings {
	s.block = min(s.block, 5)
	return s
}

// A side is one of the things that [alternate] compares.
type side struct {
	timer timer
	into  *[]time.Duration
}

// alternate takes single samples of slow work, in an order that is reversed each round. A first round fills caches, and is dropped.
func alternate(ctx context.Context, s settings, rounds int, sides ...side) error {
	for round := range 1 + rounds {
		for _, next := range sides {
			settle(ctx, s.pause)
			took, err := next.timer()
			if err != nil {
				return err
			}
			if round > 0 {
				*next.into = append(*next.into, took)
			}
		}
		slices.Reverse(sides)
		if round == 0 {
			syscall.Sync()
		}
	}
	return nil
}

func timeCall(call func() error) timer {
	return func() (time.Duration, error) {
		start := time.Now()
		err := call()
		return time.Since(start), err
	}
}

// settle rests, so that the teardown which a block left going is not charged to
// the next. It rests a few times more while Draftbox's processes are still at work.
func settle(ctx context.Context, pause time.Duration) {
	for range 8 {
		busy := draftboxProcesses()
		before := processorTimes(busy)
		rest(ctx, pause)
		if spentSince(before, busy) < 15*time.Millisecond {
			return
		}
	}
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// percentile is by nearest rank, in milliseconds.
func percentile(samples []time.Duration, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[rank-1].Seconds() * 1000
}
