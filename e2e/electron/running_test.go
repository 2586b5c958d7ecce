//go:build electron && linux

package electron

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

func TestARunningApp(t *testing.T) {
	t.Parallel()
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"takes the hook": func(t *testing.T) {
			a := install(t, fixtures.Packed)
			finish := a.startTask(t)
			a.expect(t, outcome{Exit: 1, Refusal: "app-running"}, "apply", "--no-test", "--route", "archive")
			a.expect(t, outcome{Patched: true, Changed: true, Running: true, Route: "hook"}, "apply", "--no-test")
			finish()
		},
		"is waited for": func(t *testing.T) {
			a := install(t, fixtures.Packed)
			finish := a.startTask(t)
			apply := a.ours(t, "apply", "--no-test", "--route", "archive", "--wait")
			pipe, err := apply.StderrPipe()
			fixtures.Check(t, err)
			fixtures.Check(t, apply.Start())
			stderr := bufio.NewReader(pipe)
			if line, err := stderr.ReadString('\n'); !strings.HasPrefix(line, "Waiting for you to quit DSH") {
				t.Fatalf("apply said %q (%v), want it to wait", line, err)
			}
			a.expect(t, outcome{Exit: 3, Running: true, Route: "hook"}, "status")
			finish()
			rest, _ := io.ReadAll(stderr) // Wait gives the error.
			if err := apply.Wait(); err != nil {
				t.Fatalf("apply: %v\n%s", err, rest)
			}
			a.expect(t, outcome{Patched: true, Route: "archive"}, "status")
		},
	})
}

// startTask leaves the app waiting for the model. finish lets the model reply, and
// wants the task to go on through a tool to its answer, and the app to quit.
func (a app) startTask(t *testing.T) (finish func()) {
	t.Helper()
	reply := make(chan struct{})
	model := dshtest.Serve(t, func(w http.ResponseWriter, body string) {
		select {
		case <-reply:
			dshtest.Call("write", dshtest.Object{"file_path": "结果.txt", "content": "好了"})(w, body)
		case <-t.Context().Done():
		}
	}, dshtest.Answer("好了"))
	task := a.Start(t, a.user, model, "你好")
	dshtest.Eventually(t, "the first request", func() bool { return len(model.Requests()) > 0 })
	return func() {
		t.Helper()
		close(reply)
		task.Ends(t, dshtest.Ending{Requests: 2, Answer: "好了"})
		if got := fixtures.Snapshot(t, a.user.Work)["结果.txt"].Data; got != "好了" {
			t.Errorf("the tool wrote %q", got)
		}
	}
}
