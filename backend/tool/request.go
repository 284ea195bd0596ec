package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// protocol is the version of the lines on a sandbox's socket.
	protocol = 1
	maxDepth = 64
)

// Request is a line from a sandbox's socket: a call, or a wish for the list.
type Request struct {
	Version   int            `json:"v"`
	List      bool           `json:"list"`
	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
}

// ParseRequest reads the arguments once, so that a policy, a person and the server cannot each find others in them.
func ParseRequest(line []byte) (r Request, err error) {
	const hint = `Send one line, such as {"v": 1, "server": "NAME", "tool": "NAME", "arguments": {}}.`
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(line, []byte("\ufeff"))))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&r); err == nil {
		if _, end := decoder.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("more follows the object")
		}
	}
	if r.Arguments == nil {
		r.Arguments = map[string]any{}
	}
	switch {
	case err != nil:
		return r, invalid("the request cannot be read: %.200s", err.Error()).Hintf(hint)
	case r.Version != protocol:
		return r, invalid("the request is of version %d, and the manager knows only %d", r.Version, protocol).Hintf(hint)
	case r.List:
		return r, nil
	case r.Tool == "" || len(r.Tool) > maxToolName:
		return r, invalid("a tool's name has 1 to %d bytes", maxToolName).Hintf(hint)
	}
	if r.Server, err = parseName(r.Server); err != nil {
		return r, err
	}
	return r, checkValue(r.Arguments, maxDepth)
}

func checkValue(value any, depth int) (err error) {
	if depth < 0 {
		return api.Errorf(api.CodeTooLarge, "the arguments are nested over %d deep", maxDepth).Hintf("Send them flatter.")
	}
	switch v := value.(type) {
	case json.Number:
		// A policy would have to work out all its digits.
		if _, exponent, _ := strings.Cut(strings.ToLower(string(v)), "e"); len(v) > 400 || len(exponent) > 4 {
			return api.Errorf(api.CodeTooLarge, "a number in the arguments is too long").Hintf("Send it as a string.")
		}
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			err = checkValue(v[i], depth-1)
		}
	case map[string]any:
		for _, member := range v {
			if err == nil {
				err = checkValue(member, depth-1)
			}
		}
	}
	return err
}

// Name is SERVER.TOOL, as patterns match it.
func (r Request) Name() string { return r.Server + "." + r.Tool }

// ShownName quotes a tool's name that could pass for more than a name.
func (r Request) ShownName() string {
	if strings.Trim(r.Tool, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./") != "" {
		return r.Server + "." + strconv.QuoteToASCII(r.Tool)
	}
	return r.Name()
}

// Encode returns JSON on one line, without its end.
func Encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
