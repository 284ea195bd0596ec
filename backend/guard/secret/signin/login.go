package signin

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

const (
	loginFormat = 1
	// renewBefore is how long before its expiry a token is replaced, unless that is over a quarter of its life.
	renewBefore = 5 * time.Minute
	longestLife = 10 * 365 * 24 * time.Hour
)

// Login is what a sign-in leaves behind. Its JSON is sealed beside the tokens, and is part of the database's format.
type Login struct {
	Access  string `json:"-"`
	Refresh string `json:"-"`

	Format int    `json:"format"`
	Preset string `json:"preset"`
	// The endpoint is kept here, so that no later edit of a preset can send the refresh token elsewhere.
	TokenURL string `json:"token_url"`
	ClientID string `json:"client_id"`
	Body     string `json:"body,omitempty"`
	// RenewAt and ExpiresAt are zero if the provider did not say.
	RenewAt   time.Time `json:"renew_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Account holds the claims that [Provider.Claims] names.
	Account map[string]any `json:"account,omitempty"`
	// Refused says why only another sign-in can help.
	Refused string `json:"refused,omitempty"`
}

// with returns l after a reply to a request that was sent at some time.
func (l Login) with(t tokens, sent time.Time) Login {
	l.Access, l.Refresh = t.Access, cmp.Or(t.Refresh, l.Refresh)
	l.RenewAt, l.ExpiresAt = time.Time{}, time.Time{}
	seconds, _ := t.ExpiresIn.Float64()
	if claims := claimsOf(t.Access); seconds <= 0 {
		expires, _ := claims["exp"].(float64)
		// The provider's own clock is the better one to count from.
		issued, _ := claims["iat"].(float64)
		seconds = expires - cmp.Or(issued, float64(sent.Unix()))
	}
	if seconds > 0 {
		life := time.Duration(min(seconds, longestLife.Seconds()) * float64(time.Second))
		// A monotonic reading would stand still while the computer sleeps.
		l.ExpiresAt = sent.Round(0).Add(life)
		l.RenewAt = l.ExpiresAt.Add(-min(renewBefore, life/4))
	}
	return l
}

func passed(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }

// claimsOf reads a JWT, or returns nil. It came straight from the provider, so its signature adds nothing.
func claimsOf(token string) (claims map[string]any) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		_ = json.Unmarshal(payload, &claims)
	}
	return claims
}

// pick returns only the claims at some paths.
func pick(claims map[string]any, paths [][]string) map[string]any {
	picked := map[string]any{}
	for _, path := range paths {
		value := claimAt(claims, path)
		if value == nil {
			continue
		}
		into := picked
		for _, name := range path[:len(path)-1] {
			inner, ok := into[name].(map[string]any)
			if !ok {
				inner = map[string]any{}
				into[name] = inner
			}
			into = inner
		}
		into[path[len(path)-1]] = value
	}
	return picked
}

func claimAt(value any, path []string) any {
	for _, name := range path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}
