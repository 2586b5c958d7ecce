//go:build linux && slow

package dsh_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// recipe is the README's way to bridge a quarter of an hour.
const recipe = "retryPolicy: { mode: normal, backoff: { initialDelayMs: 45000, maxDelayMs: 360000 } }"

// A provider has a row in the profile's patch, where DSH's Models page saves it.
type provider struct {
	name string
	// row takes the model's address and the recipe.
	row    string
	answer dshtest.Reply
}

const outageAnswer = "back again"

var providers = []provider{
	{"loopback", `- id: llm-pi-ai
  config:
    providers:
      loopback:
        apiKeyEnv: TEST_KEY
        api: openai-completions
        baseURL: %s
        models: [{ id: m }]
        %s
`, dshtest.Answer(outageAnswer)},
	{"deepseek-official", `- id: llm-deepseek
  config:
    apiKeyEnv: TEST_KEY
    baseURL: %s
    models: [{ id: m }]
    %s
`, dshtest.MessagesAnswer(outageAnswer)},
}

// This takes real time:
//
//	go test -tags slow ./e2e/dsh -run Outage
func TestTheRecipeBridgesAnOutage(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"README.md", "README.zh-CN.md"} {
		if text, err := os.ReadFile(filepath.Join(fixtures.Checkout(), name)); !strings.Contains(string(text), recipe) {
			t.Fatalf("%s does not give the recipe that is tested: %v", name, err)
		}
	}
	plain, patched := dshtest.Install(t, fixtures.V021, t.TempDir()), dshtest.Install(t, fixtures.V021, t.TempDir())
	patched.RetryFive(t, "apply", "--no-test")
	tests := map[string]func(*testing.T){}
	for _, p := range providers {
		tests["patch/"+p.name] = func(t *testing.T) { p.outlastsAnOutage(t, patched, dshtest.NewUser(t)) }
		tests["plugin/"+p.name] = func(t *testing.T) {
			u := dshtest.NewUser(t)
			plain.Plugin(t, u, "apply", "--no-test")
			p.outlastsAnOutage(t, plain, u)
		}
	}
	dshtest.SideBySide(t, tests)
}

// outlastsAnOutage wants a task to finish, though each request of its first two minutes gets a 400.
func (p provider) outlastsAnOutage(t *testing.T, a dshtest.App, u dshtest.User) {
	began := sync.OnceValue(time.Now)
	m := dshtest.Serve(t, func(w http.ResponseWriter, body string) {
		if time.Since(began()) < 2*time.Minute {
			dshtest.Status(http.StatusBadRequest)(w, body)
		} else {
			p.answer(w, body)
		}
	})

	// Rows given by --patch would replace the profile's, so all are here. Were
	// the file not read, DSH would have no key, and would send nothing.
	rows := fmt.Sprintf(p.row, m.URL, recipe) + fmt.Sprintf(`- { id: agent-default-model, config: { provider: %s, model: m } }
- { id: llm-deepseek-account, disabled: true }
- { id: session-title-llm, disabled: true }
`, p.name)
	profile := filepath.Join(u.Home, "profiles", "headless")
	fixtures.Check(t, os.MkdirAll(profile, 0o755))
	fixtures.Check(t, os.WriteFile(filepath.Join(profile, "cordis.patch.yml"), []byte(rows), 0o644))

	out, err := fixtures.Run(a.Dsh(t, u, "--profile", "headless", "hello"))
	// The first two waits add up to 121.5 s at the least.
	if requests := len(m.Requests()); err != nil || strings.TrimSpace(out) != outageAnswer || requests != 3 {
		t.Errorf("dsh printed %q after %d requests, want %q after 3: %v", out, requests, outageAnswer, err)
	}
}
