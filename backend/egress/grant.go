// Package egress makes a sandbox's connections for it: it guards addresses,
// dials, and holds a connection to the name that was allowed. It decides
// nothing that needs a person.
package egress

import (
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

// ParseGrant returns the one spelling of a net:egress: or net:host: grant.
func ParseGrant(text string) (string, error) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	if strings.HasPrefix(lower, api.GrantEgress) {
		rule, err := hostrule.Parse(text[len(api.GrantEgress):])
		if err != nil {
			return "", err
		}
		return api.GrantEgress + rule.String(), nil
	}
	if rest, ok := strings.CutPrefix(lower, api.GrantHost); ok {
		port, err := hostrule.ParsePort(rest)
		if err != nil {
			return "", err
		}
		return api.GrantHost + strconv.Itoa(int(port)), nil
	}
	return "", api.Errorf(api.CodeInvalidRequest, "%.80q is not a grant of the network", text).
		Hintf("Write %sHOST:PORT or %sPORT.", api.GrantEgress, api.GrantHost)
}
