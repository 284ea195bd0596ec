package auth

import (
	"cmp"
	"time"

	"golang.org/x/time/rate"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// newLimiter lets a minute's requests come at once, and refills evenly.
func newLimiter(token api.Token) *rate.Limiter {
	perMinute := cmp.Or(token.RatePerMinute, api.DefaultRate)
	return rate.NewLimiter(rate.Limit(float64(perMinute)/60), perMinute)
}

// Spend counts one request. Past the token's rate it refuses, and says in how
// many seconds the next is due. The owner's socket has no limit.
func (c Caller) Spend(now time.Time) (seconds int, _ error) {
	if c.limiter == nil || c.limiter.AllowN(now, 1) {
		return 0, nil
	}
	seconds = int((1-c.limiter.TokensAt(now))/float64(c.limiter.Limit())) + 1
	noun := "requests"
	if c.limiter.Burst() == 1 {
		noun = "request"
	}
	return seconds, api.Errorf(api.CodeRateLimited, "this token is over its limit of %d %s a minute", c.limiter.Burst(), noun).
		Hintf("Try again in %d s. The owner can issue one with another limit: `draftbox token create --rate N`.", seconds)
}
