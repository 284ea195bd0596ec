package secret

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func (h *home) keyIs(want api.SecretKey) {
	h.t.Helper()
	if got, err := h.Key(); got != want || err != nil {
		h.t.Errorf("the key is %+v, %v; want %+v", got, err, want)
	}
}

func (h *home) keyFile() *keyFile {
	file, _ := readKeyFile(h.parts.KeyFile)
	return file
}

func TestAKeychainOutOfReachNeverYieldsANewKey(t *testing.T) {
	keyring.MockInit()
	h, other := newHome(t), newHome(t)
	h.keychain, other.keychain = true, true
	must(t, errors.Join(h.set("KEY", Spec{}), other.set("KEY", Spec{})))
	account := h.keyFile().Account
	if h.keyIs(api.SecretKey{Source: api.KeyKeychain}); account == other.keyFile().Account {
		t.Error("two homes share an entry")
	}
	entry, err := keyring.Get(keychainService, account)
	must(t, err)

	for says, cut := range map[string]func(){
		"it is locked":     func() { keyring.MockInitWithError(errors.New("it is locked")) },
		"no longer holds":  keyring.MockInit,
		"session has none": func() { h.keychain = false },
	} {
		h.restart()
		cut()
		h.fails("KEY", api.CodeSecretFailed, says)
		if h.set("MORE", Spec{}) == nil || h.Protect(t.Context(), api.KeyFile, "") == nil || h.List()[0].Problem == nil {
			t.Errorf("%s: it went on without its key", says)
		}
		keyring.MockInit()
		must(t, keyring.Set(keychainService, account, entry))
		h.keychain = true
		h.has("KEY", madeUp)
	}
	must(t, h.Protect(t.Context(), api.KeyFile, ""))
	if _, err := keyring.Get(keychainService, account); !errors.Is(err, keyring.ErrNotFound) {
		t.Errorf("the old entry stays: %v", err)
	}

	keyring.MockInitWithError(errors.New("it is locked"))
	fresh := newHome(t)
	if fresh.keychain = true; fresh.set("KEY", Spec{}) == nil || fresh.keyFile() != nil {
		t.Error("a locked keychain was passed over for a file")
	}
}

func TestAKeychainThatHangsIsGivenUp(t *testing.T) {
	_, err := keychain{time.Millisecond, func() bool { return true }}.ask(func() (string, error) {
		<-t.Context().Done()
		return "", nil
	})
	if err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Error(err)
	}
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	for _, address := range []string{"", "autolaunch:", "disabled:"} {
		if t.Setenv(busVar, address); runtime.GOOS == "linux" && hasKeychain() {
			t.Errorf("with the address %q a bus would be started", address)
		}
	}
}

func TestTheKeyMovesBetweenSources(t *testing.T) {
	h := newHome(t)
	h.keyIs(api.SecretKey{Source: api.KeyNone})
	must(t, h.set("KEY", Spec{}))
	if info, err := os.Stat(h.parts.KeyFile); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Error(info, err)
	}
	if h.Protect(t.Context(), api.KeyKeychain, "") == nil || h.Protect(t.Context(), api.KeyPassphrase, "short") == nil {
		t.Error("a source that cannot be had was taken")
	}
	h.keyIs(api.SecretKey{Source: api.KeyFile})
	must(t, h.Protect(t.Context(), api.KeyPassphrase, "made-up words"))
	h.restart()
	h.keyIs(api.SecretKey{Source: api.KeyPassphrase, Locked: true})
	if err := h.Unlock(t.Context(), "other words"); !api.IsCode(err, api.CodeSecretsLocked) {
		t.Error(err)
	}
	h.fails("KEY", api.CodeSecretsLocked, "locked")
	must(t, h.Unlock(t.Context(), "made-up words"))
	h.has("KEY", madeUp)

	for content, says := range map[string]string{"{": "damaged", `{"version":1,"source":"file"}`: "damaged", "": "missing"} {
		must(t, os.WriteFile(h.parts.KeyFile, []byte(content), 0o600))
		if content == "" {
			must(t, os.Remove(h.parts.KeyFile))
		}
		h.restart()
		if h.fails("KEY", api.CodeSecretFailed, says); h.set("MORE", Spec{}) == nil {
			t.Errorf("a key that is %s was replaced", says)
		}
	}
	// As the hint says.
	_ = os.Remove(h.parts.KeyFile)
	must(t, errors.Join(h.Remove("KEY", nil), h.set("KEY", Spec{})))
	h.has("KEY", madeUp)
}
