//go:build linux

package dsh_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

func TestThePatch(t *testing.T) {
	t.Parallel()
	bothReleases(func(t *testing.T, a app) {
		chat := a.converse(t)
		t.Run("before", func(t *testing.T) { a.scenarios(t, chat, false) })
		a.retryFive(t, "apply")
		t.Run("patched", func(t *testing.T) { a.scenarios(t, chat, true) })
		a.retryFive(t, "restore")
		t.Run("restored", func(t *testing.T) { a.scenarios(t, chat, false) })
	})(t)
}

// scenarios checks that the app retries as ours does if patched, and as DSH does if not.
func (a app) scenarios(t *testing.T, chat *conversation, patched bool) {
	want := struct{ refused, recovers, tool, reopened ending }{failsAfter(1), failsAfter(1), failsAfter(2), failsAfter(1)}
	if patched {
		want.refused = failsAfter(6)
		want.recovers = ending{requests: 3, answer: "recovered"}
		want.tool = ending{requests: 4, answer: "done"}
		want.reopened = ending{requests: 2, answer: "welcome back"}
	}
	sideBySide(t, map[string]func(*testing.T){
		"401": func(t *testing.T) {
			a.refused(t, newUser(t), want.refused.requests)
		},
		"recovers on request 3": func(t *testing.T) {
			m := serve(t, status(401), status(401), answer("recovered"))
			a.start(t, newUser(t), m, "hello").ends(t, want.recovers)
		},
		"a tool runs once": func(t *testing.T) {
			u, echo := newUser(t), object{"command": "echo ran >> runs", "description": "Leave a line"}
			m := serve(t, call("bash", echo), status(401), callThenFail("bash", echo), answer("done"))
			a.start(t, u, m, "hello").ends(t, want.tool)
			if runs, err := os.ReadFile(filepath.Join(u.work, "runs")); string(runs) != "ran\n" {
				t.Errorf("the tool wrote %q (%v), want one line", runs, err)
			}
		},
		"subagent": func(t *testing.T) {
			a.delegates(t, want.refused.requests)
		},
		"Ctrl-C during a wait": func(t *testing.T) {
			// DSH retries a 503 by itself too. Both wait about 4 s after the fourth.
			m := serve(t, status(503))
			run := a.start(t, newUser(t), m, "hello")
			eventually(t, "request 4", func() bool { return len(m.requests()) >= 4 })
			time.Sleep(500 * time.Millisecond)
			check(t, run.cmd.Process.Signal(os.Interrupt))
			run.ends(t, ending{requests: 4, exit: 130})
		},
		"a conversation reopened": func(t *testing.T) {
			chat.reopen(t, a, want.reopened)
		},
	})
}

// delegates wants a subagent to give up after so many requests, and its parent to go on.
func (a app) delegates(t *testing.T, requests int) {
	const parentTask, childTask = "the task of the parent", "the task of the child"
	args := object{"description": "Delegate", "prompt": childTask}
	if a.release == fixtures.RC8 {
		args["run_in_background"] = false // Later releases have no choice, and wait before they exit.
	}
	var child atomic.Int32
	m := serve(t, call("subagent", args), func(w http.ResponseWriter, body string) {
		if strings.Contains(body, parentTask) {
			answer("the parent goes on")(w, body)
			return
		}
		child.Add(1)
		status(401)(w, body)
	})
	run := a.start(t, newUser(t), m, parentTask)
	err := run.cmd.Wait()
	got := fmt.Sprintf("%d requests of the child, %q, %v", child.Load(), run.stdout.String(), err)
	if want := fmt.Sprintf("%d requests of the child, %q, <nil>", requests, "the parent goes on\n"); got != want {
		t.Errorf("got %s, want %s\n%s", got, want, &run.stderr)
	}
}
