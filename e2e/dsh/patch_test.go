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
	"dsh-retry-five/fixtures/dshtest"
)

func TestThePatch(t *testing.T) {
	t.Parallel()
	thePatch(t, dshtest.Install(t, fixtures.V021, t.TempDir()))
}

func thePatch(t *testing.T, a dshtest.App) {
	chat := converse(t, a)
	a.RetryFive(t, "apply")
	t.Run("patched", func(t *testing.T) { scenarios(t, a, chat) })
	a.RetryFive(t, "restore")
	t.Run("restored", func(t *testing.T) { chat.reopen(t, a, dshtest.FailsAfter(1)) })
}

// scenarios checks that the patched app retries as it should.
func scenarios(t *testing.T, a dshtest.App, chat *conversation) {
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"a tool runs once, and the next step recovers on its request 3": func(t *testing.T) {
			u, echo := dshtest.NewUser(t), dshtest.Object{"command": "echo ran >> runs", "description": "Leave a line"}
			m := dshtest.Serve(t, dshtest.Call("bash", echo), dshtest.Status(401), dshtest.CallThenFail("bash", echo), dshtest.Answer("done"))
			a.Start(t, u, m, "hello").Ends(t, dshtest.Ending{Requests: 4, Answer: "done"})
			if runs, err := os.ReadFile(filepath.Join(u.Work, "runs")); string(runs) != "ran\n" {
				t.Errorf("the tool wrote %q (%v), want one line", runs, err)
			}
		},
		"a subagent gets 401 six times": func(t *testing.T) {
			delegates(t, a, 6)
		},
		"Ctrl-C during a wait": func(t *testing.T) {
			// The wait after the fourth request is about 4 s.
			m := dshtest.Serve(t, dshtest.Status(503))
			run := a.Start(t, dshtest.NewUser(t), m, "hello")
			dshtest.Eventually(t, "request 4", func() bool { return len(m.Requests()) >= 4 })
			time.Sleep(500 * time.Millisecond)
			fixtures.Check(t, run.Cmd.Process.Signal(os.Interrupt))
			run.Ends(t, dshtest.Ending{Requests: 4, Exit: 130})
		},
		"a conversation reopened": func(t *testing.T) {
			chat.reopen(t, a, dshtest.Ending{Requests: 2, Answer: "welcome back"})
		},
	})
}

// delegates wants a subagent to give up after so many requests, and its parent to go on.
func delegates(t *testing.T, a dshtest.App, requests int) {
	const parentTask, childTask = "the task of the parent", "the task of the child"
	args := dshtest.Object{"description": "Delegate", "prompt": childTask}
	if a.Release == fixtures.RC8 {
		args["run_in_background"] = false // Later releases have no choice, and wait before they exit.
	}
	var child atomic.Int32
	m := dshtest.Serve(t, dshtest.Call("subagent", args), func(w http.ResponseWriter, body string) {
		if strings.Contains(body, parentTask) {
			dshtest.Answer("the parent goes on")(w, body)
			return
		}
		child.Add(1)
		dshtest.Status(401)(w, body)
	})
	run := a.Start(t, dshtest.NewUser(t), m, parentTask)
	err := run.Cmd.Wait()
	got := fmt.Sprintf("%d requests of the child, %q, %v", child.Load(), run.Stdout.String(), err)
	if want := fmt.Sprintf("%d requests of the child, %q, <nil>", requests, "the parent goes on\n"); got != want {
		t.Errorf("got %s, want %s\n%s", got, want, &run.Stderr)
	}
}
