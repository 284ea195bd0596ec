package api

import "strings"

// Why a secret cannot be used.
const (
	CodeSecretExpired Code = "secret_expired"
	// CodeSecretsLocked says that the manager needs the passphrase.
	CodeSecretsLocked Code = "secrets_locked"
	// CodeSecretFailed says that the keychain, the key's file or a secret's command gave no value.
	CodeSecretFailed Code = "secret_failed"
)

// MaxSecretBytes is the size of the longest value.
const MaxSecretBytes = 64 << 10

const maxSecretName = 64

// CheckSecretName takes what can name both a variable and a file. It quotes
// nothing, since a value may have been typed in the name's place.
func CheckSecretName(name string) error {
	valid := name != "" && len(name) <= maxSecretName && name != PassphraseVar
	for i, c := range []byte(name) {
		valid = valid && (c >= 'A' && c <= 'Z' || c >= 'a' && c <= 'z' || c == '_' || i > 0 && (c >= '0' && c <= '9' || c == '-' || c == '.'))
	}
	if valid {
		return nil
	}
	return Errorf(CodeInvalidRequest, "that cannot be a secret's name").
		Hintf("Use the name of its variable, such as GITHUB_TOKEN: up to %d letters, digits, '_', '-' and '.', with a letter or '_' first. The value is read from stdin or a prompt.", maxSecretName)
}

// ParseGivenSecret reads NAME, NAME:file or NAME:env.
func ParseGivenSecret(text string) (GivenSecret, error) {
	name, form, hasForm := strings.Cut(text, ":")
	given := GivenSecret{Name: strings.TrimSpace(name), Form: strings.ToLower(strings.TrimSpace(form))}
	if err := CheckSecretName(given.Name); err != nil {
		return GivenSecret{}, err
	}
	if !hasForm {
		given.Form = SecretPlaceholder
	}
	if given.Form != SecretPlaceholder && given.Form != SecretFile && given.Form != SecretEnv {
		return GivenSecret{}, Errorf(CodeInvalidRequest, "the form of the secret %s is neither file nor env", given.Name).
			Hintf("Write %[1]s for a placeholder, or %[1]s:file or %[1]s:env for the real value.", given.Name)
	}
	return given, nil
}

// String is what [ParseGivenSecret] reads.
func (g GivenSecret) String() string {
	if g.Form == SecretPlaceholder {
		return g.Name
	}
	return g.Name + ":" + g.Form
}

// TrimSecret drops what an editor or `echo` adds to a value: a byte-order mark, and one LF or CRLF.
func TrimSecret(text string) string {
	text, ended := strings.CutSuffix(strings.TrimPrefix(text, "\ufeff"), "\n")
	if ended {
		return strings.TrimSuffix(text, "\r")
	}
	return text
}
