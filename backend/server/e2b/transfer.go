package e2b

import (
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	octetStream = "application/octet-stream"
	maxUploads  = 10_000
)

func (c *call) download() error {
	if err := c.checkUser(); err != nil {
		return err
	}
	at := resolve(c.r.URL.Query().Get("path"))
	size, write, err := c.Service.ReadFile(c.ctx, c.caller, c.box.ID, at)
	if c.note("files.read", at, err); err != nil {
		return reword(at, err)
	}
	// What a sandbox made must never be a document on this origin.
	header := c.w.Header()
	header.Set("Content-Type", octetStream)
	header.Set("Content-Disposition", "attachment")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Content-Length", strconv.FormatInt(size, 10))
	if write(c.w) != nil {
		// A body shorter than its length tells the caller.
		_ = c.control.Flush()
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (c *call) upload() error {
	if err := c.checkUser(); err != nil {
		return err
	}
	for name := range c.r.Header {
		if strings.HasPrefix(name, "X-Metadata-") {
			return errUnsupported("metadata on files")
		}
	}
	body, err := c.unpacked()
	if err != nil {
		return err
	}
	var written []object
	named := c.r.URL.Query().Get("path")
	switch mediaType, params, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); mediaType {
	case octetStream:
		err = c.save(named, body, &written)
	case "multipart/form-data":
		err = c.saveParts(named, multipart.NewReader(body, params["boundary"]), &written)
	default:
		err = errInvalid("the upload is neither %s nor multipart/form-data", octetStream).Hintf("Use E2B's SDK.")
	}
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, written)
}

// unpacked needs no bound of its own: the sandbox's disk limit holds for what comes out.
func (c *call) unpacked() (io.Reader, error) {
	switch encoding := strings.ToLower(c.r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return c, nil
	case "gzip":
		if body, err := gzip.NewReader(c); err == nil {
			return body, nil
		}
	}
	return nil, errInvalid("the upload is neither plain nor valid gzip").Hintf("Send it as one of those.")
}

func (c *call) saveParts(named string, parts *multipart.Reader, written *[]object) error {
	for {
		part, err := parts.NextRawPart()
		switch {
		case errors.Is(err, io.EOF) && len(*written) > 0 && errors.Unwrap(err) == nil:
			// A wrapped one is a body that was cut short.
			return nil
		case err != nil:
			return errInvalid("the upload is malformed or cut short at file %d", len(*written)+1).Hintf("Send it again.")
		case len(*written) == maxUploads:
			return api.Errorf(api.CodeTooLarge, "the upload has over %d files, and only those were written", maxUploads).Hintf("Send the rest in another.")
		}
		at := named
		if at == "" {
			at = fileName(part.Header.Get("Content-Disposition"))
		}
		if err := c.save(at, part, written); err != nil {
			return err
		}
	}
}

// fileName reads a form's as browsers write it. Package multipart would strip its folders, and misread a backslash.
func fileName(disposition string) string {
	_, rest, _ := strings.Cut(disposition, `filename="`)
	name, _, _ := strings.Cut(rest, `"`)
	return strings.NewReplacer("%22", `"`, "%0A", "\n", "%0D", "\r").Replace(name)
}

func (c *call) save(named string, content io.Reader, written *[]object) error {
	if named == "" {
		return errInvalid("a file of the upload has no path").Hintf("Give each a path.")
	}
	at := resolve(named)
	err := c.Service.SaveStream(c.ctx, c.caller, c.box.ID, at, content)
	if c.note("files.write", at, err); err == nil {
		*written = append(*written, object{"name": path.Base(at), "type": "file", "path": at})
	}
	return err
}
