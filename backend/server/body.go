package server

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// maxBody holds the longest command line and environment that Linux takes, as JSON.
	maxBody = 8 << 20
	// maxOpenBody is for a request that needs no token.
	maxOpenBody = 1 << 10
	// Decoding and validating cost far more for each value than for each byte.
	maxValues = 250_000
	maxDepth  = 16
	// maxDrained is how much of a refused body is read all the same, since many
	// clients look for the answer only once they have sent everything.
	maxDrained = 64 << 20
	bodyTime   = time.Minute
)

// checkedBody is a request's body that is within the limits.
type checkedBody struct {
	io.ReadCloser
	data []byte
}

// bodyOf returns what readBody has read.
func bodyOf(r *http.Request) []byte {
	body, _ := r.Body.(checkedBody)
	return body.data
}

// readBody reads a request's whole body, and refuses one that is past a limit.
func readBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		// The other PUT is a file's, which is read as it arrives.
		isJSON := r.Method == http.MethodPost || r.Method == http.MethodPatch || r.Method == http.MethodPut && (strings.HasPrefix(r.URL.Path, profilesPrefix) || strings.HasPrefix(r.URL.Path, secretsPrefix))
		if r.ContentLength == 0 || !isJSON || r.URL.Path == "/healthz" || r.URL.Path == importPath {
			return next(c)
		}
		limit, drained, errTooLarge := int64(maxBody), int64(maxDrained), errBodyTooLarge
		if callerOf(r.Context()).ID == "" {
			limit, drained, errTooLarge = maxOpenBody, maxOpenBody, errOpenBodyTooLarge
		}
		if r.ContentLength > drained {
			return errTooLarge()
		}
		// net/http lifts the deadline at the body's end. One that stayed would cancel the request.
		_ = http.NewResponseController(c.Response()).SetReadDeadline(time.Now().Add(bodyTime))
		if r.ContentLength > limit {
			return refuseBody(c, errTooLarge(), drained)
		}
		data, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
		if err != nil {
			return api.Errorf(api.CodeInvalidRequest, "the request's body did not arrive whole").Hintf("Send all of it within a minute.")
		}
		if int64(len(data)) > limit {
			return refuseBody(c, errTooLarge(), drained)
		}
		data = bytes.TrimPrefix(data, []byte("\ufeff"))
		if err := checkShape(data); err != nil {
			return err
		}
		r.Body = checkedBody{io.NopCloser(bytes.NewReader(data)), data}
		r.Header.Set(echo.HeaderContentType, strings.ToLower(r.Header.Get(echo.HeaderContentType)))
		return next(c)
	}
}

// refuseBody answers at once, and only then reads on.
func refuseBody(c echo.Context, refusal error, drained int64) error {
	control := http.NewResponseController(c.Response())
	_ = control.EnableFullDuplex()
	c.Response().Header().Set(echo.HeaderConnection, "close")
	c.Error(refusal)
	_ = control.Flush()
	_, _ = io.CopyN(io.Discard, c.Request().Body, drained)
	return nil
}

// checkShape measures JSON without decoding it.
func checkShape(data []byte) error {
	// The decoder would change such bytes, and say nothing.
	if !utf8.Valid(data) {
		return api.Errorf(api.CodeInvalidRequest, "the request's body is not UTF-8").Hintf(`Write any other byte of a path or an argument as \udc80 to \udcff.`)
	}
	depth, values, quoted := 0, 1, false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '[' || b == '{':
			depth, values = depth+1, values+1
		case b == ']' || b == '}':
			depth--
		case b == ',':
			values++
		}
		if depth > maxDepth || values > maxValues {
			return api.Errorf(api.CodeTooLarge, "the request's body is nested over %d deep, or has over %d values", maxDepth, maxValues).
				Hintf("Send JSON as /openapi.json describes it, and long lists on a run's input.")
		}
	}
	return nil
}

func errBodyTooLarge() *api.Error {
	return api.Errorf(api.CodeTooLarge, "the request's body is over %d MiB", maxBody>>20).Hintf("Send large input on a run's stream.")
}

func errOpenBodyTooLarge() *api.Error {
	return api.Errorf(api.CodeTooLarge, "the request's body is over %d KiB", maxOpenBody>>10).Hintf("Send only the sign-in's code.")
}
