package auth

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Find returns the valid token that has this id, secret or name. An error does not repeat it.
func (t *Tokens) Find(text string) (api.Token, error) {
	text = strings.TrimSpace(text)
	t.mu.Lock()
	if held, ok := t.byHash[sha256.Sum256([]byte(text))]; ok {
		text = held.ID
	}
	t.mu.Unlock()
	valid := t.Valid()
	if i := slices.IndexFunc(valid, func(token api.Token) bool { return token.ID == text }); i >= 0 {
		return valid[i], nil
	}
	named := slices.DeleteFunc(valid, func(token api.Token) bool { return text == "" || token.Name != text })
	switch len(named) {
	case 0:
		return api.Token{}, api.Errorf(api.CodeNotFound, "no valid token has that id or name").Hintf("See `draftbox token ls`.")
	case 1:
		return named[0], nil
	}
	return api.Token{}, api.Errorf(api.CodeInvalidRequest, "%d tokens have that name", len(named)).Hintf("Give an id from `draftbox token ls`.")
}
