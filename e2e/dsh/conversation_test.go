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
	"dsh-retry-five/fixtures/dshtest"
)

// A conversation is one that DSH has saved in a user's home.
type conversation struct {
	dshtest.User
	id string
	// said holds the messages so far, of both sides.
	said  []string
	turns int
}

// converse starts a conversation with one turn that goes well.
func converse(t *testing.T, a dshtest.App) *conversation {
	t.Helper()
	c := &conversation{User: dshtest.NewUser(t), said: []string{"the first question", "the first answer"}, turns: 1}
	a.Start(t, c.User, dshtest.Serve(t, dshtest.Answer(c.said[1])), c.said[0]).Ends(t, dshtest.Ending{Requests: 1, Answer: c.said[1]})
	c.id = onlyConversation(t, c.User)
	return c
}

// onlyConversation returns the id of the one conversation in u's home.
func onlyConversation(t *testing.T, u dshtest.User) string {
	t.Helper()
	saved, err := filepath.Glob(filepath.Join(u.Home, "sessions", "*", "session-*"))
	if len(saved) != 1 {
		t.Fatalf("saved conversations: %q, %v", saved, err)
	}
	return filepath.Base(saved[0])
}

// reopen adds a turn in a new process, with a model that refuses once and then
// answers. Each request must hold all that was said before, once.
func (c *conversation) reopen(t *testing.T, a dshtest.App, want dshtest.Ending) {
	c.turns++
	question := fmt.Sprintf("question number %d", c.turns)
	c.said = append(c.said, question)
	m := dshtest.Serve(t, dshtest.Status(401), dshtest.Answer(want.Answer))
	if a.Release == fixtures.RC8 {
		c.askInWeb(t, a, m, question)
		if got := len(m.Requests()); got != want.Requests {
			t.Fatalf("%d requests, want %d", got, want.Requests)
		}
	} else {
		a.Start(t, c.User, m, "--session-id", c.id, question).Ends(t, want)
	}
	for i, body := range m.Requests() {
		for _, text := range c.said {
			if n := strings.Count(body, text); n != 1 {
				t.Errorf("request %d holds %q %d times, want once", i+1, text, n)
			}
		}
	}
	if want.Answer != "" {
		c.said = append(c.said, want.Answer)
	}
}

// askInWeb does what the browser does with "dsh web", which is the only way to
// reopen a conversation in rc.8.
func (c *conversation) askInWeb(t *testing.T, a dshtest.App, m *dshtest.Model, question string) {
	cmd := a.Profile(t, c.User, m.URL, "web", "--host", "127.0.0.1", "--port", "0", "--no-open")
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	fixtures.Check(t, err)
	fixtures.Check(t, cmd.Start())
	defer func() {
		fixtures.Check(t, cmd.Process.Signal(syscall.SIGTERM))
		fixtures.Check(t, cmd.Wait())
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
	if !ok {
		t.Fatalf("dsh web printed %q: %v", line, err)
	}

	rpc := func(method string, payload dshtest.Object) string {
		request := dshtest.Object{"type": "client-request", "rpcId": "1", "method": method, "payload": payload}
		response, err := http.Post(address+"/api/"+method, "application/json", strings.NewReader(dshtest.JSON(request)))
		fixtures.Check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		var envelope struct{ Result struct{ OK bool } }
		if err != nil || json.Unmarshal(body, &envelope) != nil || !envelope.Result.OK {
			t.Fatalf("%s: %v %s", method, err, body)
		}
		return string(body)
	}
	rpc("session.prompt", dshtest.Object{"sessionId": c.id, "mode": "queue", "content": []dshtest.Object{{"type": "text", "text": question}}})
	dshtest.Eventually(t, "the end of the turn", func() bool {
		return strings.Count(rpc("session.history", dshtest.Object{"sessionId": c.id}), `"turn/end"`) >= c.turns
	})
}
