package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// Tokens holds the issued tokens. Only their hashes are stored.
type Tokens struct {
	store *store.Store

	mu     sync.Mutex
	byHash map[[sha256.Size]byte]issued
}

type issued struct {
	api.Token
	// valid ends when the token is revoked or expires.
	valid  context.Context
	revoke context.CancelFunc

	limiter *rate.Limiter
}

// LoadTokens reads the tokens in s.
func LoadTokens(ctx context.Context, s *store.Store) (*Tokens, error) {
	t := &Tokens{store: s, byHash: map[[sha256.Size]byte]issued{}}
	rows, err := s.ListTokens(ctx)
	for _, row := range rows {
		var token api.Token
		if err := json.Unmarshal(row.Record, &token); err != nil {
			return nil, err
		}
		var hash [sha256.Size]byte
		copy(hash[:], row.Hash)
		t.add(hash, token)
	}
	return t, err
}

func (t *Tokens) add(hash [sha256.Size]byte, token api.Token) {
	entry := issued{Token: token, limiter: newLimiter(token)}
	if token.ExpiresAt == nil {
		entry.valid, entry.revoke = context.WithCancel(context.Background())
	} else {
		entry.valid, entry.revoke = context.WithDeadline(context.Background(), *token.ExpiresAt)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[hash] = entry
}

// expired asks the wall clock too, since timers stand still while a laptop sleeps.
func (i issued) expired() bool {
	return i.valid.Err() != nil || i.ExpiresAt != nil && time.Now().Round(0).After(*i.ExpiresAt)
}

// Authenticate returns who holds secret, and a context that ends with the token.
func (t *Tokens) Authenticate(secret string) (Caller, context.Context, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	token, ok := t.byHash[sha256.Sum256([]byte(secret))]
	if !ok || token.expired() {
		return Caller{}, nil, api.Errorf(api.CodeUnauthorized, "the token is missing, unknown, revoked or expired").
			Hintf("Make one with `draftbox token create --role agent`, and send it as `Authorization: Bearer TOKEN`.")
	}
	return token.caller(), token.valid, nil
}

// Assume is [Tokens.Authenticate] for a stdio agent, which has an id and no
// secret. Only one who is the owner already may be let to name it.
func (t *Tokens) Assume(id string) (Caller, context.Context, error) {
	if token, ok := t.validByID(id); ok && token.Stdio {
		return token.caller(), token.valid, nil
	}
	return Caller{}, nil, api.Errorf(api.CodeUnauthorized, "this agent's access was revoked").
		Hintf("Tell the user. If they restart this MCP server, it connects as a new agent, without the old one's sandboxes.")
}

func (t *Tokens) validByID(id string) (issued, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, token := range t.byHash {
		if token.ID == id && !token.expired() {
			return token, true
		}
	}
	return issued{}, false
}

func (i issued) caller() Caller {
	token := i.Token
	return Caller{
		ID: token.ID, Role: token.Role, Projects: api.Strings(token.Projects), Ceiling: token.Ceiling,
		Holder: &api.Holder{Role: token.Role, Name: token.Name}, limiter: i.limiter,
	}
}

// Issue stores a token, and returns it with its id and its secret. It also deletes
// those that have expired, since each sign-in of a browser leaves one.
func (t *Tokens) Issue(token api.Token) (api.Token, error) {
	token.ID, token.CreatedAt = store.NewID("tok_"), time.Now().UTC()
	record, err := json.Marshal(token)
	if err != nil {
		return token, err
	}
	secret := "dbx_" + rand.Text() + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	t.mu.Lock()
	expired := maps.Clone(t.byHash)
	t.mu.Unlock()
	maps.DeleteFunc(expired, func(_ [sha256.Size]byte, old issued) bool { return !old.expired() })
	err = t.store.WriteDurably(func(tx store.Tx) error {
		for _, old := range expired {
			if err := tx.DeleteToken(tx.Ctx, old.ID); err != nil {
				return err
			}
		}
		return tx.InsertToken(tx.Ctx, db.InsertTokenParams{ID: token.ID, Hash: hash[:], Record: record})
	})
	if err != nil {
		return token, err
	}
	t.drop(expired)
	t.add(hash, token)
	token.Secret = secret
	return token, nil
}

func (t *Tokens) drop(tokens map[[sha256.Size]byte]issued) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for hash, token := range tokens {
		token.revoke()
		delete(t.byHash, hash)
	}
}

// Valid lists the tokens that work, oldest first.
func (t *Tokens) Valid() []api.Token {
	t.mu.Lock()
	defer t.mu.Unlock()
	tokens := []api.Token{}
	for _, token := range t.byHash {
		if !token.expired() {
			tokens = append(tokens, token.Token)
		}
	}
	slices.SortFunc(tokens, func(a, b api.Token) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return tokens
}

// Revoke ends a token for good.
func (t *Tokens) Revoke(id string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for hash, token := range t.byHash {
		if token.ID != id {
			continue
		}
		if err := t.store.WriteDurably(func(tx store.Tx) error { return tx.DeleteToken(tx.Ctx, id) }); err != nil {
			return err
		}
		token.revoke()
		delete(t.byHash, hash)
		return nil
	}
	return api.Errorf(api.CodeNotFound, "there is no token %q", id).Hintf("See `draftbox token ls`.")
}
