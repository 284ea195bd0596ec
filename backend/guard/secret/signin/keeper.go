package signin

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	firstBackoff   = time.Second
	longestBackoff = 2 * time.Minute
	// rejectEvery bounds the refreshes that a sandbox can cause by provoking a 401.
	rejectEvery = time.Minute
)

// Store keeps logins by the names of their secrets.
type Store interface {
	Load(ctx context.Context, name string) (Login, error)
	// Replace stores next durably, unless the secret no longer holds old.
	Replace(ctx context.Context, name string, old, next Login) error
}

// Keeper hands out access tokens, and refreshes each when it is asked for near or past its end.
type Keeper struct {
	Store Store
	// Refreshed, if set, hears of each refresh that the provider granted or refused.
	Refreshed func(name, refused string)
	// Now is the clock, if not the real one.
	Now func() time.Time

	mu      sync.Mutex
	byName  map[string]*upkeep
	flights sync.WaitGroup
	closed  bool
}

// upkeep is what is known of one secret beyond what is stored.
type upkeep struct {
	// turn is held to look at the rest, and all through a refresh, since a refresh token works once.
	turn chan struct{}
	// access is the token that the fields below are about.
	access   string
	rejected bool
	failures int
	failure  error
	retryAt  time.Time
	// unsaved is the outcome of a refresh that could not be stored yet.
	unsaved *Login

	nextRejection time.Time
}

func (k *Keeper) now() time.Time {
	if k.Now != nil {
		return k.Now()
	}
	return time.Now().Round(0)
}

// Token returns a secret's access token.
func (k *Keeper) Token(ctx context.Context, name string) (string, error) {
	return k.Instead(ctx, name, "")
}

// Instead is [Keeper.Token] after a 401 to some token. It returns the same one if there is no better.
func (k *Keeper) Instead(ctx context.Context, name, rejected string) (string, error) {
	type outcome struct {
		token string
		err   error
	}
	u := k.upkeepOf(name)
	select {
	case u.turn <- struct{}{}:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	done := make(chan outcome, 1)
	k.mu.Lock()
	if k.closed {
		<-u.turn
		done <- outcome{err: api.Errorf(api.CodeUnavailable, "the manager is shutting down").Hintf("Try again in a moment.")}
	} else {
		// A refresh that stopped with its caller would have spent the old token and lost the new.
		k.flights.Go(func() {
			token, err := k.current(context.WithoutCancel(ctx), name, u, rejected)
			<-u.turn
			done <- outcome{token, err}
		})
	}
	k.mu.Unlock()
	select {
	case o := <-done:
		return o.token, o.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Close waits until any refresh under way is stored.
func (k *Keeper) Close() {
	k.mu.Lock()
	k.closed = true
	k.mu.Unlock()
	k.flights.Wait()
}

func (k *Keeper) upkeepOf(name string) *upkeep {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byName == nil {
		k.byName = map[string]*upkeep{}
	}
	if k.byName[name] == nil {
		k.byName[name] = &upkeep{turn: make(chan struct{}, 1)}
	}
	return k.byName[name]
}

func (k *Keeper) current(ctx context.Context, name string, u *upkeep, rejected string) (string, error) {
	login, err := k.load(ctx, name, u)
	if err != nil {
		return "", err
	}
	now := k.now()
	if rejected == login.Access && !now.Before(u.nextRejection) {
		u.rejected, u.nextRejection = true, now.Add(rejectEvery)
	}
	due := u.rejected || passed(login.RenewAt, now) && login.Refresh != "" || passed(login.ExpiresAt, now)
	if u.unsaved == nil && login.Refused == "" && due && !now.Before(u.retryAt) {
		u.unsaved = k.refresh(ctx, login, u)
	}
	if u.unsaved != nil {
		if err := k.Store.Replace(ctx, name, login, *u.unsaved); err != nil {
			return "", err
		}
		if k.Refreshed != nil {
			k.Refreshed(name, u.unsaved.Refused)
		}
		// The user may have signed out, or in again, meanwhile.
		u.unsaved = nil
		if login, err = k.load(ctx, name, u); err != nil {
			return "", err
		}
	}
	switch {
	case login.Refused != "":
		return "", login.Problem()
	case u.failure != nil && passed(login.ExpiresAt, k.now()):
		return "", api.Errorf(api.CodeUnavailable, "the token of %s has expired, and cannot be refreshed yet: %v", name, u.failure).Hintf(networkHint)
	}
	return login.Access, nil
}

// load forgets what was known of any earlier token.
func (k *Keeper) load(ctx context.Context, name string, u *upkeep) (Login, error) {
	login, err := k.Store.Load(ctx, name)
	if err == nil && login.Access != u.access {
		u.access, u.rejected, u.unsaved = login.Access, false, nil
		u.failures, u.failure, u.retryAt = 0, nil, time.Time{}
	}
	return login, err
}

// refresh returns what is to be stored, or nil after a failure that may pass.
func (k *Keeper) refresh(ctx context.Context, login Login, u *upkeep) *Login {
	if login.Refresh == "" {
		login.Refused = "the provider gave no refresh token"
		return &login
	}
	sent := k.now()
	t, err := ask(ctx, login.TokenURL, login.Body, map[string]string{
		"grant_type": "refresh_token", "refresh_token": login.Refresh, "client_id": login.ClientID,
	})
	if _, refused := errors.AsType[refusal](err); refused {
		login.Refused = err.Error()
		return &login
	}
	if u.failure = err; err != nil {
		u.retryAt = k.now().Add(min(firstBackoff<<min(u.failures, 10), longestBackoff))
		u.failures++
		return nil
	}
	// The provider may hand back the same access token.
	u.rejected, u.failures = false, 0
	login = login.with(t, sent)
	return &login
}

// Problem explains a login that was refused.
func (l Login) Problem() *api.Error {
	return again(l.Preset, api.Errorf(api.CodeSignedOut, "the sign-in to %s has ended: %s", l.Preset, l.Refused))
}
