//go:build linux

package dsh_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

// verdict wants status to give the app that state, in u's home.
func (a app) verdict(t *testing.T, u user, state string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), fixtures.Must(t, program), "status", "--json", a.root)
	cmd.Env = []string{"HOME=" + t.TempDir(), "DSH_HOME=" + u.home}
	out, _ := cmd.Output() // The exit code is 3 for an install that is not patched.
	var report struct{ Retries struct{ State string } }
	if check(t, json.Unmarshal(out, &report)); report.Retries.State != state {
		t.Errorf("status says %q, want %q", report.Retries.State, state)
	}
}

// held returns a model that refuses every request, the first only once release is called.
func held(t *testing.T) (m *model, release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	m = serve(t, func(w http.ResponseWriter, body string) {
		<-released
		status(401)(w, body)
	})
	t.Cleanup(release)
	return m, release
}

func TestStatusAgreesWithTheRequests(t *testing.T) {
	t.Parallel()
	a, u := install(t, fixtures.V021, t.TempDir()), newUser(t)
	// during runs a task, and calls meanwhile once the model has its first request.
	during := func(requests int, meanwhile func()) {
		m, release := held(t)
		run := a.start(t, u, m, "hello")
		eventually(t, "request 1", func() bool { return len(m.requests()) > 0 })
		meanwhile()
		release()
		run.ends(t, failsAfter(requests))
	}

	during(1, func() {
		a.verdict(t, u, "off")
		a.retryFive(t, "apply", "--no-test")
		a.verdict(t, u, "restart")
	})
	time.Sleep(time.Second) // Linux dates a process up to this much too early.
	during(6, func() { a.verdict(t, u, "on") })

	for _, name := range []string{"profiles/headless/cordis.patch.yml", "cordis.patch.yml"} {
		name = filepath.Join(u.home, name)
		check(t, os.WriteFile(name, []byte("- { id: llm-retry, disabled: true }\n"), 0o644))
		a.verdict(t, u, "disabled")
		a.refused(t, u, 1)
		check(t, os.Remove(name))
	}
}
