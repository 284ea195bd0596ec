package secret

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"
)

const (
	keychainService = "Draftbox"
	busVar          = "DBUS_SESSION_BUS_ADDRESS"
)

var errNoKeychain = errors.New("this session has none")

// keychain is the system's.
type keychain struct {
	// timeout leaves a person time to answer its prompt.
	timeout time.Duration
	present func() bool
}

// hasKeychain names the session's bus, since go-keyring would otherwise start one.
func hasKeychain() bool {
	if runtime.GOOS != "linux" {
		return true
	}
	if address := os.Getenv(busVar); address != "" {
		return strings.HasPrefix(address, "unix:")
	}
	socket := filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "bus")
	_, err := os.Stat(socket)
	return err == nil && filepath.IsAbs(socket) && os.Setenv(busVar, "unix:path="+dbus.EscapeBusAddressValue(socket)) == nil
}

// ask leaves a call behind if it takes too long, since none can be cancelled.
func (k keychain) ask(call func() (string, error)) (string, error) {
	if !k.present() {
		return "", errNoKeychain
	}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		if e, ok := errors.AsType[dbus.Error](err); ok && e.Name == "org.freedesktop.DBus.Error.ServiceUnknown" || errors.Is(err, os.ErrNotExist) {
			err = errNoKeychain
		}
		return text, err
	case <-time.After(k.timeout):
		return "", fmt.Errorf("it did not answer within %s", k.timeout)
	}
}

func (k keychain) get(account string) (string, error) {
	return k.ask(func() (string, error) { return keyring.Get(keychainService, account) })
}

func (k keychain) set(account, text string) error {
	_, err := k.ask(func() (string, error) { return "", keyring.Set(keychainService, account, text) })
	return err
}

// drop may leave an entry, which then opens nothing.
func (k keychain) drop(account string) {
	_, _ = k.ask(func() (string, error) { return "", keyring.Delete(keychainService, account) })
}
