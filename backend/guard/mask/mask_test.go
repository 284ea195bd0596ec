package mask

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
)

// Keys are put together here, so that no scanner finds one in the repository.
func madeUp(prefix, alphabet string, n int) string { return prefix + strings.Repeat(alphabet, n)[:n] }

func TestKnownKeysAreMaskedWhereverTheyStand(t *testing.T) {
	const mixed, upper = "aB3", "Q7Z"
	pem := func(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }
	keys := []string{
		madeUp("dbx_", upper, 52), madeUp("AKIA", upper, 16), madeUp("AIza", mixed, 35), madeUp("dop_v1_", "0f", 64),
		madeUp("123456789:AA", mixed, 33), madeUp("SG.", mixed, 22) + madeUp(".", mixed, 43),
		madeUp("eyJ", mixed, 17) + madeUp(".eyJ", mixed, 30) + madeUp(".", mixed, 43), madeUp("AGE-SECRET-KEY-1", upper, 58),
		pem("BEGIN") + madeUp("\r\n", mixed, 64) + "\r\nab==\r\n" + pem("END"), pem("BEGIN") + madeUp(`\n`, mixed, 64),
	}
	for prefix := range strings.FieldsSeq(`ya29. GOCSPX- hvs. tskey- sk_live_ whsec_ ghp_ ghs_ github_pat_ glpat- ATATT npm_ pypi-AgE
		dckr_pat_ xoxb- xapp- sk- sk-ant-api03- sk-proj- hf_ gsk_ xai- r8_ pplx-`) {
		keys = append(keys, madeUp(prefix, mixed, 40))
	}
	for _, key := range keys {
		for _, place := range []string{"@", "a @ b @", `{"k":"@"}`, "X=@;ls", `line\n@`, "?q=%20@&", "\xffİ @"} {
			if got, want := Text(strings.ReplaceAll(place, "@", key)), strings.ReplaceAll(place, "@", Mark); got != want {
				t.Errorf("%.12q: got %q, want %q", key, got, want)
			}
		}
	}
}

func TestSecretsAreKnownByTheirPlace(t *testing.T) {
	secret := madeUp("", "x9Y", 24)
	for _, place := range []string{
		"https://me:~@example.test/a@b", "redis://:~@db", "Authorization: Basic ~", `{"authorization": "token ~"}`, "Proxy-Authorization:~",
		"AWS_SECRET_ACCESS_KEY=~ aws", `{"password": "~"}`, "x-api-key: ~", "login --password ~ now", "curl -s -u me:~ host", "Bearer ~",
	} {
		if got, want := Text(strings.ReplaceAll(place, "~", secret)), strings.ReplaceAll(place, "~", Mark); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	got := Args([]string{"login", "--token", secret, "", "--api-key=" + secret, "last"})
	if !slices.Equal(got, []string{"login", "--token", Mark, "", "--api-key=" + Mark, "last"}) {
		t.Errorf("got %q", got)
	}
}

func TestOtherTextStays(t *testing.T) {
	for _, text := range []string{
		"", "disk-usage-of-a-rather-long-name", "ssh://git@example.test:22/a@b", "TOKEN=$(cat file); rm -rf x", "docker run -u 1000:1000",
		"unexpected token: newline", "--password-stdin registry", "commit " + madeUp("", "0f", 40), "npm_config_registry=example.test",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestALogIsMasked(t *testing.T) {
	var out strings.Builder
	key := madeUp("ghp_", "aB3", 36)
	log := slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: Attr}))
	log.With("with", key).Warn("message "+key, "error", errors.New(key), "list", []string{key}, slog.Group("group", "text", key), "n", 7)
	if strings.Count(out.String(), Mark) != 5 || !strings.Contains(out.String(), `"n":7`) {
		t.Error(out.String())
	}
}
