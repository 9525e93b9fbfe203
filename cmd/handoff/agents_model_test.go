package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// A move is one reply of the scripted model: a call of a tool, a message, or a usage limit.
type move struct {
	tool    string
	input   any // a string for one of Codex's freeform tools
	message string
	isLimit bool
}

// A scriptedModel makes its moves in order, over Anthropic's Messages API or OpenAI's Responses API.
type scriptedModel struct {
	sync.Mutex
	moves []move
	// heard holds the request that each move answered.
	heard []string
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := string(must(io.ReadAll(r.Body)))
	isResponses := strings.HasSuffix(r.URL.Path, "/responses")
	if r.Method != http.MethodPost || (!isResponses && !strings.HasSuffix(r.URL.Path, "/messages")) {
		http.NotFound(w, r)
		return
	}
	next, id := m.next(body)
	if next.isLimit {
		w.Header().Set("x-should-retry", "false")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, `{"type": "error", "error": {"type": "usage_limit_reached", "message": "You have hit your limit"}}`)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, must(json.Marshal(event)))
	}
	if isResponses {
		next.asResponse(id, send)
	} else {
		next.asMessage(id, send)
	}
}

func (m *scriptedModel) next(request string) (next move, id string) {
	m.Lock()
	defer m.Unlock()
	// A request without tools asks for a title or a summary.
	if len(gjson.Get(request, "tools").Array()) == 0 {
		return move{message: "Work on the total"}, "aside"
	}
	m.heard = append(m.heard, request)
	return m.moves[min(len(m.heard), len(m.moves))-1], fmt.Sprint("move", len(m.heard))
}

func (v move) asMessage(id string, send func(string, object)) {
	block := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": v.message}
	reason := "end_turn"
	if v.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": v.tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": string(must(json.Marshal(v.input)))}
		reason = "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	send("message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
	}})
	send("content_block_start", object{"index": 0, "content_block": block})
	send("content_block_delta", object{"index": 0, "delta": delta})
	send("content_block_stop", object{"index": 0})
	send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": usage})
	send("message_stop", object{})
}

func (v move) asResponse(id string, send func(string, object)) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": v.message}}}
	if text, isFreeform := v.input.(string); isFreeform {
		item = object{"type": "custom_tool_call", "call_id": id, "name": v.tool, "input": text}
	} else if v.tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": v.tool, "arguments": string(must(json.Marshal(v.input)))}
		if namespace, name, found := strings.Cut(v.tool, "."); found {
			item["namespace"] = namespace
			item["name"] = name
		}
	}
	send("response.created", object{"response": object{"id": id}})
	send("response.output_item.done", object{"item": item})
	send("response.completed", object{"response": object{"id": id}})
}
