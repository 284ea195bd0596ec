package egress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

func TestParseGrant(t *testing.T) {
	for text, want := range map[string]string{
		"A.Test.:0443": "a.test:443", "a.test": "a.test:*", "*.A.test:*": "*.a.test:*", "bücher.test:1": "xn--bcher-kva.test:1",
		"[2001:DB8::1]:80": "[2001:db8::1]:80", "2001:db8::1": "[2001:db8::1]:*", "[::ffff:10.0.0.1]:1": "10.0.0.1:1",
		"2130706433:1": "127.0.0.1:1", "0x7F.1:1": "127.0.0.1:1", "0177.0.0.01.:1": "127.0.0.1:1",
		"": "", "*": "", "a.*.test": "", "*.10.0.0.1": "", "a\x00.test": "", "a..test": "", "a.test..": "", "a.test:0": "", "a.test:65536": "",
		"1.2.3.256": "", "a.1": "", "[fe80::1%eth0]:1": "", "https://a.test": "", strings.Repeat("a.", 127) + "a": "",
	} {
		if got, err := ParseGrant(" NET:egress:" + text); strings.TrimPrefix(got, "net:egress:") != want || (err == nil) != (want != "") {
			t.Errorf("%q: want %q, got %q, %v", text, want, got, err)
		}
	}
	for text, want := range map[string]string{"Net:Host:080": "net:host:80", "net:host:*": "", "net:other:1": ""} {
		if got, _ := ParseGrant(text); got != want {
			t.Errorf("%q: want %q, got %q", text, want, got)
		}
	}
}

func TestRulesCoverOnlyTheirOwn(t *testing.T) {
	for host, want := range map[string]bool{"x.a.test": true, "x.y.a.test": true, "b.test": true, "a.test": false, "xa.test": false, "x.b.test": false, "c.test": false} {
		if _, got := hostrule.Find([]string{"*.a.test:443", "b.test", "c.test:80"}, hostrule.Rule{Host: host, Port: 443}); got != want {
			t.Errorf("%s: covered is %v", host, got)
		}
	}
}

func TestComposeOffersPublishedPorts(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeffservices:\r\n  a: {ports: [80, '81', '5432:5432', '127.0.0.1:1-2:1-2', '53:53/udp', '${P:-7}:7', {published: 8, target: 9}, '[::1]:9:9']}\r\n  b: 3": "5432 1 2 7 8 9 ",
		strings.Repeat("[", 100_000): "",

		"x: &x '" + strings.Repeat(" ", 100_000) + "1:1'\nservices: {a: {ports: [*x, '2:2', {published: [" + strings.Repeat("*x,", 500) + "]}]}}": "2 ",
	} {
		dir, got := t.TempDir(), ""
		if err := os.WriteFile(filepath.Join(dir, "docker-compose.yml"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		name, offers := Compose(dir)
		for _, offer := range offers {
			got += strings.TrimPrefix(offer.Grant, "net:host:") + " "
		}
		if name != "docker-compose.yml" || got != want {
			t.Errorf("%s: want %q, got %q", name, want, got)
		}
	}
}

func TestLedgerIsBounded(t *testing.T) {
	var l Ledger
	for range 2 * keptEnded {
		l.Add("", "a.test", 1, nil).End(Closed, "")
	}
	for l.Add("", "a.test", 1, nil) != nil {
		continue
	}
	if list := l.List(); len(list) != MaxOpen+keptEnded || fmt.Sprint(list[0].State, list[MaxOpen].ID) != "waiting400" {
		t.Errorf("%d are listed, from %+v", len(list), list[0])
	}
}
