//go:build linux

package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"dsh-retry-five/fixtures/dshtest"
)

// A script makes the model's replies. Each has 20 pieces of text and, but for a
// conversation's last, a tool call. It refuses the first probe.
type script struct {
	steps            int
	requests, probes atomic.Int32
}

func (s *script) reply(w http.ResponseWriter, body string) {
	step := s.steps
	if !strings.Contains(body, `"probe"`) {
		s.requests.Add(1)
		step = strings.Count(body, `"echoed"`) + 1
	} else if s.probes.Add(1) == 1 {
		dshtest.Status(http.StatusUnauthorized)(w, body)
		return
	}

	events := slices.Repeat([]dshtest.Object{dshtest.Delta(dshtest.Object{"content": "word "}, nil)}, 20)
	finish := "stop"
	if step < s.steps {
		events = append(events, dshtest.ToolCall(fmt.Sprint("call_", step), "echo", dshtest.Object{"text": "a few words"}))
		finish = "tool_calls"
	}
	dshtest.Stream(append(events, dshtest.Delta(dshtest.Object{}, finish))...)(w, body)
}
