//go:build linux && slow

package dsh_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// A trouble is something that happens to a task, which DSH alone then loses.
type trouble struct {
	// row sets up the provider, given the model's address. Without it, that is pi-ai with chat completions.
	row string
	// script prepares the user's folder, and returns the model's replies.
	script func(t *testing.T, u dshtest.User) []dshtest.Reply
	// alone is how the task ends without us. With us, it is done after so many requests.
	alone    dshtest.Ending
	requests int
}

const (
	rescued = "the task is done"
	// interrupted is the exit code after Ctrl-C, which is the only end of a task that hangs.
	interrupted = 130
	idleTimeout = 3 * time.Second
)

// deepSeek is the row for DeepSeek's own adapter, with more settings.
func deepSeek(settings string) string {
	return `- { id: agent-default-model, config: { provider: deepseek-official, model: m } }
- { id: llm-deepseek, config: { apiKeyEnv: TEST_KEY, baseURL: '%s', models: [{ id: m }], ` + settings + " } }\n"
}

const ownBackoff = "retryPolicy: { mode: normal, backoff: { initialDelayMs: 15000, maxDelayMs: 60000 } }"

const piAiWithBackoff = `- id: llm-pi-ai
  config:
    providers:
      loopback:
        apiKeyEnv: TEST_KEY
        api: openai-completions
        baseURL: %s
        models: [{ id: m }]
        ` + ownBackoff + "\n"

var troubles = map[string]trouble{
	"an overflow whose summary fails twice": {"", summaryFailsTwice, dshtest.FailsAfter(4), 6},
	"a read that cuts an emoji":             {deepSeek(""), halfAnEmoji, dshtest.FailsAfter(2), 3},
	"a stream of comments": {
		deepSeek(fmt.Sprint("streamIdleTimeoutMs: ", idleTimeout.Milliseconds())),
		onlyComments, dshtest.Ending{Requests: 1, Exit: interrupted, Answer: "Let me"}, 2,
	},
	"a limit of one minute, on pi-ai":                      {"", limitOfAMinute(dshtest.Answer(rescued)), dshtest.FailsAfter(6), 6},
	"a limit of one minute, on DeepSeek":                   {deepSeek(""), limitOfAMinute(dshtest.MessagesAnswer(rescued)), dshtest.FailsAfter(1), 6},
	"a sticky 400 for 40 s, with a patience of one minute": {"", stickyOutage, dshtest.FailsAfter(1), 6},
	// The default waits would be over after 16 s. These are about 15 s and 30 s.
	"an outage within the provider's own backoff, on pi-ai": {piAiWithBackoff, outage(dshtest.Answer(rescued)), dshtest.FailsAfter(1), 3},
	"an outage within the provider's own backoff, on DeepSeek": {
		deepSeek(ownBackoff), outage(dshtest.MessagesAnswer(rescued)), dshtest.FailsAfter(1), 3,
	},
}

// These take real time:
//
//	go test -tags slow ./e2e/dsh -run TestSlow
func TestSlowTroublesEndOnlyDSHAlone(t *testing.T) {
	plain, patched := unpatched(t), dshtest.Install(t, fixtures.V021, t.TempDir())
	patched.RetryFive(t, "apply", "--no-test")
	tests := map[string]func(*testing.T){}
	for name, tr := range troubles {
		done := dshtest.Ending{Requests: tr.requests, Answer: rescued}
		tests[name+"/unpatched"] = func(t *testing.T) { tr.play(t, plain, dshtest.NewUser(t), tr.alone) }
		tests[name+"/patch"] = func(t *testing.T) { tr.play(t, patched, dshtest.NewUser(t), done) }
		tests[name+"/plugin"] = func(t *testing.T) {
			u := dshtest.NewUser(t)
			plain.Plugin(t, u, "apply", "--no-test")
			tr.play(t, plain, u, done)
		}
	}
	tests["continue goes on from where a task failed"] = func(t *testing.T) { goesOn(t, patched) }
	tests["a gateway that sends no call ids"] = func(t *testing.T) { withoutIDs(t, plain, patched) }
	dshtest.SideBySide(t, tests)
}

// goesOn checks our commonest advice. The file changes meanwhile, so a second run of the tool would show.
func goesOn(t *testing.T, a dshtest.App) {
	u := dshtest.NewUser(t)
	failing := dshtest.Serve(t, dshtest.Call("read", toRead(t, u, "the first draft")), dshtest.Status(401))
	startInTurn(t, a, u, failing).Ends(t, dshtest.FailsAfter(7))

	toRead(t, u, "the second draft")
	m := dshtest.Serve(t, dshtest.Answer(rescued))
	a.Start(t, u, m, "--session-id", onlyConversation(t, u), "继续").Ends(t, dshtest.Ending{Requests: 1, Answer: rescued})
	for text, want := range map[string]int{"the first draft": 1, "继续": 1, "the second draft": 0} {
		if got := strings.Count(m.Requests()[0], text); got != want {
			t.Errorf("the request holds %q %d times, want %d", text, got, want)
		}
	}
}

// withoutIDs has three tool steps, and then opens the conversation again in DSH alone.
func withoutIDs(t *testing.T, plain, patched dshtest.App) {
	notes := []string{"the first note", "the second note", "the third note"}
	// gateway calls a tool for the first note that it has not been sent, and else answers.
	gateway := func(u dshtest.User) *dshtest.Model {
		path := func(i int) string { return filepath.Join(u.Work, fmt.Sprint(i, ".txt")) }
		for i, note := range notes {
			fixtures.Check(t, os.WriteFile(path(i), []byte(note), 0o644))
		}
		return dshtest.Serve(t, wantsIDs(func(w http.ResponseWriter, body string) {
			reply := dshtest.Answer(rescued)
			if i := slices.IndexFunc(notes, func(note string) bool { return !strings.Contains(body, note) }); i >= 0 {
				reply = dshtest.Stream(dshtest.ToolCall("", "read", dshtest.Object{"file_path": path(i)}), dshtest.Delta(dshtest.Object{}, "tool_calls"))
			}
			reply(w, body)
		}))
	}
	u := dshtest.NewUser(t)
	alone := startInTurn(t, plain, u, gateway(u))
	if err := alone.Cmd.Wait(); err == nil {
		t.Errorf("DSH alone finished the task: %s", &alone.Stdout)
	}

	u = dshtest.NewUser(t)
	startInTurn(t, patched, u, gateway(u)).Ends(t, dshtest.Ending{Requests: 4, Answer: rescued})
	m := dshtest.Serve(t, wantsIDs(dshtest.Answer("it goes on")))
	plain.Start(t, u, m, "--session-id", onlyConversation(t, u), "继续").Ends(t, dshtest.Ending{Requests: 1, Answer: "it goes on"})
	for _, text := range append(notes, rescued) {
		if got := strings.Count(m.Requests()[0], text); got != 1 {
			t.Errorf("the request holds %q %d times, want once", text, got)
		}
	}
}

// wantsIDs refuses a request unless each call in it has an id of its own, and the result that bears it.
func wantsIDs(reply dshtest.Reply) dshtest.Reply {
	return func(w http.ResponseWriter, body string) {
		var request struct {
			Messages []struct {
				Calls   []struct{ ID string } `json:"tool_calls"`
				Answers string                `json:"tool_call_id"`
			}
		}
		valid := json.Unmarshal([]byte(body), &request) == nil
		var calls, results []string
		for _, message := range request.Messages {
			for _, call := range message.Calls {
				valid = valid && !slices.Contains(calls, call.ID)
				calls = append(calls, call.ID)
			}
			if message.Answers != "" {
				results = append(results, message.Answers)
			}
		}
		if valid && slices.Equal(calls, results) {
			reply(w, body)
		} else {
			dshtest.Status(400)(w, body)
		}
	}
}

func (tr trouble) play(t *testing.T, a dshtest.App, u dshtest.User, want dshtest.Ending) {
	m := dshtest.Serve(t, tr.script(t, u)...)
	if tr.row != "" {
		u.Rows = fmt.Sprintf(tr.row, m.URL)
	}
	run := startInTurn(t, a, u, m)
	if want.Exit == interrupted {
		time.Sleep(10 * idleTimeout)
		fixtures.Check(t, run.Cmd.Process.Signal(os.Interrupt))
	}
	run.Ends(t, want)
}

var starting sync.Mutex

// startInTurn starts one DSH at a time. That takes all of a processor, which those that are timing a wait would miss.
func startInTurn(t *testing.T, a dshtest.App, u dshtest.User, m *dshtest.Model) *dshtest.Task {
	starting.Lock()
	defer starting.Unlock()
	run := a.Start(t, u, m, "hello")
	dshtest.Eventually(t, "the first request", func() bool { return len(m.Requests()) > 0 })
	return run
}

// toRead writes a file in u's folder, and returns the arguments with which the tool "read" reads it.
func toRead(t *testing.T, u dshtest.User, text string) dshtest.Object {
	path := filepath.Join(u.Work, "notes.txt")
	fixtures.Check(t, os.WriteFile(path, []byte(text), 0o644))
	return dshtest.Object{"file_path": path}
}

// summaryFailsTwice has a tool return 32 KB. From then on, only a conversation that was summed up fits.
func summaryFailsTwice(t *testing.T, u dshtest.User) []dshtest.Reply {
	const summary = "The notes were read."
	summarise := dshtest.InOrder(dshtest.Status(502), dshtest.Status(502), dshtest.Answer(summary))
	read := dshtest.Call("read", toRead(t, u, strings.Repeat(strings.Repeat("word ", 16)+"\n", 400)))
	return []dshtest.Reply{read, func(w http.ResponseWriter, body string) {
		switch {
		case dshtest.AsksForASummary(body):
			summarise(w, body)
		case strings.Contains(body, summary):
			dshtest.Answer(rescued)(w, body)
		default:
			dshtest.Error(400, "context_length_exceeded: "+dshtest.Refusal)(w, body)
		}
	}}
}

// halfAnEmoji has a tool cut a line after 2,000 UTF-16 units. The model refuses
// the lone surrogate, which is the only kind that JSON.stringify escapes.
func halfAnEmoji(t *testing.T, u dshtest.User) []dshtest.Reply {
	line := strings.Repeat("x", 1999)
	lone := regexp.MustCompile(`\\ud[89a-f]`)
	return []dshtest.Reply{dshtest.MessagesCall("read", toRead(t, u, line+"🟢\n")), func(w http.ResponseWriter, body string) {
		switch {
		case !strings.Contains(body, line):
			dshtest.MessagesAnswer("the tool's result was lost")(w, body)
		case lone.MatchString(body):
			dshtest.Status(400)(w, body)
		default:
			dshtest.MessagesAnswer(rescued)(w, body)
		}
	}}
}

// onlyComments starts a reply, and then only keeps it alive. It answers once DSH has hung up on that.
func onlyComments(t *testing.T, _ dshtest.User) []dshtest.Reply {
	hungUp := make(chan struct{})
	return []dshtest.Reply{func(w http.ResponseWriter, _ string) {
		defer close(hungUp)
		dshtest.Send(w, dshtest.MessagesText("Let me")...)
		for http.NewResponseController(w).Flush() == nil {
			time.Sleep(idleTimeout / 20)
			fmt.Fprint(w, ": keep-alive\n\n")
		}
	}, func(w http.ResponseWriter, body string) {
		select {
		case <-hungUp:
		case <-time.After(10 * idleTimeout):
			t.Error("the first request is still open")
		}
		dshtest.MessagesAnswer(rescued)(w, body)
	}}
}

// limitOfAMinute refuses each request of the first minute, and says how much of that is left.
func limitOfAMinute(answer dshtest.Reply) func(*testing.T, dshtest.User) []dshtest.Reply {
	return func(*testing.T, dshtest.User) []dshtest.Reply {
		return during(time.Minute, answer, func(w http.ResponseWriter, left time.Duration) {
			w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(left.Seconds())))
			dshtest.Status(429)(w, "")
		})
	}
}

// outage answers 400 for 30 s, which DSH alone does not retry.
func outage(answer dshtest.Reply) func(*testing.T, dshtest.User) []dshtest.Reply {
	return func(*testing.T, dshtest.User) []dshtest.Reply {
		return during(30*time.Second, answer, func(w http.ResponseWriter, _ time.Duration) { dshtest.Status(400)(w, "") })
	}
}

// stickyOutage has the error that the requirement names. The fifth request comes within 33 s, and the sixth after 65 s.
func stickyOutage(t *testing.T, u dshtest.User) []dshtest.Reply {
	fixtures.Check(t, os.WriteFile(filepath.Join(u.Home, "retry-five.json"), []byte(`{"patienceMinutes": 1}`), 0o644))
	return during(40*time.Second, dshtest.Answer(rescued), func(w http.ResponseWriter, _ time.Duration) {
		dshtest.Error(400, "sticky_control_unavailable: "+dshtest.Refusal)(w, "")
	})
}

// during refuses for a time that starts with the first request, and then answers.
func during(length time.Duration, answer dshtest.Reply, refuse func(w http.ResponseWriter, left time.Duration)) []dshtest.Reply {
	began := sync.OnceValue(time.Now)
	return []dshtest.Reply{func(w http.ResponseWriter, body string) {
		if left := length - time.Since(began()); left > 0 {
			refuse(w, left)
		} else {
			answer(w, body)
		}
	}}
}
