package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Door is a part of one sandbox that a pass opens.
type Door string

// The doors.
const (
	// DoorWork leads to its commands and files.
	DoorWork  Door = "work"
	DoorPorts Door = "ports"
)

// Pass returns what stands in for a token at one door of one sandbox. Only the
// token's holder can work it out, and it tells nothing of the token.
func Pass(secret string, door Door, sandbox string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(string(door) + " " + sandbox))
	sum := mac.Sum(nil)
	if door == DoorPorts {
		// It must fit a label of a host's name.
		sum = sum[:24]
	}
	return hex.EncodeToString(sum)
}

// PassHash is all that is stored of a pass.
func PassHash(pass string) []byte {
	sum := sha256.Sum256([]byte(pass))
	return sum[:]
}

// StandIn is [Tokens.Authenticate] for one who has shown a pass of the token with this id.
func (t *Tokens) StandIn(id string) (Caller, context.Context, error) {
	if token, ok := t.validByID(id); ok {
		return token.caller(), token.valid, nil
	}
	return Caller{}, nil, api.Errorf(api.CodeUnauthorized, "the key that made this sandbox was revoked or has expired").
		Hintf("Get another with `draftbox endpoint --e2b`, and make a new sandbox.")
}
