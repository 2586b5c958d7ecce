//go:build linux && servers

package servers_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// The protocols: three of pi-ai's, and DeepSeek's own adapter, which speaks Messages.
const (
	chat      = "openai-completions"
	responses = "openai-responses"
	messages  = "anthropic-messages"
	deepSeek  = "deepseek"
)

// A run is one user's DSH, from its first task to its last.
type run struct {
	*testing.T
	app  dshtest.App
	user dshtest.User
	// front is the server that DSH talks to, whose log counts.
	front *server

	// What an event may set before it asks.
	api, key  string
	maxTokens int

	dsh            *exec.Cmd
	ended          <-chan struct{}
	stdout, stderr bytes.Buffer
}

const (
	commonRows = `- { id: session-persistence-jsonl, config: { root: '%s', compression: none } }
`
	piRows = `- { id: llm-pi-ai, config: { providers: { loopback: { apiKeyEnv: TEST_KEY, api: %s, baseURL: '%s', models: [{ id: m, maxTokens: %d }] } } } }
`
	deepSeekRows = `- { id: agent-default-model, config: { provider: deepseek-official, model: deepseek-flash } }
- { id: llm-deepseek, config: { apiKeyEnv: TEST_KEY, baseURL: '%s', maxTokens: %d } }
`
)

// otherTools are all but those for files. llama-server makes a grammar of every tool, for each request.
var otherTools = strings.Fields(`tool-bash tool-fs-search tool-goal tool-jobs tool-skill tool-subagent tool-subagent-control
	tool-subagent-fork tool-subagent-list-agents tool-todo tool-web tool-workflow tool-working-directory`)

// ask starts a turn against front, in the run's one conversation.
func (r *run) ask(front *server, task string) {
	r.Helper()
	r.front = front
	url, u := "http://"+front.address(), r.user
	if r.api == chat || r.api == responses {
		url += "/v1"
	}
	u.Rows = fmt.Sprintf(commonRows, filepath.Join(u.Home, "sessions"))
	if maxTokens := cmp.Or(r.maxTokens, 1024); r.api == deepSeek {
		u.Rows += fmt.Sprintf(deepSeekRows, url, maxTokens)
	} else {
		u.Rows += fmt.Sprintf(piRows, r.api, url, maxTokens)
	}
	for _, id := range otherTools {
		u.Rows += "- { id: " + id + ", disabled: true }\n"
	}
	args := []string{task}
	if log := r.logPath(); log != "" {
		args = []string{"--session-id", filepath.Base(filepath.Dir(log)), task}
	}
	r.dsh = r.app.Profile(r.T, u, url, "headless", args...)
	r.dsh.Env = append(r.dsh.Env, "TEST_KEY="+cmp.Or(r.key, dshtest.Key))
	r.stdout.Reset()
	r.dsh.Stdout, r.dsh.Stderr = &r.stdout, &r.stderr
	r.dsh.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	r.ended = launch(r.T, r.dsh)
}

// until waits for done, which must come while DSH is at work.
func (r *run) until(what string, done func() bool) {
	r.Helper()
	if !await(r.T, what, r.ended, done) {
		r.Fatalf("dsh ended before %s:\n%s", what, &r.stderr)
	}
}

// untilLogged waits until s has logged pattern n times.
func (r *run) untilLogged(s *server, n int, pattern string) {
	r.Helper()
	r.until(fmt.Sprintf("%q was logged %d times", pattern, n), func() bool { return len(s.find(r.T, pattern)) >= n })
}

// restart kills l and starts one that works. DSH is stopped meanwhile, so that
// a slow machine does not use up its retries.
func (r *run) restart(l llama) {
	r.Helper()
	fixtures.Check(r.T, r.dsh.Process.Signal(syscall.SIGSTOP))
	l.kill()
	l.serve(r.T)
	fixtures.Check(r.T, r.dsh.Process.Signal(syscall.SIGCONT))
}

// logPath returns the log of the run's conversation, or "" before there is one.
func (r *run) logPath() string {
	logs, err := filepath.Glob(filepath.Join(r.user.Home, "sessions", "*", "*", "session.*.jsonl"))
	if err != nil || len(logs) > 1 {
		r.Fatalf("conversations: %q, %v", logs, err)
	}
	return strings.Join(logs, "")
}

// An entry is the data of a line in DSH's log.
type entry struct {
	Reason struct {
		Kind  string
		Error struct{ Code string }
	}
	Message struct{ IsError bool }
}

// logged returns the entries of one type that DSH has written whole.
func (r *run) logged(kind string) []entry {
	path := r.logPath()
	if path == "" {
		return nil
	}
	log, err := os.ReadFile(path)
	fixtures.Check(r.T, err)
	var entries []entry
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var envelope struct {
			Type string
			Data json.RawMessage
		}
		fixtures.Check(r.T, json.Unmarshal(line, &envelope))
		if envelope.Type == kind {
			var e entry
			fixtures.Check(r.T, json.Unmarshal(envelope.Data, &e))
			entries = append(entries, e)
		}
	}
	return entries
}

// An outcome is what a user is left with.
type outcome struct {
	// end is why the last turn ended: "completed", "max-tokens" or an error's code.
	end string
	// said is the answer that DSH printed.
	said string
	// saved is what the tool has written, and writes is how often it has.
	saved  string
	writes int
}

// finish waits for DSH. It returns the outcome, and the status of each request that the server has logged.
func (r *run) finish() (outcome, string) {
	r.Helper()
	<-r.ended
	turns := r.logged("turn/end")
	if len(turns) == 0 {
		r.Fatalf("dsh ended no turn:\n%s", &r.stderr)
	}
	last := turns[len(turns)-1].Reason
	saved, err := os.ReadFile(filepath.Join(r.user.Work, "out.txt"))
	if !errors.Is(err, fs.ErrNotExist) {
		fixtures.Check(r.T, err)
	}
	got := outcome{end: cmp.Or(last.Error.Code, last.Kind), said: strings.TrimSpace(r.stdout.String()), saved: string(saved)}
	for _, result := range r.logged("tool/result") {
		if !result.Message.IsError {
			got.writes++
		}
	}
	r.front.flush(r.T)
	return got, strings.Join(r.front.find(r.T, r.front.request), " ")
}
