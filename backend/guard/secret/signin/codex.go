package signin

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"time"
)

// CodexAuth returns an auth.json with which Codex takes itself to be signed in, and sees no need to refresh.
// It holds a placeholder, and an unsigned id token with the claims of [Login.Account].
func CodexAuth(placeholder string, account map[string]any) ([]byte, error) {
	never := time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)
	claims := map[string]any{}
	maps.Copy(claims, account)
	claims["exp"] = never.Unix()
	payload, err := json.Marshal(claims)
	if err != nil {
		return nil, err
	}
	part := base64.RawURLEncoding.EncodeToString
	return json.Marshal(map[string]any{
		"auth_mode": "chatgpt",
		// Codex goes by this where the access token is no JWT.
		"last_refresh": never,
		"tokens": map[string]any{
			// Codex wants three parts, and reads only the second.
			"id_token":     part([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + part(payload) + "." + part([]byte("unsigned")),
			"access_token": placeholder, "refresh_token": "",
			"account_id": claimAt(account, []string{"https://api.openai.com/auth", "chatgpt_account_id"}),
		},
	})
}
