//go:build linux

package dsh_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
	"dsh-retry-five/fixtures/stored"
)

// secret starts each text that must stay in the logs.
const secret = "hunter2"

// A past is what history should say of a home, apart from the number of turns.
type past struct {
	Rescued, Exhausted, Unprotected, OtherErrors int
	Unanswered                                   int
	Retries, WastedTokens                        int
	Logs, Unreadable, Unknown                    int
	Lost, UnansweredTurns                        []lostTurn
}

type lostTurn struct {
	Provider, Code, Advice string
	Attempts               int
}

func (p *past) lose(count *int, turn lostTurn) {
	*count++
	p.Lost = slices.Insert(p.Lost, 0, turn)
}

// check runs the program in every way that shows the history, and compares.
func (p *past) check(t *testing.T, a dshtest.App, u dshtest.User) (shown string) {
	t.Helper()
	run := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), fixtures.Must(t, dshtest.Program), append(args, a.Root)...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "DSH_HOME=" + u.Home}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		for _, private := range []string{secret, dshtest.Refusal, "127.0.0.1", os.TempDir(), t.Name()} {
			if strings.Contains(string(out), private) {
				t.Errorf("%v shows %q:\n%s", args, private, out)
			}
		}
		return string(out)
	}
	var got struct {
		History struct {
			past
			Turns int
		}
	}
	fixtures.Check(t, json.Unmarshal([]byte(run("history", "--json")), &got))
	if got, want := fmt.Sprintf("%+v", got.History.past), fmt.Sprintf("%+v", *p); got != want {
		t.Fatalf("history says\n%s, want\n%s", got, want)
	}
	if want := turnsIn(t, logsOf(t, u)); got.History.Turns != want {
		t.Errorf("history counts %d turns, want %d", got.History.Turns, want)
	}
	shown = run("history") + run("history", "--lang", "zh")
	t.Log("\n" + shown)
	if text, want := run("diagnose", "--no-test"), fmt.Sprintf("rescued %d, exhausted %d,", p.Rescued, p.Exhausted); !strings.Contains(text, want) {
		t.Errorf("diagnose lacks %q:\n%s", want, text)
	}
	return shown
}

// logsOf returns the text of every log in a home, the files that a migration left included.
func logsOf(t *testing.T, u dshtest.User) string {
	names, err := filepath.Glob(filepath.Join(u.Home, "sessions", "*", "*", "*.zstd"))
	fixtures.Check(t, err)
	var text []byte
	for _, name := range names {
		packed, err := os.ReadFile(name)
		fixtures.Check(t, err)
		text, err = zstd.DecodeTo(text, packed)
		fixtures.Check(t, err)
	}
	return string(text)
}

// turnsIn counts turns in another way than history does: copies of a turn have
// one number and one time. The count cannot be foretold, since a subagent that
// reports late starts a turn in its parent.
func turnsIn(t *testing.T, logs string) int {
	type end struct {
		Type string
		Time int64
		Data struct{ Turn int }
	}
	seen := map[end]bool{}
	for line := range strings.Lines(logs) {
		var event end
		if fixtures.Check(t, json.Unmarshal([]byte(line), &event)); event.Type == "turn/end" {
			seen[event] = true
		}
	}
	return len(seen)
}

// billed is the end of a stream that reports 107 tokens, 30 of them from a cache.
var billed = dshtest.Object{"choices": []any{}, "usage": dshtest.Object{
	"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": dshtest.Object{"cached_tokens": 30},
}}

// breaksOff is a reply that fails in a way that DSH does not retry, after it has been billed.
var breaksOff = dshtest.Stream(
	dshtest.Delta(dshtest.Object{"content": secret + " in a reply"}, nil), billed,
	dshtest.Object{"error": dshtest.Object{"message": secret + " in an error, and " + dshtest.Refusal}})

// cutCall is a doubtful reply: its call's arguments stop short.
var cutCall = dshtest.Stream(dshtest.Delta(dshtest.Object{"tool_calls": []dshtest.Object{
	{"index": 0, "id": "call_cut", "type": "function", "function": dshtest.Object{"name": "read", "arguments": `{"file_path": `}},
}}, "tool_calls"), billed)

// onlyThinks is a doubtful reply with no answer in it.
var onlyThinks = dshtest.Stream(
	dshtest.Delta(dshtest.Object{"role": "assistant", "reasoning_content": secret + " in a thought"}, nil), dshtest.Delta(dshtest.Object{}, "stop"))

// delegating returns a model that gives the first replies, then hands a task to
// a subagent through tool, and then answers. The subagent gets child each time.
func delegating(t *testing.T, tool string, child dshtest.Reply, first ...dshtest.Reply) *dshtest.Model {
	task := "a task for " + tool
	call := dshtest.Stream(
		dshtest.ToolCall("call_"+tool, tool, dshtest.Object{"description": "a test", "prompt": task, "run_in_background": false}),
		dshtest.Delta(dshtest.Object{}, "tool_calls"), billed)
	return dshtest.Serve(t, append(first, call, func(w http.ResponseWriter, body string) {
		if strings.Contains(body, "call_"+tool) { // Only the parent has the call in its history.
			dshtest.Answer("done")(w, body)
		} else {
			child(w, body)
		}
	})...)
}

// finish runs a task whose number of requests cannot be foretold.
func finish(t *testing.T, a dshtest.App, u dshtest.User, m *dshtest.Model, args ...string) {
	t.Helper()
	if run := a.Start(t, u, m, args...); run.Cmd.Wait() != nil {
		t.Fatalf("dsh failed:\n%s", &run.Stderr)
	}
}

func TestHistory(t *testing.T) {
	t.Parallel()
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"of a home":                  dshtest.On(fixtures.V021, historyOfAHome),
		"of a relay with no balance": historyOfARelay,
		"of a patient task":          historyOfAPatientTask,
		"of an expired sign-in":      historyOfAnExpiredSignIn,
	})
}

func historyOfAHome(t *testing.T, a dshtest.App) {
	c := &conversation{User: dshtest.NewUser(t), turns: 2}
	u, want := c.User, &past{}

	// With the plugin as an earlier release stored it, and a subagent.
	fixtures.Check(t, stored.Second.Plugin(u.Home))
	finish(t, a, u, delegating(t, "subagent", dshtest.Answer("helped"), breaksOff), secret+" in a prompt")
	*want = past{Rescued: 1, Retries: 1, WastedTokens: 107, Logs: 2}
	want.check(t, a, u)
	saved, err := filepath.Glob(filepath.Join(u.Home, "sessions", "*", "session-*"))
	fixtures.Check(t, err)
	c.id = filepath.Base(saved[0])
	a.Plugin(t, u, "restore")

	// Patched. DSH alone would have taken the doubtful call, so getting past the
	// two failures after it is no rescue. A fork inherits the rescued turn, and
	// then loses its own.
	a.RetryFive(t, "apply", "--no-test")
	m := delegating(t, "subagent_fork", breaksOff, cutCall, breaksOff, dshtest.Status(503))
	if a.Release == fixtures.RC8 {
		c.askInWeb(t, a, m, "again")
	} else {
		finish(t, a, u, m, "--session-id", c.id, "again")
	}
	want.Retries += 3 + 5
	want.WastedTokens += (2 + 6) * 107
	want.Logs++
	want.lose(&want.Exhausted, lostTurn{"loopback", "PI_AI_ERROR", "unclear", 6})
	want.check(t, a, u)

	// The third doubtful reply stands.
	finish(t, a, u, dshtest.Serve(t, onlyThinks), "think")
	want.Retries += 2
	want.Logs++
	want.Unanswered, want.UnansweredTurns = 1, []lostTurn{{"loopback", "DOUBTFUL_REPLY", "no-answer", 3}}
	want.check(t, a, u)
	a.RetryFive(t, "restore")

	// Unpatched, DSH retries the 503 by itself.
	a.Start(t, u, dshtest.Serve(t, dshtest.Status(503), dshtest.Status(401)), "hello").Ends(t, dshtest.FailsAfter(2))
	want.Logs++
	want.lose(&want.Unprotected, lostTurn{"loopback", "AUTH", "may-be-off", 2})
	want.check(t, a, u)

	marks := []string{secret + " in a prompt", secret + " in a reply", secret + " in an error", "DOUBTFUL_REPLY"}
	if a.Release == fixtures.RC8 {
		// 0.2.1 migrates the conversation, which then overflows.
		a = unpatched(t)
		overflow := dshtest.Stream(dshtest.Object{"error": dshtest.Object{"message": "context_length_exceeded: " + dshtest.Refusal}})
		_ = a.Start(t, u, dshtest.Serve(t, overflow), "--session-id", c.id, "once more").Cmd.Wait() // It fails, as the history must say.
		want.lose(&want.OtherErrors, lostTurn{"loopback", "CONTEXT_WINDOW_EXCEEDED", "overflow", 1})
		want.check(t, a, u)
		marks = append(marks, `"seedLength"`, `"version":0`, `"version":4`)
	} else {
		marks = append(marks, `"inherited":true`)
	}
	for _, mark := range marks {
		if !strings.Contains(logsOf(t, u), mark) {
			t.Errorf("no log holds %s, so the test shows less than it should", mark)
		}
	}
}

func historyOfARelay(t *testing.T) {
	a, u := unpatched(t), dshtest.NewUser(t)
	a.Plugin(t, u, "apply", "--no-test")
	m := dshtest.Serve(t, dshtest.Status(502), dshtest.Error(403, "用户额度不足: "+dshtest.Refusal))
	a.Start(t, u, m, "hello").Ends(t, dshtest.FailsAfter(6))

	// A copy of the conversation adds a log, and nothing else.
	groups, err := filepath.Glob(filepath.Join(u.Home, "sessions", "*"))
	fixtures.Check(t, err)
	fixtures.Check(t, os.CopyFS(groups[0]+" - Copy", os.DirFS(groups[0])))
	want := &past{Retries: 5, Logs: 2}
	want.lose(&want.Exhausted, lostTurn{"loopback", "AUTH", "balance", 6})
	const counts = "      5  loopback  AUTH (HTTP 403)\n      1  loopback  SERVER (HTTP 502)\n"
	if shown := want.check(t, a, u); !strings.Contains(shown, counts) {
		t.Errorf("history lacks\n%s", counts)
	}
}

// The log shows that DSH waits as the patience command has said.
func historyOfAPatientTask(t *testing.T) {
	a, u := unpatched(t), dshtest.NewUser(t)
	a.Plugin(t, u, "apply", "--no-test")
	a.RetryFive(t, "patience", "--home", u.Home, "1分钟")
	down := dshtest.Status(503)
	a.Start(t, u, dshtest.Serve(t, down, down, down, dshtest.Answer("back")), "hello").Ends(t, dshtest.Ending{Requests: 4, Answer: "back"})
	(&past{Retries: 3, Logs: 1}).check(t, a, u)

	waits := regexp.MustCompile(`"delayMs":(\d+)`).FindAllStringSubmatch(logsOf(t, u), -1)
	for i, want := range []int{500, 5000, 6000} {
		if got, _ := strconv.Atoi(waits[i][1]); got < want*9/10 || got > want*11/10 {
			t.Errorf("wait %d is %d ms, want about %d", i+1, got, want)
		}
	}
}

// DSH answers a signed-in account's 401 by signing out, which cancels the task.
func historyOfAnExpiredSignIn(t *testing.T) {
	a, u := unpatched(t), dshtest.NewUser(t)
	m := dshtest.Serve(t, func(w http.ResponseWriter, body string) {
		if body == "" { // It asks for the list of models first.
			fmt.Fprint(w, `{"data":[{"id":"deepseek-flash","api_capabilities":{"anthropic_messages":{}}}]}`)
		} else {
			dshtest.Status(401)(w, body)
		}
	})
	origin := strings.TrimSuffix(m.URL, "/v1")
	u.Rows = fmt.Sprintf(`- { id: deepseek-account, disabled: false, config: { platformOrigin: '%[1]s', inferenceOrigin: '%[1]s', allowLoopbackHttp: true } }
- { id: credentials, disabled: false }
- { id: authorization, disabled: false }
- { id: llm-deepseek-account, disabled: false, config: { baseURL: '%[1]s' } }
- { id: agent-default-model, config: { provider: deepseek-account, model: deepseek-flash } }
`, origin)
	signIn := "{ version: 1, records: { deepseek-account-platform/default: { kind: grant, payload: { version: 1, token: made-up, issuer: '" + origin + "' } } } }"
	fixtures.Check(t, os.WriteFile(filepath.Join(u.Home, ".credentials.yaml"), []byte(signIn), 0o600))
	run := a.Start(t, u, m, "hello")
	_ = run.Cmd.Wait() // The log says how it ended.
	if logs := logsOf(t, u); !strings.Contains(logs, "deepseek-account/signed-out") {
		t.Fatalf("DSH did not sign out:\n%s\n%s", &run.Stderr, logs[max(0, len(logs)-1500):])
	}
	(&past{Logs: 1}).check(t, a, u)
}
