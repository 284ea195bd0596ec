package signin

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
)

// The extras of a secret whose source is sign-in.
const (
	extraRefresh = "refresh_token"
	extraLogin   = "login"
)

// InVault is the [Store] of a vault.
type InVault struct{ Vault *secret.Vault }

// Spec returns the secret that a login is stored as.
func (p Provider) Spec(l Login) secret.Spec {
	return secret.Spec{Content: l.content(), SignedIn: true, Hosts: p.Hosts}
}

func (l Login) content() secret.Content {
	rest, _ := json.Marshal(l)
	content := secret.Content{Value: l.Access, Extras: map[string]string{extraRefresh: l.Refresh, extraLogin: string(rest)}}
	if l.Refused != "" {
		problem := l.Problem()
		content.Problem = &api.Warning{Code: string(problem.Code), Message: problem.Detail, Hint: problem.Hint}
	}
	return content
}

// Load reads a login.
func (v InVault) Load(ctx context.Context, name string) (Login, error) {
	content, err := v.Vault.Read(ctx, name)
	if err != nil {
		return Login{}, err
	}
	l := Login{Access: content.Value, Refresh: content.Extras[extraRefresh]}
	if json.Unmarshal([]byte(content.Extras[extraLogin]), &l) != nil || l.Format != loginFormat {
		return Login{}, api.Errorf(api.CodeUnsupported, "the secret %s holds no sign-in that this Draftbox reads", name).Hintf("Upgrade Draftbox, or sign in again.")
	}
	return l, nil
}

// Replace stores what a refresh gave.
func (v InVault) Replace(_ context.Context, name string, old, next Login) error {
	errOther := errors.New("it holds another login")
	err := v.Vault.Update(name, func(content *secret.Content) error {
		if content.Value != old.Access || content.Extras[extraRefresh] != old.Refresh {
			return errOther
		}
		*content = next.content()
		return nil
	})
	if errors.Is(err, errOther) || api.IsCode(err, api.CodeConflict) {
		return nil
	}
	return err
}
