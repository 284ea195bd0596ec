//go:build linux

package supervisor

import (
	"context"
	"sync"
	"time"
)

// successorWithin bounds the wait for the manager that is to take another's place.
const successorWithin = 20 * time.Second

// questions makes those for the manager wait while it is replaced, where they would be refused.
type questions struct {
	mu   sync.Mutex
	open int
	// held is closed when they may be asked again, and is nil while they may.
	held chan struct{}
}

func (q *questions) hold(_ context.Context, on bool) (open int, _ error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.release(q.held); on {
		held := make(chan struct{})
		q.held = held
		time.AfterFunc(successorWithin, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.release(held)
		})
	}
	return q.open, nil
}

// resume is for the arrival of a manager.
func (q *questions) resume() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.release(q.held)
}

// release ends a hold, unless it has ended. It needs the lock.
func (q *questions) release(held chan struct{}) {
	if held != nil && held == q.held {
		close(held)
		q.held = nil
	}
}

// begin waits out a hold, and counts a question as open until end is called.
func (q *questions) begin(ctx context.Context) (end func(), _ error) {
	q.mu.Lock()
	for q.held != nil {
		held := q.held
		q.mu.Unlock()
		select {
		case <-held:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		q.mu.Lock()
	}
	defer q.mu.Unlock()
	q.open++
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.open--
	}, nil
}
