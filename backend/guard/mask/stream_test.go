package mask

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Only secrets have these, so that any part of one is known.
const secretLetters = "Q7Z"

func secrets() []string {
	body := func(n int) string { return madeUp("", secretLetters, n) }
	pem := func(edge string) string { return "-----" + edge + " PRIVATE" + " KEY-----" }
	return []string{
		"ghp_" + body(36), "AKIA" + body(16), "sk-ant-api03-" + body(60), "dbx_" + body(52), "123456689:AA" + body(33),
		"eyJ" + body(17) + "." + body(30) + "." + body(43), "SG." + body(22) + "." + body(43), "\x1b[1;32msk-" + body(30) + "\x1b[0m",
		pem("BEGIN") + "\r\n" + body(64) + "\r\n" + body(64) + "\r\n" + body(6) + "==\r\n" + pem("END"),
		"https://me:" + body(9) + "@example.test/", "Authorization: Basic " + body(12), `{"password": "` + body(7) + `"}`,
		"API_KEY=" + body(20), "curl -s -u me:" + body(5), "login --token " + body(10),
	}
}

var ordinary = []string{
	"", "Password: ", "Enter your token: ", "user@host:~/task-runner$ s", "Continue? [y/N]", ">>> ", "gh", "100%", "\xff\x00é",
	"http://localhost:3000/", "npm_config_registry=x;", "token = lexer.next()", "apiKey: process.env.THE_LONG_NAME;", "max_token=100000 ",
	"-----BEGIN CERTIFICATE-----", "disk-usage-of-a-rather-long-name", "Password: \x1b[?25h",
}

func TestAStreamMasksAsTheWholeTextWould(t *testing.T) {
	words, spaces := slices.Concat(secrets(), ordinary), []string{" ; ", " |\n", ";\r\n"}
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(1, 6).Draw(t, "words") {
			text += rapid.SampledFrom(words).Draw(t, "word") + rapid.SampledFrom(spaces).Draw(t, "space")
		}
		text = text[:len(text)-rapid.IntRange(0, 3).Draw(t, "cut")]
		var exact, flushed Stream
		var got, gotFlushed []byte
		for rest := []byte(text); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "write")
			got = append(got, exact.Write(rest[:n])...)
			gotFlushed = slices.Concat(gotFlushed, flushed.Write(rest[:n]), flushed.Flush())
			rest = rest[n:]
		}
		got = append(got, exact.End()...)
		if len(got) != len(text) || len(gotFlushed) != len(text) || strings.ContainsAny(string(got)+string(gotFlushed), secretLetters) {
			t.Fatalf("%q became %q, or with flushes %q", text, got, gotFlushed)
		}
		done := 0
		for _, key := range append(merged(find(text, suspects(text), false)), Span{len(text), len(text)}) {
			if string(got[done:key.Start]) != text[done:key.Start] {
				t.Fatalf("%q became %q", text, got)
			}
			done = key.End
		}
	})
}

func TestASplitKeyGetsOneMask(t *testing.T) {
	for _, secret := range secrets() {
		text := "a " + secret + " b\n"
		for at := range len(text) {
			s := Stream{Short: true}
			got := string(slices.Concat(s.Write([]byte(text[:at])), s.Write([]byte(text[at:])), s.End()))
			if strings.Count(got, Mark) != 1 || strings.ContainsAny(got, secretLetters) || at == 0 && got != Text(text) {
				t.Errorf("%q, split at %d, became %q", text, at, got)
			}
		}
	}
}

func TestOrdinaryTextIsNotHeldBack(t *testing.T) {
	for _, text := range ordinary {
		if got := new(Stream).Write([]byte(text)); string(got) != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestWhatIsLeftOfAKeyIsMasked(t *testing.T) {
	for _, secret := range secrets() {
		for at := range len(secret) {
			// An escape ends what is taken for a key's rest, so that a screen stays whole.
			if strings.Contains(secret[at:], "sk-Q") && secret[0] == '\x1b' {
				continue
			}
			var s Stream
			s.Restart(true)
			text := secret[at:] + "\nnext: line\n"
			got := string(slices.Concat(s.Write([]byte(text[:1])), s.Write([]byte(text[1:]))))
			if len(got) != len(text) || strings.ContainsAny(got, secretLetters) || !strings.HasSuffix(got, "\nnext: line\n") {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
}

func TestAStreamKeepsLittle(t *testing.T) {
	for _, start := range []string{"", "eyJ", "TOKEN=", "://a:", "-----BEGIN PRIVATE" + " KEY-----\n"} {
		var s Stream
		s.Restart(start == "")
		piece := []byte(strings.Repeat("x", 7000))
		for held := len(start) - len(s.Write([]byte(start))); len(piece) > 6995; piece = piece[1:] {
			if held += len(piece) - len(s.Write(piece)); held > Reach || len(s.text) > Reach {
				t.Fatalf("after %q it holds back %d bytes, and keeps %d", start, held, len(s.text))
			}
		}
	}
}

func BenchmarkStream(b *testing.B) {
	piece := []byte(strings.Repeat("ok  \texample.test/shop/internal/basket\t0.012s\tcoverage: 81.3% of statements, see the report\n", 300) + "a token\n")
	b.SetBytes(int64(len(piece)))
	for s := new(Stream); b.Loop(); {
		s.Write(piece)
	}
}
