package auth

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
)

func TestExpiredTokensDoNotPileUp(t *testing.T) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	load := func() *Tokens {
		tokens, err := LoadTokens(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		return tokens
	}
	tokens := load()
	issue := func(expiresAt *time.Time) string {
		token, err := tokens.Issue(api.Token{Role: api.Owner, ExpiresAt: expiresAt})
		if err != nil {
			t.Fatal(err)
		}
		return token.Secret
	}
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	kept := []string{issue(nil), issue(&future)}
	issue(&past)
	// One is left by an earlier manager, and one by this.
	tokens = load()
	issue(&past)
	kept = append(kept, issue(nil))
	for _, tokens := range []*Tokens{tokens, load()} {
		if len(tokens.byHash) != len(kept) {
			t.Errorf("%d tokens are held, want %d", len(tokens.byHash), len(kept))
		}
		for i, secret := range kept {
			if _, _, err := tokens.Authenticate(secret); err != nil {
				t.Errorf("token %d: %v", i, err)
			}
		}
	}
}
