//go:build linux

// Package dsh_test starts the real dsh command as its users do, against a
// loopback model, and counts the requests. It runs only on Linux, which is what
// the pinned wheels are built for.
package dsh_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

// shared lasts as long as the tests do.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "retry-five-dsh-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

var program = sync.OnceValues(func() (string, error) { return fixtures.Program(shared) })

// sideBySide runs a subtest for each entry at once. They mostly wait, and
// t.Parallel would allow only one for each processor.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// An app is an installed dsh command.
type app struct {
	release fixtures.Release
	root    string
	command []string
}

// install puts a release in root, in place of whatever was there.
func install(t *testing.T, release fixtures.Release, root string) app {
	t.Helper()
	whole := fixtures.Must(t, release.Whole)
	check(t, os.RemoveAll(root))
	check(t, fixtures.LinkTree(whole, root))
	return app{release, root, []string{fixtures.Must(t, fixtures.Node), filepath.Join(root, fixtures.Command)}}
}

// bothReleases makes a test that runs on a new install of rc.8, and on one of 0.2.1.
func bothReleases(test func(*testing.T, app)) func(*testing.T) {
	tests := map[string]func(*testing.T){}
	for _, release := range []fixtures.Release{fixtures.RC8, fixtures.V021} {
		tests[string(release)] = func(t *testing.T) { test(t, install(t, release, t.TempDir())) }
	}
	return func(t *testing.T) { sideBySide(t, tests) }
}

// retryFive runs our program on the app, and wants it to succeed.
func (a app) retryFive(t *testing.T, args ...string) {
	t.Helper()
	a.runProgram(t, fixtures.Must(t, program), args...)
}

func (a app) runProgram(t *testing.T, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, slices.Concat(args, []string{a.root})...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "PATH=" + filepath.Dir(fixtures.Must(t, fixtures.Node))}
	_, err := fixtures.Run(cmd)
	check(t, err)
}

// A user has a DSH home and a folder to work in.
type user struct{ home, work string }

func newUser(t *testing.T) user {
	return user{home: t.TempDir(), work: t.TempDir()}
}

// rows points every provider at the model. DSH's own defaults are real hosts.
const rows = `- { id: agent-default-model, config: { provider: loopback, model: m } }
- { id: llm-deepseek, config: { baseURL: '%[1]s' } }
- { id: session-title-llm, disabled: true }
- id: llm-pi-ai
  config:
    providers:
      loopback: { apiKeyEnv: TEST_KEY, api: openai-completions, baseURL: '%[1]s', models: [{ id: m }] }
`

// patience is how long a process may take before it counts as hung.
const patience = 4 * time.Minute

// dsh returns the command that starts a profile of the app for u, with nothing
// of this process's environment.
func (a app) dsh(t *testing.T, u user, m *model, profile string, args ...string) *exec.Cmd {
	t.Helper()
	temp := t.TempDir()
	patch := filepath.Join(temp, "rows.yml")
	text := fmt.Sprintf(rows, m.url)
	if a.release != fixtures.RC8 {
		text += "- { id: llm-deepseek-account, disabled: true }\n"
	}
	check(t, os.WriteFile(patch, []byte(text), 0o644))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, a.command[0], slices.Concat(a.command[1:], []string{"--patch", patch, "--profile", profile}, args)...)
	cmd.Dir = u.work
	cmd.WaitDelay = 10 * time.Second
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + temp, "TMPDIR=" + temp,
		"DSH_HOME=" + u.home, "DSH_TELEMETRY_DISABLED=1", "TEST_KEY=key",
		// The shell tool's sandbox would need bubblewrap. The only command it gets is an echo of ours.
		"DSH_PERMISSION_MODE=danger-full-access",
		"NODE_COMPILE_CACHE=" + filepath.Join(shared, "compiled"),
	}
	return cmd
}

// A task is one run of "dsh --profile headless".
type task struct {
	model          *model
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (a app) start(t *testing.T, u user, m *model, args ...string) *task {
	t.Helper()
	run := &task{model: m, cmd: a.dsh(t, u, m, "headless", args...)}
	run.cmd.Stdout, run.cmd.Stderr = &run.stdout, &run.stderr
	check(t, run.cmd.Start())
	return run
}

// An ending is how a task should end.
type ending struct {
	requests, exit int
	// answer is all that it prints, apart from errors.
	answer string
}

// failsAfter is the ending of a task whose last request the model refuses.
func failsAfter(requests int) ending { return ending{requests: requests, exit: 1} }

// ends waits for the task, and compares its ending with want.
func (run *task) ends(t *testing.T, want ending) {
	t.Helper()
	_ = run.cmd.Wait() // The exit code is compared.
	got := ending{len(run.model.requests()), run.cmd.ProcessState.ExitCode(), strings.TrimSpace(run.stdout.String())}
	if got != want {
		t.Fatalf("dsh ended with %+v, want %+v\n%s", got, want, &run.stderr)
	}
	if want.exit == 1 && !strings.Contains(run.stderr.String(), refusal) {
		t.Fatalf("dsh failed without the model's own message:\n%s", &run.stderr)
	}
}

// refused wants a task to fail after so many requests, if each gets a 401.
func (a app) refused(t *testing.T, u user, requests int) {
	t.Helper()
	a.start(t, u, serve(t, status(401)), "hello").ends(t, failsAfter(requests))
}

// eventually waits until done says yes.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
