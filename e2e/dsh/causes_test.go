//go:build browser && linux

package dsh_test

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// /retries names the cause where the chat hides it. The patch is alone here, and
// one conversation is from before this DSH started.
func TestBrowserCauses(t *testing.T) {
	t.Parallel()
	a, u := webApp(t), dshtest.NewUser(t)
	a.RetryFive(t, "apply", "--no-test")
	tasks := map[string]string{
		"mute": "想一个标题", "balance": "把这份报告翻译成英文", "overflow": "整理会议记录", "outage": "Tidy up this report",
	}
	thinks := dshtest.Serve(t, onlyThinks)
	finish(t, a, u, thinks, tasks["mute"])

	down := dshtest.Error(502, "Bad Gateway")
	summaries := dshtest.InOrder(down, down, down, down, down, down, dshtest.Answer("A summary of "+tasks["overflow"]))
	tooLong := dshtest.Error(400, "context_length_exceeded")
	steps := map[string]dshtest.Reply{
		tasks["balance"]:  dshtest.Error(403, "用户额度不足"),
		tasks["overflow"]: dshtest.InOrder(longAnswer, tooLong, tooLong, dshtest.Answer("整理好了")),
		tasks["outage"]:   down,
	}
	m := dshtest.Serve(t, func(w http.ResponseWriter, body string) {
		if dshtest.AsksForASummary(body) {
			summaries(w, body)
			return
		}
		for task, reply := range steps {
			if strings.Contains(body, task) {
				reply(w, body)
			}
		}
	})
	browse(t, serveWeb(t, a, u, m), "causes.mjs", dshtest.Object{"tasks": tasks})
	wantRequests(t, thinks, 3, 0)
	wantRequests(t, m, 6+4+6, 7)

	// history says the same of the logs that this has left.
	history := exec.CommandContext(t.Context(), fixtures.Must(t, dshtest.Program), "history", "--json", "--home", u.Home, a.Root)
	history.Env = []string{"HOME=" + t.TempDir()}
	report, err := fixtures.Run(history)
	fixtures.Check(t, err)
	for _, cause := range []string{"gave no answer", "while DSH made a summary", "balance or quota is spent", "network was down"} {
		if strings.Count(report, cause) != 1 {
			t.Errorf("history does not say %q once:\n%s", cause, report)
		}
	}
}
