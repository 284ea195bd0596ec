package egress

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// helloTo returns a real hello, in records of at most size bytes.
func helloTo(name string, size int) string {
	near, far := net.Pipe()
	defer far.Close()
	go func() { _ = tls.Client(near, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake() }()
	whole := make([]byte, 16<<10)
	n, _ := far.Read(whole)
	var records []byte
	for piece := range slices.Chunk(whole[recordHeader:n], size) {
		records = append(append(records, handshake, 3, 1, byte(len(piece)>>8), byte(len(piece))), piece...)
	}
	return string(records)
}

func http2To(names ...string) string {
	var out, block bytes.Buffer
	framer, encoder := http2.NewFramer(&out, nil), hpack.NewEncoder(&block)
	for i, name := range names {
		block.Reset()
		_ = encoder.WriteField(hpack.HeaderField{Name: ":authority", Value: name})
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: uint32(2*i + 1), BlockFragment: block.Bytes()[:1], PadLength: 3})
		_ = framer.WriteContinuation(uint32(2*i+1), true, block.Bytes()[1:])
		_ = framer.WriteData(uint32(2*i+1), true, []byte("b.test"))
	}
	return http2.ClientPreface + out.String()
}

const (
	get     = "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"
	foreign = "GET / HTTP/1.1\r\nhOst:b.test\r\n\r\n"
	post    = "POST / HTTP/1.1\r\nHost: A.test.:80\r\n"
	upgrade = "GET / HTTP/1.1\r\nHost: a.test\r\nUpgrade: websocket\r\n\r\n"
	chunked = post + "Transfer-Encoding: chunked\r\n\r\n1f;x\r\n" + foreign + "\r\n0\r\nSum: 1\r\n\r\n"
)

func TestScreenPassesTheAllowedName(t *testing.T) {
	for _, text := range []string{
		"", "SSH-2.0-x y\r\n\x00\x01", "EHLO b.test\r\n", "\x00\x00\x00\x08\x04\xd2\x16\x2f", "\x16\x01\x00\x00\x07\x00\x00\x00", "PING", "*1\r\n$4\r\nPING\r\n",
		get + "\r\n" + get, "GET / HTTP/1.0\r\n\r\n", "GET http://a.test/ HTTP/1.1\r\n\r\n", post + "Content-Length: 31\r\n\r\n" + foreign + get, chunked + get,
		upgrade + "\x81\x00", "CONNECT a.test:443 HTTP/1.1\r\n\r\n" + helloTo("a.test", 9999), http2To("a.test", "a.test:80", "a.test"),
		helloTo("A.TEST", 9999) + "\x17\x03\x03\x00\x01x", helloTo("a.test", 1), helloTo("", 9999),
	} {
		for _, from := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			var got strings.Builder
			if err := screenNames(&got, from, "a.test"); err != nil || got.String() != text {
				t.Errorf("%.80q: %v, and %.80q passed", text, err, got.String())
			}
		}
	}
	var got strings.Builder
	if err := screenNames(&got, strings.NewReader("GET / HTTP/1.1\nHost: a.test\n\n"), "a.test"); err != nil || got.String() != get {
		t.Errorf("bare line ends: %v, and %q passed", err, got.String())
	}
}

func TestScreenHoldsBackAnotherName(t *testing.T) {
	for _, c := range [][2]string{
		{"", foreign}, {"\r\n", foreign}, {get, foreign}, {chunked, foreign}, {upgrade, foreign}, {get, "\x00" + foreign},
		{"", "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n"}, {"", "CONNECT b.test:443 HTTP/1.1\r\n\r\n"}, {"", "GET http://b.test/\r\n"},
		{"", "GET\t/\thttp/1.1\r\nHost: b.test\r\n\r\n"}, {"", post + "Host: b.test\r\n\r\n"}, {"", post + "Host : b.test\r\n\r\n"}, {"", post + " b.test\r\n\r\n"},
		{"", post + "X: 1\rHost: b.test\r\n\r\n"}, {"", "GET / HTTP/1.1\r\nHost: a.test:1@b.test\r\n\r\n"}, {"", post + "X: " + strings.Repeat("x", maxHead)},
		{"", post + "Content-Length: 31\r\nTransfer-Encoding: chunked\r\n\r\n"}, {"", post + "Content-Length: +1\r\n\r\n"},
		{"", helloTo("b.test", 9999)}, {"", helloTo("b.test", 1)}, {"", helloTo("a.test\x00b.test", 9999)}, {"\x15\x03\x01\x00\x02\x01\x00", helloTo("b.test", 50)},
		{helloTo("a.test", 9999) + "\x14\x03\x03\x00\x01\x01", helloTo("b.test", 3)}, {"", "\x16\x03\x01\x00\x05\x01\x00\x00\x01x"},
		{http2To("a.test", "b.test"), ""},
	} {
		var got strings.Builder
		err := screenNames(&got, iotest.OneByteReader(strings.NewReader(c[0]+c[1])), "a.test")
		// Only a request's first line may have gone, without its end.
		rest := strings.TrimPrefix(got.String(), c[0])
		if !errors.As(err, new(*NameError)) || c[1] != "" && strings.ContainsAny(rest, "\n\x16") {
			t.Errorf("%.80q: %v, and %.80q passed", c, err, rest)
		}
	}
}

func FuzzScreen(f *testing.F) {
	for _, seed := range []string{get, chunked + foreign, upgrade, helloTo("a.test", 100), http2To("a.test")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got strings.Builder
		_ = screenNames(&got, strings.NewReader(text), "a.test")
		if bare := strings.NewReplacer("\r", ""); !strings.HasPrefix(bare.Replace(text), bare.Replace(got.String())) {
			t.Errorf("%q became %q", text, got.String())
		}
	})
}
