package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// fakeNet resolves every name to its addresses, and dials nothing.
type fakeNet struct {
	addresses        string
	down             string
	serve            func(net.Conn)
	lookups, dialled []string
}

func addresses(text string) (list []netip.Addr) {
	for word := range strings.FieldsSeq(text) {
		list = append(list, netip.MustParseAddr(word))
	}
	return list
}

func (f *fakeNet) connect(t *testing.T, target Target, granted ...string) (Link, error) {
	target.Granted = func(a netip.AddrPort) bool { return slices.Contains(granted, a.String()) }
	return Dialer{
		Lookup: func(_ context.Context, name string) ([]netip.Addr, error) {
			f.lookups = append(f.lookups, name)
			return addresses(f.addresses), nil
		},
		Dial: func(_ context.Context, address string) (net.Conn, error) {
			if f.dialled = append(f.dialled, address); address == f.down {
				return nil, errors.New("down")
			}
			near, far := net.Pipe()
			t.Cleanup(func() { _ = far.Close() })
			if f.serve != nil {
				go f.serve(far)
			}
			return near, nil
		},
		Own:         func() ([]netip.Addr, error) { return addresses("203.0.113.9 10.9.9.9 2001:db8::9"), nil },
		ManagerPort: func() uint16 { return 7717 },
	}.Connect(t.Context(), target)
}

func TestGuardedAddressesNeedTheirOwnLeave(t *testing.T) {
	for _, address := range addresses(`127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: 10.0.0.1 172.31.0.1 192.168.0.1 100.64.0.1 fd00::1 fec0::1 169.254.169.254
		168.63.129.16 fe80::1%eth0 224.0.0.1 ff02::1 255.255.255.255 198.18.0.1 198.19.0.1 203.0.113.9 2001:db8::9 ::ffff:10.0.0.1 ::10.0.0.1
		64:ff9b::7f00:1 64:ff9b::cb00:7109 64:ff9b:1::1 2002:a9fe:a9fe::1 2001::1`) {
		f, literal := &fakeNet{addresses: address.String()}, netip.AddrPortFrom(address.Unmap(), 80).String()
		for _, target := range []Target{{Host: "a.test", Port: 80}, {Host: address.String(), Port: 80}, {Host: "a.test", Port: 80, Proxy: Proxy{All: "http://proxy.test:1"}}} {
			if _, err := f.connect(t, target, "10.0.0.2:80"); !errors.As(err, new(*GuardedError)) || f.dialled != nil {
				t.Errorf("%s: %v after dialling %q", address, err, f.dialled)
			}
		}
		if link, err := f.connect(t, Target{Host: "a.test", Port: 80}, literal); err != nil || !link.ByLeave {
			t.Errorf("%s, granted: %v", address, err)
		}
		if _, err := f.connect(t, Target{Host: "a.test", Port: 80, Given: []netip.Addr{address}}); err != nil {
			t.Errorf("%s, given: %v", address, err)
		}
	}
}

func TestNothingOpensTheManagersPort(t *testing.T) {
	for _, address := range addresses("127.0.0.1 127.0.0.2 ::1 0.0.0.0 ::ffff:127.0.0.1 64:ff9b::7f00:1 10.9.9.9 203.0.113.9") {
		f := new(fakeNet)
		_, err := f.connect(t, Target{Host: "a.test", Port: 7717, Given: []netip.Addr{address}}, netip.AddrPortFrom(address, 7717).String())
		if guarded, ok := errors.AsType[*GuardedError](err); !ok || !guarded.Final || f.dialled != nil {
			t.Errorf("%s: %v after dialling %q", address, err, f.dialled)
		}
	}
}

func TestOneLookupAndThenTheNextAddress(t *testing.T) {
	f := &fakeNet{addresses: "10.0.0.1 192.0.2.1 64:ff9b::c000:202 192.0.2.3", down: "192.0.2.1:7717"}
	_, err := f.connect(t, Target{Host: "a.test", Port: 7717})
	if got := fmt.Sprint(f.lookups, f.dialled, err); got != "[a.test] [192.0.2.1:7717 [64:ff9b::c000:202]:7717] <nil>" {
		t.Error(got)
	}
	if _, err := new(fakeNet).connect(t, Target{Host: "a.test", Port: 1}); err == nil {
		t.Error("a name with no address was reached")
	}
}

func TestProxies(t *testing.T) {
	var logins Logins
	stored := logins.Read([]string{"https_proxy=me:p%40ss@proxy.test:3128", "NO_PROXY=.inner.test,192.0.2.128/25"})
	if stored.HTTPS != "http://proxy.test:3128" {
		t.Errorf("stored as %+v", stored)
	}
	serve := func(conn net.Conn) {
		if r, err := http.ReadRequest(bufio.NewReader(conn)); err == nil && r.Header.Get("Proxy-Authorization") == "Basic bWU6cEBzcw==" {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nfirst word from ", r.Host)
		} else {
			fmt.Fprint(conn, "HTTP/1.1 407 No\r\n\r\n")
		}
		_ = conn.Close()
	}
	f := &fakeNet{addresses: "192.0.2.1", serve: serve}
	link, err := f.connect(t, Target{Host: "a.test", Port: 443, Proxy: logins.Fill(stored)})
	if err != nil {
		t.Fatal(err)
	}
	if said, _ := io.ReadAll(link); string(said) != "first word from 192.0.2.1:443" || f.dialled[0] != "proxy.test:3128" {
		t.Errorf("got %q by %q", said, f.dialled)
	}
	for want, p := range map[string]Proxy{"wants a password": stored, "is not an http": logins.Read([]string{"ALL_PROXY=ftp://me:pass@x"})} {
		if _, err := f.connect(t, Target{Host: "a.test", Port: 443, Proxy: p}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	for host, address := range map[string]string{"a.inner.test": "192.0.2.1", "b.test": "192.0.2.200", "c.test": "127.0.0.1"} {
		f := new(fakeNet)
		if _, err := f.connect(t, Target{Host: host, Port: 443, Given: addresses(address), Proxy: stored}); err != nil || f.dialled[0] != address+":443" {
			t.Errorf("%s: %v by %q", host, err, f.dialled)
		}
	}
}

func TestProxyOfSOCKS(t *testing.T) {
	asked := make([]byte, 10)
	f := &fakeNet{addresses: "192.0.2.1", serve: func(conn net.Conn) {
		_, _ = io.ReadFull(conn, asked[:3])
		fmt.Fprint(conn, "\x05\x00")
		_, _ = io.ReadFull(conn, asked)
		fmt.Fprint(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
	}}
	if _, err := f.connect(t, Target{Host: "a.test", Port: 22, Proxy: Proxy{All: "socks5h://proxy.test:1080"}}); err != nil || string(asked[4:]) != "\xc0\x00\x02\x01\x00\x16" {
		t.Errorf("%v after %x", err, asked)
	}
}
