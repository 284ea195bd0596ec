package swap

import (
	"bufio"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestOnlyHeadersAreSwapped(t *testing.T) {
	seen := make(chan string, 1)
	eachProtocol(t, func(_ http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		body := must(io.ReadAll(r.Body))
		seen <- fmt.Sprintln(r.Header.Get("X-Key"), user, password, r.URL.RawQuery, string(body), r.Trailer.Get("Sum"), r.Header["X-Forwarded-For"], r.Header["User-Agent"])
	}, func(t *testing.T, f *fixture) {
		for _, now := range []string{value, "a-refreshed-value"} {
			f.locked(func() { f.value = now })
			r := f.request("/?a;b="+placeholder, "X-Key", "Bearer "+placeholder, "User-Agent", "")
			r.SetBasicAuth("git", placeholder)
			r.Method, r.Body, r.Trailer = http.MethodPost, io.NopCloser(strings.NewReader(placeholder)), http.Header{"Sum": {"7"}}
			if got := f.do(r); got.status != http.StatusOK {
				t.Fatal(got)
			}
			if got, want := <-seen, fmt.Sprintf("Bearer %s git %[1]s a;b=%s %[2]s 7 [] []\n", now, placeholder); got != want {
				t.Errorf("the server saw %q, want %q", got, want)
			}
		}
		if f.Counts.Sent.Load() == 0 || f.Counts.Received.Load() == 0 {
			t.Error("no bytes were counted")
		}
		f.locked(func() { f.err = api.Errorf(api.CodeForbidden, "it has expired") })
		f.refuses(f.request("/"), http.StatusForbidden, "it has expired")
	})
}

func TestEchoesAreMasked(t *testing.T) {
	eachProtocol(t, func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Link", value)
		w.WriteHeader(http.StatusEarlyHints)
		h.Set("X-0123-"+r.Header.Get("X-Name"), "x")
		h.Set("Trailer", "Announced")
		var out io.Writer = w
		flush := func() { w.(http.Flusher).Flush() }
		if r.Header.Get("Accept-Encoding") == "gzip" {
			h.Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			out, flush = zipped, func() { _ = zipped.Flush(); w.(http.Flusher).Flush() }
		}
		for _, piece := range []string{"<", value[:10], value[10:], "|", r.Header.Get("Authorization"), "|", value[:5]} {
			fmt.Fprint(out, piece)
			flush()
		}
		h.Set("Announced", value)
	}, func(t *testing.T, f *fixture) {
		login := "Basic " + strings.Repeat("*", base64.RawStdEncoding.EncodedLen(len("me:"+value)))
		for _, encoding := range []string{"identity", "br, GZIP", "zstd"} {
			var early string
			r := f.request("/", "Accept-Encoding", encoding)
			r.SetBasicAuth("me", placeholder)
			got := f.do(r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
				Got1xxResponse: func(_ int, h textproto.MIMEHeader) error { early = h.Get("Link"); return nil },
			})))
			if got.body != "<"+stars+"|"+login+"|"+value[:5] || got.header.Get("Link") != stars || got.trailer.Get("Announced") != stars || early != stars {
				t.Errorf("%s: got %+v after %q", encoding, got, early)
			}
		}
		if got := f.do(f.request("/", "X-Key", "none")); !strings.HasPrefix(got.body, "<"+stars) {
			t.Errorf("a later request got %+v", got)
		}
		f.locked(func() { f.value = "Fit-For-A-NAME" })
		if got := f.do(f.request("/", "X-Name", placeholder)); strings.Contains(strings.ToLower(fmt.Sprint(got)), "fit-for") {
			t.Errorf("a header's name shows the value: %+v", got)
		}
	})
}

func TestEchoesThatAreCutRecasedOrInAnOlderStream(t *testing.T) {
	keys := make(chan string, 1)
	f := setUp(t, "h2", func(w http.ResponseWriter, r *http.Request) {
		switch key := r.Header.Get("X-Key"); r.URL.Path {
		case "/stream":
			w.(http.Flusher).Flush()
			fmt.Fprint(w, <-keys)
		case "/cut":
			w.Header().Set("Content-Encoding", strings.Repeat("x", 20)+key)
			fmt.Fprint(w, "x")
		default:
			keys <- key
			fmt.Fprint(w, strings.ToUpper(key))
		}
	})
	stream, err := f.transport.RoundTrip(f.request("/stream", "X-Key", "none"))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	if got := f.do(f.request("/")); got.body != stars {
		t.Errorf("in upper case: %q", got.body)
	}
	if got := string(must(io.ReadAll(stream.Body))); got != stars {
		t.Errorf("in a stream that was open already: %q", got)
	}
	f.refuses(f.request("/cut"), http.StatusBadGateway, "x"+stars[:20])
}

func TestStreamsGoBothWaysAtOnce(t *testing.T) {
	eachProtocol(t, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_ = control.Flush()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
			fmt.Fprint(zipped, lines.Text())
			_ = zipped.Flush()
		}
	}, func(t *testing.T, f *fixture) {
		body, send := io.Pipe()
		r := f.request("/")
		r.Method, r.Body = http.MethodPost, body
		reply, err := f.transport.RoundTrip(r)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		// The second ends as the value starts.
		for _, message := range []string{"data: one", "asks", value} {
			fmt.Fprintln(send, message)
			got := make([]byte, len(message))
			if must(io.ReadFull(reply.Body, got)); string(got) != strings.ReplaceAll(message, value, stars) {
				t.Errorf("%q came back as %q", message, got)
			}
		}
		_ = send.Close()
		if rest := must(io.ReadAll(reply.Body)); len(rest) > 0 {
			t.Errorf("then came %q", rest)
		}
	})
}

func TestWebSockets(t *testing.T) {
	long := strings.Repeat("x", maxPiece-10)
	f := setUp(t, "https", func(w http.ResponseWriter, r *http.Request) {
		conn := must(websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}))
		defer conn.CloseNow()
		key := r.Header.Get("X-Key")
		_, said, _ := conn.Read(r.Context())
		_ = conn.Write(r.Context(), websocket.MessageText, fmt.Append(said, key == value, key))
		_ = conn.Write(r.Context(), websocket.MessageBinary, []byte(long+key+"."))
		pieces := must(conn.Writer(r.Context(), websocket.MessageText))
		fmt.Fprint(pieces, long[:200]+key[:12])
		fmt.Fprint(pieces, key[12:])
		_ = pieces.Close()
		_ = conn.Close(websocket.StatusPolicyViolation, key)
	})
	conn, _, err := websocket.Dial(t.Context(), f.url, &websocket.DialOptions{ //nolint:bodyclose // The library does.
		HTTPClient: &http.Client{Transport: f.transport}, HTTPHeader: f.request("/").Header, CompressionMode: websocket.CompressionContextTakeover,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.CloseNow()
	conn.SetReadLimit(-1)
	_ = conn.Write(t.Context(), websocket.MessageText, []byte(placeholder))
	for _, want := range []string{placeholder + "true" + stars, long + stars + ".", long[:200] + stars} {
		if _, got, err := conn.Read(t.Context()); string(got) != want {
			t.Fatalf("got %d bytes that end in %q, want %d: %v", len(got), got[max(len(got)-80, 0):], len(want), err)
		}
	}
	if _, _, err := conn.Read(t.Context()); !strings.Contains(fmt.Sprint(err), stars) {
		t.Errorf("it closed with %v", err)
	}
}

func TestRepliesThatAreNotPlain(t *testing.T) {
	eachProtocol(t, func(w http.ResponseWriter, r *http.Request) {
		// Each reply needs another connection to the server.
		w.Header().Set("Connection", "close")
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/br?key="+value, http.StatusFound)
		case "/br":
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, value)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}, func(t *testing.T, f *fixture) {
		if got := f.do(f.request("/moved")); got.status != http.StatusFound || got.header.Get("Location") != "/br?key="+stars {
			t.Errorf("a redirect: %+v", got)
		}
		f.refuses(f.request("/br"), http.StatusBadGateway, "could not be masked")
		got := f.do(f.request("/"))
		f.locked(func() {
			if got.status != http.StatusUnauthorized || !slices.Equal(f.rejected, []string{"KEY=" + value}) {
				t.Errorf("got %+v, and the vault heard %q", got, f.rejected)
			}
		})
	})
}

func TestNothingIsSentWhereItMustNotBe(t *testing.T) {
	never := func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the server was asked: %v", r.Header) }
	eachProtocol(t, never, func(_ *testing.T, f *fixture) {
		for _, host := range []string{"other.test", testHost + ":1", "www." + testHost} {
			r := f.request("/")
			r.Host = host
			f.refuses(r, http.StatusMisdirectedRequest, host)
		}
		f.refuses(f.request("/", "X-Key", strings.Repeat(placeholder, maxSwaps+1)), http.StatusForbidden, "more than 32")
	})

	f := setUp(t, "https", never)
	f.Roots = func() (*x509.CertPool, error) { return x509.NewCertPool(), nil }
	f.refuses(f.request("/"), http.StatusBadGateway, "certificate is not trusted")
	hidden := f.request("/")
	hidden.URL.Opaque = "x:https://other.test/"
	f.refuses(hidden, http.StatusMisdirectedRequest, "other.test")
	trace := f.request("/")
	trace.Method = http.MethodTrace
	f.refuses(trace, http.StatusForbidden, "TRACE")
	other := tls.Client(f.connect(), &tls.Config{ServerName: "other.test"})
	defer other.Close()
	if err := other.Handshake(); !strings.Contains(fmt.Sprint(err), "remote error") {
		t.Errorf("a hello for another host: %v", err)
	}

	f = setUp(t, "http", never)
	f.address = netip.MustParseAddrPort("192.0.2.1:80")
	f.refuses(f.request("/"), http.StatusForbidden, "unencrypted")
}

func TestOtherProtocolsAreOnlyRelayed(t *testing.T) {
	f := setUp(t, "http", nil)
	conn := f.connect()
	defer conn.Close()
	fmt.Fprint(conn, "SSH-2.0-test\r\n")
	if got := string(must(io.ReadAll(conn))); !strings.Contains(got, "400 Bad Request") || f.Counts.Received.Load() != int64(len(got)) {
		t.Errorf("got %q, of which %d bytes came from the server", got, f.Counts.Received.Load())
	}
}
