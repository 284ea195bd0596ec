package signin

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"time"
)

// Vars returns what a preset's files may hold of an account: as claim.NAME each
// text among its claims, and as id_token a made-up, unsigned one that never expires.
func (p Provider) Vars(l Login) map[string]string {
	vars := map[string]string{}
	for _, path := range p.Claims {
		vars["claim."+path[len(path)-1]], _ = claimAt(l.Account, path).(string)
	}
	claims := map[string]any{}
	maps.Copy(claims, l.Account)
	claims["exp"] = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
	payload, _ := json.Marshal(claims)
	part := base64.RawURLEncoding.EncodeToString
	// Codex wants three parts, and reads only the second.
	vars["id_token"] = part([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + part(payload) + "." + part([]byte("unsigned"))
	return vars
}
