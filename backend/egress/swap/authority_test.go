package swap

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestACAVouchesForItsSandboxAndHostsAlone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "seed")
	// Each call stands for another manager.
	authority := func(sandbox string) *Authority { return must(new(Seed).Authority(file, sandbox)) }
	for _, c := range []struct {
		rule, sandbox, host string
		want                bool
	}{
		{"api.test:443", "one", "api.test", true},
		{"*.api.test", "one", "a.b.api.test", true},
		{"192.0.2.1", "one", "192.0.2.1", true},
		{"api.test", "two", "api.test", false},
		{"api.test", "one", "other.test", false},
		{"api.test", "one", "192.0.2.1", false},
		{"192.0.2.1", "one", "api.test", false},
	} {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(must(authority("one").Certificate([]string{c.rule})))
		leaf := must(x509.ParseCertificate(must(authority(c.sandbox).leaf(c.host)).Certificate[0]))
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: c.host}); (err == nil) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if err := os.WriteFile(file, []byte("draftbox ca seed 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Seed).Authority(file, "one"); !api.IsCode(err, api.CodeNewerData) {
		t.Errorf("a newer seed gave %v", err)
	}
}
