package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"fmt"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// sealFormat is the first byte of a sealed secret. A random nonce and the AES-GCM of its JSON follow.
const sealFormat = 1

// key is an AES-256 key.
type key [32]byte

func (k *key) aead() cipher.AEAD {
	// Neither fails for a key of this size.
	block, _ := aes.NewCipher(k[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

type plain struct {
	Value  []byte            `json:"value"`
	Extras map[string]string `json:"extras,omitempty"`
}

// bound is what a sealed secret is tied to, so that an edit of its row cannot
// send it elsewhere, lengthen its life or change its command.
func (i Info) bound() []byte {
	data := fmt.Appendf(nil, "draftbox secret %d %d %d %d", sealFormat, i.ExpiresAt.Unix(), len(i.Hosts), len(i.Command))
	for _, list := range [][]string{{i.Name, i.Source}, i.Hosts, api.Strings(i.Command)} {
		for _, text := range list {
			data = fmt.Appendf(data, " %d:%s", len(text), text)
		}
	}
	return data
}

func seal(k *key, info Info, c Content) []byte {
	data, _ := json.Marshal(plain{[]byte(c.Value), c.Extras})
	return k.aead().Seal([]byte{sealFormat}, nil, data, info.bound())
}

func unseal(k *key, info Info, sealed []byte) (Content, error) {
	if len(sealed) == 0 {
		return Content{}, info.errExpired()
	}
	if sealed[0] > sealFormat {
		return Content{}, errNewer("the secret " + info.Name)
	}
	var p plain
	data, err := k.aead().Open(nil, nil, sealed[1:], info.bound())
	if err != nil || json.Unmarshal(data, &p) != nil {
		return Content{}, api.Errorf(api.CodeSecretFailed, "the secret %s was changed outside Draftbox, or stored under another key", info.Name).
			Hintf("Store it again with `draftbox secret set %s`.", info.Name)
	}
	return Content{Value: string(p.Value), Extras: p.Extras}, nil
}

func errNewer(what string) *api.Error {
	return api.Errorf(api.CodeNewerData, "%s is in a format that this Draftbox does not know", what).Hintf("Upgrade Draftbox. Nothing was changed.")
}
