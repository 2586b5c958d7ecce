//go:build linux

package dsh_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A model is a loopback server that speaks chat completions, and keeps what it was sent.
type model struct {
	url string

	mu     sync.Mutex
	bodies []string
}

// A reply answers a request whose body is given.
type reply func(w http.ResponseWriter, body string)

// serve starts a model that gives the replies in order, and then repeats the last.
func serve(t *testing.T, replies ...reply) *model {
	m := &model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A request that was cut off counts too.
		m.mu.Lock()
		m.bodies = append(m.bodies, string(body))
		next := replies[min(len(m.bodies), len(replies))-1]
		m.mu.Unlock()
		next(w, string(body))
	}))
	t.Cleanup(server.Close)
	m.url = server.URL + "/v1"
	return m
}

func (m *model) requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.bodies)
}

type object = map[string]any

func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// refusal is the message of each error that the model reports.
const refusal = "the loopback model says no"

func status(code int) reply {
	return func(w http.ResponseWriter, _ string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprint(w, jsonText(object{"error": object{"message": refusal}}))
	}
}

func stream(events ...object) reply {
	return func(w http.ResponseWriter, _ string) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", jsonText(event))
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func delta(content object, finish any) object {
	return object{"choices": []object{{"index": 0, "delta": content, "finish_reason": finish}}}
}

func answer(text string) reply {
	return stream(delta(object{"role": "assistant", "content": text}, nil), delta(object{}, "stop"))
}

func toolCall(id, tool string, args object) object {
	call := object{"index": 0, "id": id, "type": "function", "function": object{"name": tool, "arguments": jsonText(args)}}
	return delta(object{"role": "assistant", "tool_calls": []object{call}}, nil)
}

func call(tool string, args object) reply {
	return stream(toolCall("call_1", tool, args), delta(object{}, "tool_calls"))
}

// callThenFail sends a whole tool call, and then an error in place of the stream's end.
func callThenFail(tool string, args object) reply {
	return stream(toolCall("call_2", tool, args), object{"error": object{"message": refusal}})
}
