package swap

import (
	"encoding/base64"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// maxSwaps bounds how much a request can grow.
const maxSwaps = 32

// swapHeaders puts each value in place of its placeholder.
func (x *exchange) swapHeaders(header http.Header) error {
	secrets := x.Secrets()
	for name, lines := range header {
		for i, line := range lines {
			scheme, text := "", line
			if name == "Authorization" {
				scheme, text = decodeBasic(line)
			}
			swapped, err := x.swap(text, secrets)
			if err != nil {
				return err
			}
			if scheme == "" {
				lines[i] = swapped
			} else if swapped != text {
				encoded := base64.StdEncoding.EncodeToString([]byte(swapped))
				lines[i], x.logins = scheme+" "+encoded, append(x.logins, []byte(strings.TrimRight(encoded, "=")))
			}
			if !httpguts.ValidHeaderFieldValue(lines[i]) {
				return api.Errorf(api.CodeInvalidRequest, "the secret in its %.80s header has a line break or a control character, which no header can carry", name).
					Hintf("Set it again without, or hand it over with --secret NAME:file.")
			}
		}
	}
	return nil
}

// decodeBasic returns no scheme, and the line itself, unless it is Basic auth.
func decodeBasic(line string) (scheme, text string) {
	scheme, encoded, _ := strings.Cut(line, " ")
	login, err := base64.RawStdEncoding.DecodeString(strings.Trim(encoded, " ="))
	// A placeholder can pass for base64, but hardly for a login.
	if !strings.EqualFold(scheme, "Basic") || err != nil || !utf8.Valid(login) {
		return "", line
	}
	return scheme, string(login)
}

func (x *exchange) swap(text string, secrets []Secret) (string, error) {
	var pairs []string
	for _, secret := range secrets {
		count := strings.Count(text, secret.Placeholder)
		if count == 0 || secret.Placeholder == "" {
			continue
		}
		if x.swaps += count; x.swaps > maxSwaps {
			return "", api.Errorf(api.CodeInvalidRequest, "its request has more than %d placeholders", maxSwaps).Hintf("Send each where it is needed.")
		}
		value, err := x.value(secret.Name)
		if err != nil {
			return "", err
		}
		pairs = append(pairs, secret.Placeholder, value)
	}
	if pairs == nil {
		return text, nil
	}
	return strings.NewReplacer(pairs...).Replace(text), nil
}

func (x *exchange) value(name string) (string, error) {
	if value, known := x.values[name]; known {
		return value, nil
	}
	if !x.secure && !x.local {
		return "", api.Errorf(api.CodeForbidden, "secret %s would leave this computer unencrypted, so nothing was sent", name).Hintf("Use an https:// address.")
	}
	if strings.EqualFold(x.in.Method, http.MethodTrace) {
		return "", api.Errorf(api.CodeForbidden, "TRACE asks the server to send secret %s back, so nothing was sent", name).Hintf("Use another method.")
	}
	value, err := x.Value(x.in.Context(), name)
	if err == nil {
		x.values[name] = value
		x.Sent.add(value)
	}
	return value, err
}

// keepReadable asks for no reply that could not be masked.
func keepReadable(header http.Header) {
	encoding := "identity"
	// A range of compressed bytes cannot be unpacked.
	if strings.Contains(strings.ToLower(header.Get("Accept-Encoding")), "gzip") && header.Get("Range") == "" {
		encoding = "gzip"
	}
	header.Set("Accept-Encoding", encoding)
	header.Del("Sec-WebSocket-Extensions")
	header.Del("Grpc-Accept-Encoding")
	if !strings.EqualFold(header.Get("Upgrade"), "websocket") {
		header.Del("Upgrade")
	}
}
