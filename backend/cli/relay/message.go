package relay

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// JSON-RPC's codes.
const (
	codeParse    = -32700
	codeInvalid  = -32600
	codeNoMethod = -32601
	codeRefused  = -32000
)

// message is as much of one as the relay needs to know.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
}

type params struct {
	Name       string          `json:"name"`
	URI        string          `json:"uri"`
	RequestID  json.RawMessage `json:"requestId"`
	ClientInfo clientInfo      `json:"clientInfo"`
	// From 2026-07-28 there is no handshake, and each request says this of itself.
	Meta struct {
		Revision   string     `json:"io.modelcontextprotocol/protocolVersion"`
		ClientInfo clientInfo `json:"io.modelcontextprotocol/clientInfo"`
	} `json:"_meta"`
}

type clientInfo struct {
	Name string `json:"name"`
}

// params leaves it to the manager to refuse those of the wrong type.
func (m message) params() (p params) {
	_ = json.Unmarshal(m.Params, &p)
	return p
}

// keyOf spells equal ids alike. It is "" for what is no id.
func keyOf(id json.RawMessage) string {
	var value any
	_ = json.Unmarshal(id, &value)
	switch value.(type) {
	case string, float64:
		key, _ := json.Marshal(value)
		return string(key)
	}
	return ""
}

// split returns the messages of a line, or of a reply. The oldest revisions have batches.
func split(data []byte) (parts []json.RawMessage, batch bool) {
	if json.Unmarshal(data, &parts) == nil {
		return parts, true
	}
	return []json.RawMessage{data}, false
}

// headerOf returns what HTTP must repeat of a message. Agreed is the handshake's revision, if there was one.
func headerOf(m message, p params, agreed string) http.Header {
	header := http.Header{}
	if p.Meta.Revision == "" {
		if agreed != "" && m.Method != "initialize" {
			header.Set("Mcp-Protocol-Version", headerValue(agreed))
		}
		return header
	}
	header.Set("Mcp-Protocol-Version", headerValue(p.Meta.Revision))
	header.Set("Mcp-Method", headerValue(m.Method))
	switch m.Method {
	case "tools/call", "prompts/get":
		header.Set("Mcp-Name", headerValue(p.Name))
	case "resources/read":
		header.Set("Mcp-Name", headerValue(p.URI))
	}
	return header
}

// headerValue encodes only what a header cannot hold, since the manager compares names as they arrive.
func headerValue(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) || strings.TrimSpace(text) != text {
		return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}

// agentName makes a name for lists and logs of what a client calls itself.
func agentName(text string) string {
	name := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " "))
	return string(name[:min(len(name), 100)])
}

// fault is a JSON-RPC error.
type fault struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    map[string]any `json:"data,omitempty"`
}

// faultOf puts the hint in the message, which is all that most clients show.
func faultOf(err error) fault {
	known, ok := errors.AsType[*api.Error](err)
	if !ok {
		return fault{Code: codeRefused, Message: err.Error()}
	}
	return fault{codeRefused, strings.TrimSpace(known.Detail + ". " + known.Hint), map[string]any{"code": known.Code, "hint": known.Hint}}
}

// failure is the reply to a request that failed. Why is a fault, or the manager's own error.
func failure(id json.RawMessage, why any) json.RawMessage {
	if keyOf(id) == "" {
		id = nil
	}
	reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": why})
	return reply
}
