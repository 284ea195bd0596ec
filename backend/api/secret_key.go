package api

// PassphraseVar names the variable that unlocks the secrets. No sandbox can be given it.
const PassphraseVar = "DRAFTBOX_PASSPHRASE"

// Where the key that encrypts the secrets comes from.
const (
	// KeyNone says that there is no key yet.
	KeyNone       = "none"
	KeyKeychain   = "keychain"
	KeyPassphrase = "passphrase"
	KeyFile       = "file"
)

// SecretKey describes the key that encrypts the secrets.
type SecretKey struct {
	Source string `json:"source" enum:"none,keychain,passphrase,file"`
	Locked bool   `json:"locked" doc:"The manager needs the passphrase."`
}

// SetSecretKey puts the key under another source, or under a new passphrase.
type SetSecretKey struct {
	Source     string `json:"source" enum:"keychain,passphrase,file"`
	Passphrase Text   `json:"passphrase,omitempty" maxLength:"1024"`
}

// UnlockSecrets gives the manager the passphrase, until it exits.
type UnlockSecrets struct {
	Passphrase Text `json:"passphrase" maxLength:"1024"`
}
