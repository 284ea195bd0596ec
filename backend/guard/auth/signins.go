package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	signInLife  = 10 * time.Minute
	maxSignIns  = 100
	browserLife = 12 * time.Hour
)

// SignIns holds the codes that are still to be redeemed. They never reach the
// disk. The zero value has none.
type SignIns struct {
	mu     sync.Mutex
	byHash map[[sha256.Size]byte]signIn
}

type signIn struct {
	by        string
	expiresAt time.Time
}

// forget drops the codes that have expired, or whose maker's token has ended.
func (s *SignIns) forget(tokens *Tokens, now time.Time) {
	valid := tokens.Valid()
	maps.DeleteFunc(s.byHash, func(_ [sha256.Size]byte, in signIn) bool {
		return now.After(in.expiresAt) || in.by != Owner.ID && !slices.ContainsFunc(valid, func(t api.Token) bool { return t.ID == in.by })
	})
}

// Create returns a sign-in without its URL.
func (s *SignIns) Create(tokens *Tokens, caller Caller, now time.Time) (api.SignIn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forget(tokens, now); len(s.byHash) >= maxSignIns {
		return api.SignIn{}, api.Errorf(api.CodeTooLarge, "%d sign-ins are waiting to be used", maxSignIns).Hintf("Use one of them, or wait ten minutes.")
	}
	if s.byHash == nil {
		s.byHash = map[[sha256.Size]byte]signIn{}
	}
	// UTC drops the monotonic reading, which stands still while a laptop sleeps.
	in := api.SignIn{Code: rand.Text(), ExpiresAt: now.Add(signInLife).UTC()}
	s.byHash[sha256.Sum256([]byte(in.Code))] = signIn{caller.ID, in.ExpiresAt}
	return in, nil
}

// Redeem trades a code for an owner's token, once.
func (s *SignIns) Redeem(tokens *Tokens, code string, now time.Time) (api.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(tokens, now)
	hash := sha256.Sum256([]byte(code))
	if _, ok := s.byHash[hash]; !ok {
		return api.Token{}, api.Errorf(api.CodeUnauthorized, "the sign-in link is unknown, used or expired").Hintf("Run `draftbox ui` for a new one.")
	}
	token, err := tokens.Issue(api.Token{Name: "browser", Role: api.Owner, Projects: []api.Text{}, ExpiresAt: new(now.Add(browserLife).UTC())})
	if err == nil {
		delete(s.byHash, hash)
	}
	return token, err
}
