//go:build linux

package dsh_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
)

// A conversation is one that DSH has saved in a user's home.
type conversation struct {
	user
	id string
	// said holds the messages so far, of both sides.
	said  []string
	turns int
}

// converse starts a conversation with one turn that goes well.
func (a app) converse(t *testing.T) *conversation {
	t.Helper()
	c := &conversation{user: newUser(t), said: []string{"the first question", "the first answer"}, turns: 1}
	a.start(t, c.user, serve(t, answer(c.said[1])), c.said[0]).ends(t, ending{requests: 1, answer: c.said[1]})
	saved, err := filepath.Glob(filepath.Join(c.home, "sessions", "*", "session-*"))
	if len(saved) != 1 {
		t.Fatalf("saved conversations: %q, %v", saved, err)
	}
	c.id = filepath.Base(saved[0])
	return c
}

// reopen adds a turn in a new process, with a model that refuses once and then
// answers. Each request must hold all that was said before, once.
func (c *conversation) reopen(t *testing.T, a app, want ending) {
	c.turns++
	question := fmt.Sprintf("question number %d", c.turns)
	c.said = append(c.said, question)
	m := serve(t, status(401), answer(want.answer))
	if a.release == fixtures.RC8 {
		c.askInWeb(t, a, m, question)
		if got := len(m.requests()); got != want.requests {
			t.Fatalf("%d requests, want %d", got, want.requests)
		}
	} else {
		a.start(t, c.user, m, "--session-id", c.id, question).ends(t, want)
	}
	for i, body := range m.requests() {
		for _, text := range c.said {
			if n := strings.Count(body, text); n != 1 {
				t.Errorf("request %d holds %q %d times, want once", i+1, text, n)
			}
		}
	}
	if want.answer != "" {
		c.said = append(c.said, want.answer)
	}
}

// askInWeb does what the browser does with "dsh web", which is the only way to
// reopen a conversation in rc.8.
func (c *conversation) askInWeb(t *testing.T, a app, m *model, question string) {
	cmd := a.dsh(t, c.user, m, "web", "--host", "127.0.0.1", "--port", "0", "--no-open")
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	defer func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		check(t, cmd.Wait())
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
	if !ok {
		t.Fatalf("dsh web printed %q: %v", line, err)
	}

	rpc := func(method string, payload object) string {
		request := object{"type": "client-request", "rpcId": "1", "method": method, "payload": payload}
		response, err := http.Post(address+"/api/"+method, "application/json", strings.NewReader(jsonText(request)))
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		var envelope struct{ Result struct{ OK bool } }
		if err != nil || json.Unmarshal(body, &envelope) != nil || !envelope.Result.OK {
			t.Fatalf("%s: %v %s", method, err, body)
		}
		return string(body)
	}
	rpc("session.prompt", object{"sessionId": c.id, "mode": "queue", "content": []object{{"type": "text", "text": question}}})
	eventually(t, "the end of the turn", func() bool {
		return strings.Count(rpc("session.history", object{"sessionId": c.id}), `"turn/end"`) >= c.turns
	})
}
