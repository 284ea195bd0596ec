package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	auditSecretUsed = "secret.used"
	maxGivenSecrets = 64
)

// secretConfig is the part of a [config] that is about secrets. It holds no value.
type secretConfig struct {
	Secrets []givenSecret `json:"secrets,omitempty"`
}

// givenSecret is a secret as one sandbox has it.
type givenSecret struct {
	Name string `json:"name"`
	Form string `json:"form"`
	// Placeholder is "" in the other forms, and in a plan.
	Placeholder string `json:"placeholder,omitempty"`
}

func (g givenSecret) real() bool { return g.Form != api.SecretPlaceholder }

func (c secretConfig) hasRealSecrets() bool { return slices.ContainsFunc(c.Secrets, givenSecret.real) }

func (c secretConfig) hasSecretFiles() bool {
	return slices.ContainsFunc(c.Secrets, func(g givenSecret) bool { return g.Form == api.SecretFile })
}

func (c secretConfig) givenSecrets() (list []api.GivenSecret) {
	for _, g := range c.Secrets {
		list = append(list, api.GivenSecret{Name: g.Name, Form: g.Form})
	}
	return list
}

// secretEntries spells the secrets as a profile does.
func (c secretConfig) secretEntries() (entries []string) {
	for _, g := range c.givenSecrets() {
		entries = append(entries, g.String())
	}
	return entries
}

func (c secretConfig) placeholderEnv() (env []api.Text) {
	for _, g := range c.Secrets {
		if !g.real() {
			env = append(env, api.Text(g.Name+"="+g.Placeholder))
		}
	}
	return env
}

// withoutSecrets drops the variables that have a secret's name, since the user's own would bring the real value in.
func (c secretConfig) withoutSecrets(env []api.Text) []api.Text {
	for _, g := range c.Secrets {
		env = slices.DeleteFunc(slices.Clone(env), func(entry api.Text) bool { return strings.HasPrefix(string(entry), g.Name+"=") })
	}
	return env
}

// decideSecrets takes a profile that has passed the caller's ceiling. It reads no value.
func (s *Service) decideSecrets(caller auth.Caller, request api.CreateSandbox, p profile.Profile, guest wire.Hello, r *record) error {
	if len(request.Secrets) > 0 {
		if err := caller.May(auth.UseSecrets); err != nil {
			return err
		}
	}
	for _, text := range slices.Concat(p.Secrets, request.Secrets) {
		g, err := api.ParseGivenSecret(text)
		if err != nil {
			return about("secret", err)
		}
		// Of two forms of one secret, the later stands.
		r.Secrets = slices.DeleteFunc(r.Secrets, func(old givenSecret) bool { return old.Name == g.Name })
		if r.Secrets = append(r.Secrets, givenSecret{Name: g.Name, Form: g.Form}); len(r.Secrets) > maxGivenSecrets {
			return api.Errorf(api.CodeTooLarge, "a sandbox takes at most %d secrets", maxGivenSecrets).Hintf("Give it only those that it needs.")
		}
	}
	for _, g := range r.Secrets {
		info, err := s.vault.Lookup(g.Name)
		switch {
		case err != nil:
			return err
		case g.real() && !guest.Secrets && !r.guessed:
			return errOldGuest("hand over a secret")
		case g.real() && info.Source == api.SecretSignedIn:
			return api.Errorf(api.CodeInvalidRequest, "the secret %s is a sign-in, which only the manager holds", g.Name).Hintf("Give it as a placeholder, with `--secret %s`.", g.Name)
		case !g.real() && len(info.Hosts) == 0:
			return api.Errorf(api.CodeInvalidRequest, "the secret %s has no hosts, so its placeholder would be of no use", g.Name).
				Hintf("Name them with `draftbox secret set %[1]s --host HOST`, or hand over the real value as %[1]s:file or %[1]s:env.", g.Name)
		case !g.real() && r.netMode() == profile.NetNone:
			r.addWarning("no_network", "Add `--net listed`, or use another profile.", "the network mode is none, so the hosts of the secret %s cannot be reached", g.Name)
		}
	}
	r.Env = r.withoutSecrets(r.Env)
	return nil
}

// mintSecrets gives a sandbox that is about to be made placeholders of its own.
// Unless it is a fork, each of its secrets must yield a value now.
func (s *Service) mintSecrets(ctx context.Context, r *record, fork bool) (err error) {
	r.Secrets = slices.Clone(r.Secrets)
	for i, g := range r.Secrets {
		like := g.Placeholder
		if !fork {
			if like, err = s.vault.Value(ctx, g.Name); err != nil {
				return err
			}
		}
		if !g.real() {
			r.Secrets[i].Placeholder = secret.Placeholder(like)
		}
	}
	return nil
}

// secretsFor returns the placeholders that may be swapped at a normalised host
// now. [secret.Vault.ValueFor] gives the value for each request.
func (s *Service) secretsFor(r record, host string, port uint16) (found []givenSecret) {
	for _, g := range r.Secrets {
		if info, err := s.vault.Lookup(g.Name); err == nil && g.Placeholder != "" && info.Covers(host, port) {
			found = append(found, g)
		}
	}
	return found
}

// secretUsed records that a value went to a host, or to a run.
func (s *Service) secretUsed(r record, name, where string) {
	s.audit(r, auditSecretUsed, "", name+" for "+where)
	s.warn("record a secret's use", s.vault.Used(name))
}
