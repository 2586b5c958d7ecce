//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

// A model speaks chat completions. Each reply has 20 pieces of text and, but
// for a conversation's last, a tool call. It refuses the first probe.
type model struct {
	steps            int
	requests, probes atomic.Int32
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A request that is cut off spoils the count, which is checked.
	step := m.steps
	if !bytes.Contains(body, []byte(`"probe"`)) {
		m.requests.Add(1)
		step = bytes.Count(body, []byte(`"echoed"`)) + 1
	} else if m.probes.Add(1) == 1 {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta, finish string) {
		fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finish)
	}
	for range 20 {
		send(`{"content":"word "}`, "null")
	}
	if step < m.steps {
		const call = `{"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":"echo","arguments":"{\"text\":\"a few words\"}"}}]}`
		send(fmt.Sprintf(call, step), `"tool_calls"`)
	} else {
		send("{}", `"stop"`)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
