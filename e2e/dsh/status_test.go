//go:build linux

package dsh_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// verdict wants status to give the app that state, in u's home.
func verdict(t *testing.T, a dshtest.App, u dshtest.User, state string) {
	t.Helper()
	out := []byte(output(t, a, u, "status", "--json"))
	var report struct{ Retries struct{ State string } }
	if fixtures.Check(t, json.Unmarshal(out, &report)); report.Retries.State != state {
		t.Errorf("status says %q, want %q", report.Retries.State, state)
	}
}

// held returns a model that refuses every request, the first only once release is called.
func held(t *testing.T) (m *dshtest.Model, release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	m = dshtest.Serve(t, func(w http.ResponseWriter, body string) {
		<-released
		dshtest.Status(401)(w, body)
	})
	t.Cleanup(release)
	return m, release
}

func TestStatusAgreesWithTheRequests(t *testing.T) {
	t.Parallel()
	a, u := dshtest.Install(t, fixtures.V021, t.TempDir()), dshtest.NewUser(t)
	// during runs a task, and calls meanwhile once the model has its first request.
	during := func(requests int, meanwhile func()) {
		m, release := held(t)
		run := a.Start(t, u, m, "hello")
		dshtest.Eventually(t, "request 1", func() bool { return len(m.Requests()) > 0 })
		meanwhile()
		release()
		run.Ends(t, dshtest.FailsAfter(requests))
	}

	during(1, func() {
		verdict(t, a, u, "off")
		a.RetryFive(t, "apply", "--no-test")
		verdict(t, a, u, "restart")
	})
	time.Sleep(time.Second) // Linux dates a process up to this much too early.
	during(6, func() { verdict(t, a, u, "on") })

	for _, name := range []string{"profiles/headless/cordis.patch.yml", "cordis.patch.yml"} {
		name = filepath.Join(u.Home, name)
		fixtures.Check(t, os.WriteFile(name, []byte("- { id: llm-retry, disabled: true }\n"), 0o644))
		verdict(t, a, u, "disabled")
		a.Refused(t, u, 1)
		fixtures.Check(t, os.Remove(name))
	}
}

func TestStatusAgreesAboutThePlugin(t *testing.T) {
	t.Parallel()
	a, u := dshtest.Install(t, fixtures.V021, t.TempDir()), dshtest.NewUser(t)
	rewrite := func(name string, change func(string) string) {
		text, err := os.ReadFile(name)
		fixtures.Check(t, errors.Join(err, os.Remove(name))) // It may be a hard link.
		fixtures.Check(t, os.WriteFile(name, []byte(change(string(text))), 0o644))
	}
	rows := filepath.Join(u.Home, "cordis.patch.yml")

	// A run that is going on does not pick the plugin up.
	m, release := held(t)
	run := a.Start(t, u, m, "hello")
	dshtest.Eventually(t, "request 1", func() bool { return len(m.Requests()) > 0 })
	a.Plugin(t, u, "apply", "--no-test")
	verdict(t, a, u, "restart")
	release()
	run.Ends(t, dshtest.FailsAfter(1))

	// With its row commented out, the file would stop DSH.
	rewrite(rows, func(text string) string { return "#" + strings.ReplaceAll(text, "\n", "\n#") })
	verdict(t, a, u, "stale")
	a.Plugin(t, u, "restore")
	a.Refused(t, u, 1)

	// The plugin serves where the loop of a patched install was put back, in a
	// file whose header and first row DSH takes.
	rewrite(rows, func(string) string { return "%YAML 1.2\n---\n- # mine - keep\n  id: llm-retry\n  disabled: false\n" })
	a.Plugin(t, u, "apply", "--no-test")
	loop := filepath.Join(a.Root, "node_modules/@deepseek-ai/dsh-agent-loop/lib/index.js")
	original, err := os.ReadFile(loop)
	fixtures.Check(t, err)
	a.RetryFive(t, "apply", "--no-test")
	rewrite(loop, func(string) string { return string(original) })
	verdict(t, a, u, "on")
	a.Refused(t, u, 6)
}

// output returns what our program prints for the app, in u's home.
func output(t *testing.T, a dshtest.App, u dshtest.User, args ...string) string {
	cmd := exec.CommandContext(t.Context(), fixtures.Must(t, dshtest.Program), append(args, a.Root)...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "DSH_HOME=" + u.Home, "PATH=" + filepath.Dir(fixtures.Must(t, fixtures.Node))}
	out, _ := cmd.Output() // The exit code is 3 for an install that is not patched.
	return string(out)
}

// withPackage returns a user whose headless profile has our package, and a function that writes a file there.
func withPackage(t *testing.T) (u dshtest.User, write func(name, text string)) {
	u = dshtest.NewUser(t)
	profile := filepath.Join(u.Home, "profiles/headless")
	write = func(name, text string) {
		fixtures.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(profile, name)), 0o755))
		fixtures.Check(t, os.WriteFile(filepath.Join(profile, name), []byte(text), 0o644))
	}
	fixtures.Check(t, os.CopyFS(filepath.Join(profile, "node_modules/dsh-retry-five"), os.DirFS(filepath.Join(fixtures.Checkout(), "plugin"))))
	write("package.json", bundles(""))
	return u, write
}

// bundles returns the package.json of a headless profile with our package, and then more.
func bundles(more string) string {
	return `{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless", "dsh-retry-five"` + more + `]}}}`
}

func TestStatusAgreesAboutTheSettings(t *testing.T) {
	t.Parallel()
	a := unpatched(t)
	const ours = "node_modules/dsh-retry-five/"
	for name, tt := range map[string]struct {
		files    map[string]string
		state    string
		requests int // 0 if DSH does not start
	}{
		"a setting": {map[string]string{"cordis.patch.yml": "- { id: llm-retry, config: { maxRetries: 10 } }"}, "disabled", 1},
		"a bundle": {map[string]string{
			"package.json":                    bundles(`, "other"`),
			"node_modules/other/package.json": `{"name": "other", "version": "1.0.0", "dsh": {"bundle": {"patch": "rows.yml"}}}`,
			"node_modules/other/rows.yml":     "- { id: llm-retry, disabled: true }",
		}, "overridden", 1},
		"our rows are lost":     {map[string]string{ours + "package.json": `{"dsh": {"bundle": {"patch": "lost.yml"}}}`}, "stale", 1},
		"a BOM in our manifest": {map[string]string{ours + "package.json": "\uFEFF" + `{"dsh": {"bundle": {"patch": "cordis.patch.yml"}}}`}, "stale", 1},
		"a BOM in the profile":  {map[string]string{"package.json": "\uFEFF" + bundles("")}, "disabled", 0},
		"a trailing comma":      {map[string]string{"package.json": bundles(",")}, "disabled", 0},
		"a repeated key":        {map[string]string{"cordis.patch.yml": "- { id: llm-retry, disabled: false, disabled: false }"}, "disabled", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, write := withPackage(t)
			for name, text := range tt.files {
				write(name, text)
			}
			verdict(t, a, u, tt.state)
			m := dshtest.Serve(t, dshtest.Status(401))
			run := a.Start(t, u, m, "hello")
			if err := run.Cmd.Wait(); err == nil || len(m.Requests()) != tt.requests {
				t.Errorf("dsh sent %d requests, want %d: %v\n%s", len(m.Requests()), tt.requests, err, &run.Stderr)
			}
		})
	}
}

func TestStatusLooksAtTheLogs(t *testing.T) {
	t.Parallel()
	a := unpatched(t)
	u, write := withPackage(t)
	says := func(lost bool) {
		t.Helper()
		out := output(t, a, u, "status")
		if first, _, _ := strings.Cut(out, "\n"); strings.Contains(first, "But a task failed at") != lost || strings.Contains(out, "/retries") != lost {
			t.Errorf("status says:\n%s", out)
		}
		verdict(t, a, u, "on")
	}
	// A --patch file is a cause that status cannot see.
	unprotected := u
	unprotected.Rows = "- { id: llm-retry, disabled: true }\n"

	a.Refused(t, unprotected, 1)
	says(true)
	write("cordis.patch.yml", "[]\n") // The user has changed something since.
	says(false)
	a.Refused(t, unprotected, 1)
	says(true)
	a.Refused(t, u, 6)
	says(false)
}

func TestTheReportSaysWhatIsNotCovered(t *testing.T) {
	t.Parallel()
	a := dshtest.Install(t, fixtures.V021, t.TempDir())
	u, _ := withPackage(t)
	llm := filepath.Join(a.Root, "node_modules/@deepseek-ai/dsh-llm/lib/index.js")
	code, err := os.ReadFile(llm)
	fixtures.Check(t, errors.Join(err, os.Remove(llm))) // It may be a hard link.
	fixtures.Check(t, os.WriteFile(llm, []byte(strings.ReplaceAll(string(code), `"llm/stream"`, `"llm/gone"`)), 0o644))

	node := fixtures.Must(t, func() (string, error) {
		return fixtures.FewCases(t.TempDir(), "pi-ai/succeeds-on-1", "pi-ai/summary-retried")
	})
	out := output(t, a, u, "test", "--node", node)
	for _, want := range []string{"The test passed.", "Not covered", "on this release, a summary that fails is not retried"} {
		if !strings.Contains(out, want) {
			t.Errorf("test does not say %q:\n%s", want, out)
		}
	}
}
