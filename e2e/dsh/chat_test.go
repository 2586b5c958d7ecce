//go:build browser && linux

package dsh_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dsh-retry-five/fixtures/dshtest"
)

// longAnswer is worth a summary.
var longAnswer = dshtest.Answer("A long answer." + strings.Repeat(" word", 300))

// blip answers at length, and then refuses the first request for a summary.
func blip() []dshtest.Reply {
	return []dshtest.Reply{longAnswer, dshtest.Status(502), dshtest.Answer("A summary.")}
}

func wantRequests(t *testing.T, m *dshtest.Model, steps, summaries int) {
	t.Helper()
	all := m.Requests()
	others := len(slices.DeleteFunc(slices.Clone(all), dshtest.AsksForASummary))
	if others != steps || len(all)-others != summaries {
		t.Errorf("%d requests for steps and %d for summaries, want %d and %d", others, len(all)-others, steps, summaries)
	}
}

func TestBrowserChat(t *testing.T) {
	t.Parallel()
	t.Run("unpatched", func(t *testing.T) {
		t.Parallel()
		m := dshtest.Serve(t, blip()...)
		browse(t, serveWeb(t, webApp(t), dshtest.NewUser(t), m), "chat-alone.mjs", nil)
		wantRequests(t, m, 1, 1)
	})
	t.Run("llm-retry disabled", func(t *testing.T) {
		t.Parallel()
		a, u, m := webApp(t), dshtest.NewUser(t), dshtest.Serve(t, dshtest.Status(401))
		a.Plugin(t, u, "apply", "--no-test")
		u.Rows = "- { id: llm-retry, disabled: true }\n"
		browse(t, serveWeb(t, a, u, m), "chat-off.mjs", nil)
		wantRequests(t, m, 1, 0)
	})
	t.Run("plugin", chatWithRetries)
}

// chatWithRetries plays chat.mjs, which sets a patience of one minute, and presses Stop in the fifth wait.
func chatWithRetries(t *testing.T) {
	t.Parallel()
	a, u := webApp(t), dshtest.NewUser(t)
	a.Plugin(t, u, "apply", "--no-test")

	// A retry is refused only once the script has seen its number in the chat, since the first is soon gone.
	seen := make(chan struct{}, 5)
	witness := dshtest.Serve(t, func(http.ResponseWriter, string) { seen <- struct{}{} })

	var mu sync.Mutex
	var refused time.Time
	var waits []time.Duration
	outage := func(w http.ResponseWriter, body string) {
		mu.Lock()
		defer mu.Unlock()
		if !refused.IsZero() {
			waits = append(waits, time.Since(refused))
			select {
			case <-seen:
			case <-t.Context().Done():
			}
		}
		refused = time.Now()
		dshtest.Status(503)(w, body)
	}
	m := dshtest.Serve(t, append(blip(), outage)...)
	browse(t, serveWeb(t, a, u, m), "chat.mjs", dshtest.Object{"witness": witness.URL})

	wantRequests(t, m, 1+5, 2)
	mu.Lock()
	defer mu.Unlock()
	for i, want := range []time.Duration{450 * time.Millisecond, 5 * time.Second, 6 * time.Second, 18 * time.Second}[:min(4, len(waits))] {
		if waits[i] < want { // Jitter may shorten only the first, which is the default one.
			t.Errorf("wait %d took %v, want at least %v", i+1, waits[i], want)
		}
	}
}
