package swap

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const readSize = 32 << 10

// maskReply hides the values in all of a reply, or refuses it.
func (x *exchange) maskReply(reply *http.Response) error {
	if reply.StatusCode == http.StatusUnauthorized {
		for name, value := range x.values {
			x.Rejected(name, value)
		}
	}
	var err error
	if reply.StatusCode == http.StatusSwitchingProtocols {
		err = x.maskSocket(reply)
	} else {
		err = x.maskBody(reply)
	}
	x.known().maskHeader(reply.Header)
	x.known().maskHeader(reply.Trailer)
	return err
}

// errUnreadable masks first, since a value that is cut short would not be found.
func (x *exchange) errUnreadable(what, how string) error {
	how = x.known().maskText(how)
	return api.Errorf(api.CodeUnsupported, "the server sent %s (%.40q) that was not asked for, in which a secret could not be masked", what, how).
		Hintf("Hand the secret over with --secret NAME:env, if the sandbox may have it.")
}

func (x *exchange) maskBody(reply *http.Response) error {
	header := reply.Header
	if how := header.Get("Grpc-Encoding"); how != "" && how != "identity" {
		return x.errUnreadable("an encoding", how)
	}
	var content io.Reader = reply.Body
	empty := x.in.Method == http.MethodHead || reply.ContentLength == 0 || reply.StatusCode == http.StatusNotModified
	switch how := strings.Join(header.Values("Content-Encoding"), ","); strings.ToLower(how) {
	case "", "identity":
	case "gzip", "x-gzip":
		content = &unzipped{from: reply.Body}
		header.Del("Content-Encoding")
		header.Del("Content-Length")
	default:
		if !empty {
			return x.errUnreadable("an encoding", how)
		}
	}
	if len(reply.Trailer) > 0 {
		// HTTP/1 has trailers only after chunks.
		header.Del("Content-Length")
	}
	if _, typed := header["Content-Type"]; !typed {
		// Or net/http would guess one.
		x.w.Header()["Content-Type"] = nil
	}
	x.closeIfEarly()
	reply.Body = &maskedBody{known: x.known, reply: reply, raw: reply.Body, content: content}
	return nil
}

// unzipped waits for gzip's header only once the reply's own has been passed on.
type unzipped struct {
	from   io.Reader
	reader *gzip.Reader
}

func (u *unzipped) Read(p []byte) (_ int, err error) {
	if u.reader == nil {
		if u.reader, err = gzip.NewReader(u.from); err != nil {
			return 0, err
		}
	}
	return u.reader.Read(p)
}

type maskedBody struct {
	masker
	known   func() forms
	reply   *http.Response
	raw     io.Closer
	content io.Reader
	ready   []byte
	err     error
}

func (b *maskedBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 && b.err == nil && len(p) > 0 {
		var n int
		n, b.err = b.content.Read(p[:min(len(p), readSize)])
		b.forms = b.known()
		// What is held back of a body that broke off stays held.
		b.ready = b.next(p[:n], errors.Is(b.err, io.EOF))
	}
	n := copy(p, b.ready)
	if b.ready = b.ready[n:]; len(b.ready) > 0 {
		return n, nil
	}
	return n, b.err
}

// Close comes between the trailers' arrival and their use.
func (b *maskedBody) Close() error {
	err := b.raw.Close()
	b.known().maskHeader(b.reply.Trailer)
	return err
}
