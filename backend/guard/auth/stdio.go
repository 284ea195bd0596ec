package auth

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Assume is [Tokens.Authenticate] for a stdio agent, which has an id and no
// secret. Only one who is the owner already may be let to name it.
func (t *Tokens) Assume(id string) (Caller, context.Context, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, token := range t.byHash {
		if token.ID == id && token.Stdio && !token.expired() {
			return token.caller(), token.valid, nil
		}
	}
	return Caller{}, nil, api.Errorf(api.CodeUnauthorized, "this agent's access was revoked").
		Hintf("Tell the user. If they restart this MCP server, it connects as a new agent, without the old one's sandboxes.")
}
