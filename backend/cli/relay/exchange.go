package relay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// maxReply is a variable for the tests.
var maxReply = 64 << 20

var errLongReply = errors.New("the reply is too long")

// An exchange is one line of the client's, and what answers it. Each request
// in it gets exactly one reply, unless it is cancelled.
type exchange struct {
	relay *Relay
	batch bool
	// key is that of its last request, or "".
	key string
	// waiting holds the ids that have no reply yet, by key.
	waiting map[string]json.RawMessage
	replies []json.RawMessage
	// revision is the one that the reply to a handshake chose.
	revision string
}

func (x *exchange) run(ctx context.Context, agent string, header http.Header, line []byte) {
	header.Set(api.AgentHeader, agent)
	response, err := x.relay.Post(ctx, header, line)
	if err == nil {
		defer response.Body.Close()
		// It is not sent again, since a tool may have run.
		err = unanswered(x.read(response))
	}
	if ctx.Err() == nil && (len(x.waiting) > 0 || response == nil) {
		x.fail(faultOf(err))
	}
}

// unanswered is the error of a request that the response has no reply to. Cause is nil if that ended in order.
func unanswered(cause error) error {
	if errors.Is(cause, errLongReply) {
		return api.Errorf(api.CodeTooLarge, "the manager's answer is over %d MiB", maxReply>>20).Hintf("Check whether the call took effect, and ask for less at a time.")
	}
	detail := "the manager did not finish its answer"
	if cause != nil {
		detail += ": " + cause.Error()
	}
	return api.Errorf(api.CodeUnavailable, "%s", detail).Hintf("Check whether the call took effect, and try again.")
}

// read returns what kept it from reading the response to its end.
func (x *exchange) read(response *http.Response) error {
	refused := response.StatusCode >= http.StatusMultipleChoices
	if !refused && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return x.readEvents(response.Body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(maxReply)+1))
	if len(body) > maxReply {
		return errLongReply
	}
	if !refused {
		x.deliver(body)
		return err
	}
	var m message
	var problem api.Error
	switch {
	case json.Unmarshal(body, &m) == nil && m.JSONRPC == "2.0" && m.Error != nil:
		x.answerAll(m.Error)
	case json.Unmarshal(body, &problem) == nil && problem.Code != "":
		f := faultOf(&problem)
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			f.Data["retry_after"] = seconds
		}
		x.fail(f)
	default:
		f := fault{Code: codeRefused, Message: response.Status + ": " + strings.TrimSpace(string(body[:min(len(body), 500)]))}
		// The MCP SDK refuses an older revision's unknown method, and a malformed request, in plain text.
		if bytes.HasPrefix(body, []byte("JSON RPC not handled")) {
			f.Code = codeNoMethod
		} else if response.StatusCode == http.StatusBadRequest {
			f.Code = codeInvalid
		}
		x.fail(f)
	}
	return err
}

// readEvents delivers server-sent events as they come.
func (x *exchange) readEvents(body io.Reader) error {
	var data []byte
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		if part, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			if len(data)+len(part) > maxReply {
				return errLongReply
			}
			data = append(append(data, part...), '\n')
		} else if len(lines.Bytes()) == 0 {
			x.deliver(data)
			data = nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLongReply
	}
	return lines.Err()
}

// deliver passes on the server's own messages, and keeps the replies that are awaited.
func (x *exchange) deliver(data []byte) {
	parts, _ := split(data)
	for _, part := range parts {
		var m message
		if json.Unmarshal(part, &m) != nil || m.JSONRPC != "2.0" {
			continue
		}
		if key := keyOf(m.ID); m.Method != "" {
			x.relay.write(part)
		} else if x.waiting[key] != nil {
			var result struct{ ProtocolVersion string }
			_ = json.Unmarshal(m.Result, &result)
			x.replies, x.revision = append(x.replies, part), result.ProtocolVersion
			delete(x.waiting, key)
		}
	}
}

func (x *exchange) fail(f fault) {
	x.relay.Warn(f.Message)
	x.answerAll(f)
}

func (x *exchange) answerAll(why any) {
	for _, id := range x.waiting {
		x.replies = append(x.replies, failure(id, why))
	}
	clear(x.waiting)
}

// finish writes the replies.
func (x *exchange) finish() {
	switch {
	case len(x.replies) == 0:
	case x.batch:
		all, _ := json.Marshal(x.replies)
		x.relay.write(all)
	default:
		x.relay.write(x.replies[0])
	}
}
