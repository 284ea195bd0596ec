package auth

import (
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestARateRefills(t *testing.T) {
	now := time.Now()
	for rate, burst := range map[int]int{0: api.DefaultRate, 1: 1, 7: 7} {
		caller := Caller{limiter: newLimiter(api.Token{RatePerMinute: rate})}
		for i := range burst {
			if _, err := caller.Spend(now); err != nil {
				t.Fatalf("request %d of %d: %v", i, burst, err)
			}
		}
		seconds, err := caller.Spend(now)
		if !api.IsCode(err, api.CodeRateLimited) || seconds < 1 || seconds > 60/burst+1 {
			t.Fatalf("past %d: %d s, %v", burst, seconds, err)
		}
		if strings.Contains(err.Error(), " request a minute") != (burst == 1) {
			t.Errorf("past %d it says: %v", burst, err)
		}
		if _, err := caller.Spend(now.Add(time.Duration(seconds) * time.Second)); err != nil {
			t.Errorf("%d s after %d: %v", seconds, burst, err)
		}
	}
	for range 2 * api.DefaultRate {
		if _, err := Owner.Spend(now); err != nil {
			t.Fatal(err)
		}
	}
}
