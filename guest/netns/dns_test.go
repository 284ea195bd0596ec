//go:build linux

package netns

import (
	"bufio"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func query(t testing.TB, name string, kind dnsmessage.Type) []byte {
	t.Helper()
	packed, err := (&dnsmessage.Message{
		Header:    dnsmessage.Header{ID: 7, RecursionDesired: true},
		Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}},
	}).Pack()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func TestAnswers(t *testing.T) {
	var n names
	for _, c := range []struct {
		name    string
		kind    dnsmessage.Type
		code    dnsmessage.RCode
		address string
	}{
		{"one.test.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "198.18.1.1"},
		{"Two.test.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "198.18.1.2"},
		{"one.test.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "198.18.1.1"},
		{"one.test.", dnsmessage.TypeAAAA, dnsmessage.RCodeSuccess, ""},
		{"one.test.", dnsmessage.TypeTXT, dnsmessage.RCodeSuccess, ""},
		{"app.LOCALHOST.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "127.0.0.1"},
		{"1.1.18.198.in-addr.arpa.", dnsmessage.TypePTR, dnsmessage.RCodeNameError, ""},
		{".", dnsmessage.TypeA, dnsmessage.RCodeNameError, ""},
	} {
		var reply dnsmessage.Message
		if err := reply.Unpack(n.answer(query(t, c.name, c.kind))); err != nil {
			t.Fatal(err)
		}
		var address string
		for _, answer := range reply.Answers {
			address += netip.AddrFrom4(answer.Body.(*dnsmessage.AResource).A).String()
		}
		if reply.RCode != c.code || address != c.address {
			t.Errorf("%s %s: got %s %q", c.name, c.kind, reply.RCode, address)
		}
	}
	if got := n.name(netip.MustParseAddr("198.18.1.2")); got != "Two.test" {
		t.Errorf("the address stands for %q", got)
	}
}

func TestAFloodOfNamesIsBounded(t *testing.T) {
	var n names
	first := n.address("first.test")
	for i := range 70000 {
		kept := n.address("kept.test")
		if addr := n.address(strconv.Itoa(i)); n.name(addr) != strconv.Itoa(i) || n.name(kept) != "kept.test" || addr == self || !synthetic.Contains(addr) {
			t.Fatalf("name %d has the address %s", i, addr)
		}
		if i == maxNames && n.name(first) != "" {
			t.Fatal("the oldest name has not lapsed")
		}
	}
	if len(n.turns) > maxNames || len(n.byAddr) > maxNames {
		t.Errorf("the tables hold %d and %d names", len(n.turns), len(n.byAddr))
	}
}

func FuzzAnswer(f *testing.F) {
	plain := query(f, "example.test.", dnsmessage.TypeA)
	for _, seed := range [][]byte{
		nil, plain, plain[:15], query(f, "example.test.", dnsmessage.TypeAAAA), query(f, "a\x00b.test.", dnsmessage.TypeA),
		query(f, strings.Repeat(strings.Repeat("a", 62)+".", 4), dnsmessage.TypeA),
		append(plain[:12:12], 0xc0, 12, 0, 1, 0, 1),                  // a name that points at itself
		append([]byte{0, 7, 0x80, 0}, plain[4:]...),                  // a reply
		append([]byte{0, 7, 0, 0, 0xff, 0xff}, plain[6:]...),         // many questions
		append(plain[:12:12], 3, 'a', '.', 'b', 0, 0, 1, 0, 1, 0xff), // a dot in a label
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, packet []byte) {
		var n names
		packed := n.answer(packet)
		if packed == nil {
			return
		}
		var reply dnsmessage.Message
		if err := reply.Unpack(packed); err != nil || !reply.Response || len(packed) > 512 || string(packed[:2]) != string(packet[:2]) {
			t.Fatalf("the reply is %x: %v", packed, err)
		}
		if n.answer(packed) != nil {
			t.Fatal("a reply was answered")
		}
		for _, answer := range reply.Answers {
			addr := netip.AddrFrom4(answer.Body.(*dnsmessage.AResource).A)
			if addr != loopback4 && n.name(addr)+"." != reply.Questions[0].Name.String() {
				t.Fatalf("%s stands for %q, not %q", addr, n.name(addr), reply.Questions[0].Name)
			}
		}
	})
}

func TestProxyRequests(t *testing.T) {
	for text, want := range map[string]proxyRequest{
		"CONNECT a.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n": {"a.test", 443, ""},
		"CONNECT [2001:db8::1]:22 HTTP/1.0\n\n":               {"2001:db8::1", 22, ""},
		"GET http://a.test/x?y HTTP/1.1\r\nHost: a.test\r\nProxy-Connection: keep-alive\r\nCONNECTION: keep-alive\r\n\r\n": {
			"a.test", 80, "GET /x?y HTTP/1.1\r\nConnection: close\r\nHost: a.test\r\n\r\n",
		},
		"GET /x HTTP/1.1\r\n\r\n":               {},
		"CONNECT a.test:70000 HTTP/1.1\r\n\r\n": {},
		"CONNECT a.test:443 HTTP/1.1\r\n":       {},
		"":                                      {},
	} {
		got, ok := readProxyRequest(bufio.NewReader(strings.NewReader(text)))
		if ok != (want.port != 0) || ok && got != want {
			t.Errorf("%q: got %+v, %t", text, got, ok)
		}
	}
}
