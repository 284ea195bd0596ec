package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// codingModels is a scripted model of both providers. It has one shell command run, and then says done.
type codingModels struct {
	command string

	mu sync.Mutex
	// keys and bodies hold all that each host was sent.
	keys, bodies map[string]string
}

func (m *codingModels) seen(host string) (keys, bodies string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.keys[host], m.bodies[host]
}

func (m *codingModels) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 16<<20))
	host, _, _ := strings.Cut(r.Host, ":")
	m.mu.Lock()
	m.keys[host] += r.Header.Get("X-Api-Key") + " " + r.Header.Get("Authorization") + "\n"
	m.bodies[host] += string(body)
	m.mu.Unlock()
	send := func(kind string, event apiObject) {
		w.Header().Set("Content-Type", "text/event-stream")
		event["type"] = kind
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
		w.(http.Flusher).Flush()
	}
	switch {
	case r.Header.Get("Upgrade") != "":
		// Codex then falls back to plain requests.
		w.WriteHeader(http.StatusUpgradeRequired)
	case r.URL.Path == "/v1/messages":
		m.anthropic(send, string(body))
	case r.URL.Path == "/v1/responses":
		m.openAI(send, string(body))
	default:
		http.NotFound(w, r)
	}
}

func (m *codingModels) anthropic(send func(string, apiObject), request string) {
	usage := apiObject{"input_tokens": 1, "output_tokens": 1}
	block, delta, stop := apiObject{"type": "text", "text": ""}, apiObject{"type": "text_delta", "text": "All done."}, "end_turn"
	if strings.Contains(request, `"name":"Bash"`) && !strings.Contains(request, `"type":"tool_result"`) {
		input, _ := json.Marshal(apiObject{"command": m.command})
		block = apiObject{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": apiObject{}}
		delta, stop = apiObject{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	send("message_start", apiObject{"message": apiObject{
		"id": fmt.Sprint("msg_", len(request)), "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
	}})
	send("content_block_start", apiObject{"index": 0, "content_block": block})
	send("content_block_delta", apiObject{"index": 0, "delta": delta})
	send("content_block_stop", apiObject{"index": 0})
	send("message_delta", apiObject{"delta": apiObject{"stop_reason": stop}, "usage": usage})
	send("message_stop", apiObject{})
}

func (m *codingModels) openAI(send func(string, apiObject), request string) {
	item := apiObject{"type": "message", "role": "assistant", "content": []any{apiObject{"type": "output_text", "text": "All done."}}}
	if !strings.Contains(request, `"type":"function_call_output"`) {
		arguments, _ := json.Marshal(apiObject{"cmd": m.command, "yield_time_ms": 30_000})
		item = apiObject{"type": "function_call", "call_id": "call_1", "name": "exec_command", "arguments": string(arguments)}
	}
	response := apiObject{"id": fmt.Sprint("resp_", len(request))}
	send("response.created", apiObject{"response": response})
	send("response.output_item.done", apiObject{"item": item})
	send("response.completed", apiObject{"response": response})
}
