package secret

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const madeUp = "made-up-\xffvalue-0123"

// home is one Draftbox's, which has no keychain until a test gives it one.
type home struct {
	*Vault
	t        *testing.T
	parts    Parts
	keychain bool
}

func newHome(t *testing.T) *home {
	dir := t.TempDir()
	database, err := store.Open(t.Context(), filepath.Join(dir, "db"))
	must(t, err)
	t.Cleanup(func() { _ = database.Close() })
	h := &home{t: t, parts: Parts{Store: database, KeyFile: filepath.Join(dir, "key")}}
	h.restart()
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h *home) restart() {
	var err error
	h.Vault, err = Open(h.t.Context(), h.parts)
	must(h.t, err)
	h.keeper.keychain.present = func() bool { return h.keychain }
}

func (h *home) set(name string, spec Spec) error {
	if spec.Value == "" && spec.Command == nil {
		spec.Value = madeUp
	}
	_, err := h.Set(h.t.Context(), name, spec, nil)
	return err
}

func (h *home) has(name, want string) {
	h.t.Helper()
	if got, err := h.Value(h.t.Context(), name); got != want || err != nil {
		h.t.Errorf("%s is %q, %v; want %q", name, got, err, want)
	}
}

func (h *home) fails(name string, code api.Code, says string) {
	h.t.Helper()
	got, err := h.Value(h.t.Context(), name)
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Code != code || !strings.Contains(e.Detail, says) || e.Hint == "" || got != "" {
		h.t.Errorf("%s is %q, %v; want the error %s: %s", name, got, err, code, says)
	}
}

func TestAnEditedRowOpensNothing(t *testing.T) {
	h := newHome(t)
	must(t, h.set("KEY", Spec{Hosts: []string{" API.example.com.:443", "api.example.com:443"}, TTL: time.Hour}))
	h.restart()
	if got, err := h.ValueFor(t.Context(), "KEY", "api.example.com", 443); got != madeUp || len(h.List()[0].Hosts) != 1 {
		t.Fatal(got, err, h.List())
	}
	if _, err := h.ValueFor(t.Context(), "KEY", "api.example.com", 80); !api.IsCode(err, api.CodeForbidden) {
		t.Errorf("another port got %v", err)
	}
	rows, err := h.parts.Store.ListSecrets(t.Context())
	must(t, err)
	row := rows[0]
	if bytes.Contains(append(row.Sealed, row.Record...), []byte("made-up")) {
		t.Fatal("the row holds the value")
	}
	for _, c := range []struct{ name, from, to string }{
		{"KEY", "api.example.com", "other.example"}, {"KEY", "expires_at", "x"}, {"OTHER", "", ""},
		{"KEY", `"stored"`, `"command","command":["true"]`}, {"KEY", "{", ""},
	} {
		must(t, h.parts.Store.PutSecret(t.Context(), db.PutSecretParams{Name: c.name, Sealed: row.Sealed, Record: bytes.Replace(row.Record, []byte(c.from), []byte(c.to), 1)}))
		h.restart()
		h.fails(c.name, api.CodeSecretFailed, "changed outside")
	}
	row.Sealed[0]++
	must(t, h.parts.Store.PutSecret(t.Context(), db.PutSecretParams(row)))
	h.restart()
	h.fails("KEY", api.CodeNewerData, "format")
}

func TestAForwardGetsOnlyASecretThatNamesItsPort(t *testing.T) {
	h := newHome(t)
	must(t, h.set("KEY", Spec{Hosts: []string{"localhost", "::1", "localhost:3000"}}))
	for _, c := range []struct {
		host string
		port uint16
		want string
	}{{"localhost", 3000, madeUp}, {"localhost", 3001, ""}, {"::1", 3000, ""}} {
		if got, err := h.ValueForForward(t.Context(), "KEY", c.host, c.port); got != c.want || api.IsCode(err, api.CodeForbidden) != (c.want == "") {
			t.Errorf("%s:%d got %q, %v", c.host, c.port, got, err)
		}
		if got, err := h.ValueFor(t.Context(), "KEY", c.host, c.port); got != madeUp {
			t.Errorf("%s:%d, with no forward, got %q, %v", c.host, c.port, got, err)
		}
	}
}

func TestBadSecretsAreRefusedUnquoted(t *testing.T) {
	h := newHome(t)
	for name, spec := range map[string]Spec{
		"KEY=made-up": {}, "../x": {}, "1ST": {}, api.PassphraseVar: {}, strings.Repeat("K", 65): {},
		"URL":   {Hosts: []string{"https://made-up@example.com"}},
		"LINES": {Content: Content{Value: "made-up\r\nX: y"}, Hosts: []string{"example.com"}},
		"LONG":  {Content: Content{Value: strings.Repeat("made-up", api.MaxSecretBytes)}},
		"BOTH":  {Content: Content{Value: madeUp}, Command: []string{"true"}},
		"EMPTY": {Command: []string{}},
	} {
		if e, ok := errors.AsType[*api.Error](h.set(name, spec)); !ok || e.Hint == "" || strings.Contains(e.Detail+e.Hint, "made-up") {
			t.Errorf("%s: %v", name, e)
		}
	}
	if _, err := os.Stat(h.parts.KeyFile); len(h.List()) > 0 || err == nil {
		t.Error("a refusal left something behind")
	}
}

func TestExpiryAndRemoval(t *testing.T) {
	h := newHome(t)
	must(t, errors.Join(h.set("BRIEF", Spec{TTL: time.Nanosecond}), h.set("KEPT", Spec{}), h.Used("KEPT")))
	h.fails("BRIEF", api.CodeSecretExpired, "expired")
	var told []string
	for range 2 {
		must(t, h.Expire(func(_ store.Tx, info Info) error {
			told = append(told, info.Name)
			return nil
		}))
		h.restart()
	}
	if list := h.List(); len(told) != 1 || len(h.entry("BRIEF").sealed) > 0 || list[0].Problem == nil || list[1].Problem != nil || list[1].UsedAt == nil {
		t.Errorf("told of %q, and lists %+v", told, list)
	}
	if h.Remove("KEPT", func(store.Tx, Info) error { return os.ErrInvalid }) == nil {
		t.Error("a removal that was not recorded passed")
	}
	h.has("KEPT", madeUp)
	must(t, h.Remove("KEPT", nil))
	h.restart()
	h.fails("KEPT", api.CodeNotFound, "no secret")
}

func TestAnUpdateNeverRevivesASecret(t *testing.T) {
	h := newHome(t)
	must(t, h.set("KEY", Spec{SignedIn: true, Content: Content{Value: "old", Extras: map[string]string{"refresh": "one"}}}))
	must(t, h.Update("KEY", func(c *Content) error {
		c.Value, c.Extras["refresh"] = "new", c.Extras["refresh"]+" two"
		return nil
	}))
	h.restart()
	if c, err := h.Read(t.Context(), "KEY"); c.Value != "new" || c.Extras["refresh"] != "one two" {
		t.Fatal(c, err)
	}
	if h.Update("KEY", func(*Content) error { return h.Remove("KEY", nil) }) == nil {
		t.Error("it was stored after its removal")
	}
	must(t, h.set("KEY", Spec{SignedIn: true}))
	renewals := 0
	h.Renew = func(_ context.Context, name string, _ Content) (string, error) {
		renewals++
		return "late", h.Remove(name, nil)
	}
	if h.fails("KEY", api.CodeNotFound, "no secret"); renewals != 1 {
		t.Errorf("%d renewals", renewals)
	}
}

func TestPlaceholdersKeepOnlyAPublicPrefix(t *testing.T) {
	for value, prefix := range map[string]string{"sk-ant-api03-made-up": "sk-ant-api03-", "ghp_made-up": "ghp_", "made-up": ""} {
		got := Placeholder(value)
		if shape := regexp.MustCompile("^" + prefix + "draftbox[A-Z2-7]{40}$"); !shape.MatchString(got) || !shape.MatchString(Placeholder(got)) || got == Placeholder(value) {
			t.Errorf("%s has %s", value, got)
		}
	}
}
