//go:build wine && linux

package wine

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// testDSH goes through what a user of the makers' own Windows dsh does.
func (m *machine) testDSH(t *testing.T) {
	// It finds its native modules only from drive C.
	cached, dir := fixtures.Must(t, fixtures.WindowsDSH), m.folder(t, "我的 程序")
	fixtures.Check(t, fixtures.LinkTree(filepath.Dir(cached), dir))
	exe := filepath.Join(dir, filepath.Base(cached))
	u := dshtest.User{Home: m.folder(t, "张三 的 #1 O'Brien 100%"), Work: m.folder(t, "我的 项目")}
	ours := func(args ...string) *process {
		return start(t, m.ours(t, append(args, m.windowsPath(exe), "--home", m.windowsPath(u.Home))...))
	}
	refusedAfter := func(requests int) {
		t.Helper()
		m.runTask(t, exe, u, dshtest.Serve(t, dshtest.Status(401)), dshtest.FailsAfter(requests))
	}

	refusedAfter(1)
	ours("apply", "--route", "plugin").expect(t, outcome{Patched: true, Changed: true, Route: "plugin"})
	refusedAfter(6)

	ours("patience", "1分钟").expect(t, outcome{})
	m.waitsPatiently(t, exe, u)

	type counts struct{ Logs, Unreadable, Unprotected, Exhausted, Rescued, Retries int }
	var report struct{ History counts }
	history := ours("history")
	history.expect(t, outcome{})
	history.decode(t, &report)
	if want := (counts{Logs: 3, Unprotected: 1, Exhausted: 1, Rescued: 1, Retries: 5 + 3}); report.History != want {
		t.Errorf("history counts %+v, want %+v\n%s", report.History, want, &history.stdout)
	}

	ours("restore", "--route", "plugin").expect(t, outcome{Changed: true, Route: "plugin"})
	refusedAfter(1)
}

// waitsPatiently wants the waits of a patience of one minute. By default the second and third are 1 s and 2 s.
func (m *machine) waitsPatiently(t *testing.T, exe string, u dshtest.User) {
	t.Helper()
	arrived := make(chan time.Time, 10)
	timed := func(reply dshtest.Reply) dshtest.Reply {
		return func(w http.ResponseWriter, body string) {
			arrived <- time.Now()
			reply(w, body)
		}
	}
	// DSH alone gives up on the 401, so history counts this task as rescued.
	model := dshtest.Serve(t, dshtest.Status(401), timed(dshtest.Status(503)), timed(dshtest.Status(503)), timed(dshtest.Answer("好了")))
	m.runTask(t, exe, u, model, dshtest.Ending{Requests: 4, Answer: "好了"})
	second, third, fourth := <-arrived, <-arrived, <-arrived
	const jitter = 0.1
	if a, b := third.Sub(second), fourth.Sub(third); a.Seconds() < 5*(1-jitter) || b.Seconds() < 6*(1-jitter) {
		t.Errorf("dsh waited %v and %v, want 5 s and 6 s", a, b)
	}
}

// runTask gives dsh one task, with the settings that keep it on loopback on Linux.
func (m *machine) runTask(t *testing.T, exe string, u dshtest.User, model *dshtest.Model, want dshtest.Ending) {
	t.Helper()
	forWindows := func(value string) string {
		if filepath.IsAbs(value) {
			return m.windowsPath(value)
		}
		return value
	}
	onLinux := dshtest.App{Release: fixtures.V021, Command: []string{exe}}.Profile(t, u, model.URL, "headless", "你好")
	cmd := m.command(t, m.windowsPath(exe))
	cmd.Dir = u.Work
	for _, arg := range onLinux.Args[1:] {
		cmd.Args = append(cmd.Args, forWindows(arg))
	}
	for _, variable := range onLinux.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DSH_") || name == "TEST_KEY" {
			cmd.Env = append(cmd.Env, name+"="+forWindows(value))
		}
	}

	// Under Wine, Node cannot write to a pipe of Linux's.
	stdout, stderr := newLog(t), newLog(t)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	fixtures.Check(t, cmd.Start())
	_ = cmd.Wait() // The exit code is compared.
	got := dshtest.Ending{Requests: len(model.Requests()), Exit: cmd.ProcessState.ExitCode(), Answer: readLog(t, stdout)}
	if said := readLog(t, stderr); got != want || want.Exit == 1 && !strings.Contains(said, dshtest.Refusal) {
		t.Fatalf("dsh ended with %+v, want %+v, and the model's own message if it fails:\n%s", got, want, said)
	}
}

func newLog(t *testing.T) *os.File {
	t.Helper()
	f, err := os.CreateTemp(t.TempDir(), "")
	fixtures.Check(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func readLog(t *testing.T, f *os.File) string {
	t.Helper()
	text, err := os.ReadFile(f.Name())
	fixtures.Check(t, err)
	return strings.TrimSpace(string(text))
}
