package secret

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const maxCommand = 16 << 10

// Content is what is encrypted.
type Content struct {
	Value string
	// Extras, such as a refresh token, never leave the manager.
	Extras map[string]string
	// Problem is what [Vault.Update] has the listing say from then on. It is neither encrypted nor read back.
	Problem *api.Warning
}

// Spec is a secret to be stored. It has a value or a command.
type Spec struct {
	Content
	Command []string
	// SignedIn has [Vault.Renew] asked for the value.
	SignedIn bool
	// Hosts are HOST[:PORT].
	Hosts []string
	// TTL is 0 for one that never expires.
	TTL time.Duration
}

// Info is all about a secret but its value. Its JSON is part of the database's format.
type Info struct {
	Name      string     `json:"-"`
	Source    string     `json:"source"`
	Command   []api.Text `json:"command,omitempty"`
	Hosts     []string   `json:"hosts,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt time.Time  `json:"expires_at,omitzero"`
}

// Covers reports whether the value may be sent to a normalised host.
func (i Info) Covers(host string, port uint16) bool {
	_, found := hostrule.Find(i.Hosts, hostrule.Rule{Host: host, Port: port})
	return found
}

// withPorts returns i with only the hosts that name a port.
func (i Info) withPorts() Info {
	i.Hosts = slices.DeleteFunc(slices.Clone(i.Hosts), func(text string) bool {
		rule, _ := hostrule.Parse(text)
		return rule.Port == 0
	})
	return i
}

// API returns the secret as it is listed.
func (i Info) API() api.Secret {
	secret := api.Secret{Name: i.Name, Source: i.Source, Command: i.Command, Hosts: append([]string{}, i.Hosts...), Sandboxes: []string{}, CreatedAt: i.CreatedAt}
	if !i.ExpiresAt.IsZero() {
		secret.ExpiresAt = &i.ExpiresAt
	}
	return secret
}

func (i Info) expired() bool { return !i.ExpiresAt.IsZero() && !time.Now().Before(i.ExpiresAt) }

func (i Info) errExpired() *api.Error {
	return api.Errorf(api.CodeSecretExpired, "the secret %s has expired", i.Name).Hintf("Store it again with `draftbox secret set %s`.", i.Name)
}

func invalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidRequest, format, args...)
}

// info checks s. It leaves the times to the caller.
func (s Spec) info(name string) (Info, error) {
	info := Info{Name: name, Source: api.SecretStored}
	if err := api.CheckSecretName(name); err != nil {
		return info, err
	}
	for _, text := range s.Hosts {
		rule, err := hostrule.Parse(text)
		if err != nil {
			return info, err
		}
		if text = rule.Host; rule.Port != 0 {
			text = rule.String()
		}
		if !slices.Contains(info.Hosts, text) {
			info.Hosts = append(info.Hosts, text)
		}
	}
	switch line := strings.Join(s.Command, " "); {
	case len(s.Command) == 0 && s.SignedIn:
		info.Source = api.SecretSignedIn
	case len(s.Command) == 0:
	case s.Value != "":
		return info, invalid("a secret has a value or a command, and not both").Hintf("Leave one out.")
	case len(line) > maxCommand || strings.ContainsRune(line, 0):
		return info, invalid("the command is over %d KiB, or holds a NUL byte", maxCommand>>10).Hintf("Put it in a script, and name that.")
	default:
		info.Source, info.Command = api.SecretCommand, api.Texts(s.Command)
		return info, nil
	}
	return info, s.check(info)
}

func (c Content) check(info Info) error {
	switch {
	case c.Value == "":
		return invalid("the value of %s is empty", info.Name).Hintf("Type it at the prompt, pipe it in, or name a command that prints it.")
	case len(c.Value) > api.MaxSecretBytes:
		return api.Errorf(api.CodeTooLarge, "the value of %s is over %d KiB", info.Name, api.MaxSecretBytes>>10).Hintf("Show a large file with --mount.")
	case len(info.Hosts) > 0 && strings.ContainsFunc(c.Value, unicode.IsControl):
		return invalid("the value of %s holds a line break or a control character, so it cannot go in a header", info.Name).
			Hintf("Check what you pasted. Or leave out --host, and give it to a sandbox as %s:file.", info.Name)
	}
	return nil
}
