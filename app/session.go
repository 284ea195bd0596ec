package main

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	tokenName = "app"
	// tokenLife also bounds how long the token of an app that crashed keeps the manager up.
	tokenLife   = 12 * time.Hour
	managerTime = 30 * time.Second
)

// Connection is how the page reaches the manager.
type Connection struct {
	Endpoint string `json:"endpoint"`
	Token    string `json:"token"`
}

// session holds the page's tokens.
type session struct {
	home paths.Home
	now  func() time.Time
	// kept is told why an older manager was not replaced.
	kept func(why error)

	mu sync.Mutex
	// tokens ends with the newest. Open terminals may still use the others.
	tokens []api.Token
	closed bool
}

// start starts the manager unless it runs, or in place of an older one.
func (s *session) start(ctx context.Context) error {
	running := client.IfRunning(s.home)
	defer running.Close()
	if info, err := running.Info(ctx); err == nil && info.Version == api.Version {
		return nil
	}
	manager := client.Upgrading(s.home, s.kept)
	defer manager.Close()
	return betweenAssets(func() error {
		_, err := manager.Info(ctx)
		return err
	})
}

// connect returns the manager's endpoint, and a token with at least half of its life left.
func (s *session) connect(ctx context.Context, start bool) (Connection, error) {
	ctx, cancel := context.WithTimeout(ctx, managerTime)
	defer cancel()
	if start {
		if err := s.start(ctx); err != nil {
			return Connection{}, err
		}
	}
	manager := client.IfRunning(s.home)
	defer manager.Close()
	info, err := manager.Info(ctx)
	var token api.Token
	if err == nil {
		token, err = s.token(ctx, manager)
	}
	if errors.Is(err, client.ErrNotRunning) {
		err = api.Errorf(api.CodeUnavailable, "%v", client.ErrNotRunning).Hintf("Start it again. Your drafts are kept.")
	}
	return Connection{Endpoint: info.Endpoint, Token: token.Secret}, err
}

func (s *session) token(ctx context.Context, manager *client.Client) (api.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return api.Token{}, api.Errorf(api.CodeUnavailable, "the app is closing").Hintf("Open it again.")
	}
	valid, err := manager.Tokens(ctx)
	if err != nil {
		return api.Token{}, err
	}
	s.tokens = slices.DeleteFunc(s.tokens, func(ours api.Token) bool {
		return !slices.ContainsFunc(valid, func(token api.Token) bool { return token.ID == ours.ID })
	})
	if n := len(s.tokens); n > 0 && s.tokens[n-1].ExpiresAt.Sub(s.now()) > tokenLife/2 {
		return s.tokens[n-1], nil
	}
	token, err := manager.CreateToken(ctx, api.CreateToken{Role: api.Owner, Name: tokenName, TTL: tokenLife.String()})
	if err == nil {
		s.tokens = append(s.tokens, token)
	}
	return token, err
}

// signIn returns a one-time link for a browser.
func (s *session) signIn(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, managerTime)
	defer cancel()
	if err := s.start(ctx); err != nil {
		return "", err
	}
	manager := client.IfRunning(s.home)
	defer manager.Close()
	link, err := manager.CreateSignIn(ctx)
	return link.URL, err
}

// close revokes the tokens, since a valid one keeps the manager from going idle.
func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	manager := client.IfRunning(s.home)
	defer manager.Close()
	for _, token := range s.tokens {
		_ = manager.RevokeToken(ctx, token.ID) // it expires in any case
	}
	s.tokens, s.closed = nil, true
}
