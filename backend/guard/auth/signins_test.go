package auth

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
)

func TestSignInsAreFewAndBrief(t *testing.T) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	tokens, err := LoadTokens(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	var signIns SignIns
	var codes []string
	now := time.Now()
	for range maxSignIns {
		in, err := signIns.Create(tokens, Owner, now)
		if err != nil {
			t.Fatal(err)
		}
		codes = append(codes, in.Code)
	}
	if _, err := signIns.Create(tokens, Owner, now); !api.IsCode(err, api.CodeTooLarge) {
		t.Errorf("one too many: %v", err)
	}
	if _, err := signIns.Redeem(tokens, codes[0], now.Add(signInLife)); err != nil {
		t.Errorf("just in time: %v", err)
	}
	if _, err := signIns.Redeem(tokens, codes[1], now.Add(signInLife+1)); !api.IsCode(err, api.CodeUnauthorized) || len(signIns.byHash) != 0 {
		t.Errorf("too late: %v, with %d left", err, len(signIns.byHash))
	}
}
