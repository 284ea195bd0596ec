// Package signin signs in to a coding agent's subscription by OAuth's code
// flow, and keeps the token fresh. The refresh token never leaves the manager.
package signin

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
)

// The ways in which a token endpoint takes its requests.
const (
	BodyForm = "form"
	BodyJSON = "json"
)

// Provider is the sign_in part of a preset. It is a public client: there is no client secret.
type Provider struct {
	// Secret names the secret that holds the access token, and Hosts are where that may be sent.
	Secret string   `yaml:"secret"`
	Hosts  []string `yaml:"hosts"`

	AuthorizeURL string   `yaml:"authorize_url"`
	TokenURL     string   `yaml:"token_url"`
	ClientID     string   `yaml:"client_id"`
	Scopes       []string `yaml:"scopes"`
	// Params are added to the address of the sign-in page.
	Params map[string]string `yaml:"params"`
	// Redirect is an http address on loopback, where port 0 is any free one, or an https page that shows the code.
	Redirect string `yaml:"redirect"`

	// ExchangeBody and RefreshBody are [BodyForm], the default, or [BodyJSON].
	ExchangeBody string `yaml:"exchange_body"`
	RefreshBody  string `yaml:"refresh_body"`
	// SendState repeats the state when the code is exchanged.
	SendState bool `yaml:"send_state"`
	// Claims are those of the id token that a sandbox may see. A claim within another is a longer list.
	Claims [][]string `yaml:"claims"`
}

// Check reports all that is wrong with p.
func (p Provider) Check() error {
	var problems []error
	want := func(ok bool, key, what string) {
		if !ok {
			problems = append(problems, fmt.Errorf("sign_in.%s must be %s", key, what))
		}
	}
	const private = "an https address, or an http one on loopback"
	want(p.Secret != "", "secret", "the name of a secret")
	want(len(p.Hosts) > 0, "hosts", "a list of the hosts that take the token")
	want(isPrivate(p.AuthorizeURL), "authorize_url", private)
	want(isPrivate(p.TokenURL), "token_url", private)
	want(isPrivate(p.Redirect), "redirect", private)
	want(p.ClientID != "", "client_id", "given")
	bodies := []string{"", BodyForm, BodyJSON}
	want(slices.Contains(bodies, p.ExchangeBody), "exchange_body", "form or json")
	want(slices.Contains(bodies, p.RefreshBody), "refresh_body", "form or json")
	want(!slices.ContainsFunc(p.Claims, func(path []string) bool { return len(path) == 0 }), "claims", "lists of names")
	for _, name := range []string{"response_type", "client_id", "redirect_uri", "scope", "state", "code_challenge", "code_challenge_method"} {
		_, set := p.Params[name]
		want(!set, "params", "without "+name+", which Draftbox sets")
	}
	return errors.Join(problems...)
}

// isPrivate reports whether nobody on the network can read what is sent to an address.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Fragment != "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}
