package e2e

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/soak"
)

var (
	soakSeed    = flag.Uint64("soak.seed", 1, "the seed of TestSoak, or 0 for a new one")
	soakClients = flag.Int("soak.clients", 50, "how many clients work at once")
	soakTime    = flag.Duration("soak.time", 0, "how long the faults go on; without it each comes once")
	soakActions = flag.Int64("soak.actions", 200_000, "the number of actions at which it ends sooner")
)

// It keeps every core busy, so it runs beside no other test.
func TestSoak(t *testing.T) {
	soak.Run(t, soak.Options{Seed: cmp.Or(*soakSeed, rand.Uint64()), Clients: *soakClients, Time: *soakTime, Actions: *soakActions})
}
