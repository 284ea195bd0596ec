package secret

import (
	"crypto/rand"
	"strings"
)

// prefixes are the public starts of keys, each before any that it starts with.
var prefixes = strings.Fields(`sk-ant-api03- sk-ant-oat01- sk-ant-admin01- sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-
	sk_live_ sk_test_ rk_live_ rk_test_ github_pat_ ghp_ gho_ ghu_ ghs_ glpat- xoxb- xoxp- xapp- npm_ pypi- hf_ gsk_ xai- AIza`)

// Placeholder returns a random stand-in for a value. It keeps only a known
// key's public prefix, for the programs that check it.
func Placeholder(value string) string {
	random := "draftbox" + rand.Text() + rand.Text()[:14]
	for _, prefix := range prefixes {
		if strings.HasPrefix(value, prefix) {
			return prefix + random
		}
	}
	return random
}
