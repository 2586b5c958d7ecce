package selftest_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/selftest"
)

// It has only the open files that macOS allows a program.
func TestPatchedArchivePassesEveryCase(t *testing.T) {
	fixtures.NeedsDownload(t)
	t.Parallel()
	dir := filepath.Join(t.TempDir(), awkward)
	sample := fixtures.Sample{Runnable: true}
	check(t, sample.Build(dir))
	archive := filepath.Join(sample.Resources(dir), "app.asar")
	control := selftest.Target{Archive: archive, Packages: packagesIn(archive)}
	subject := control
	subject.Sources = patched(t).Sources

	var calls, total int
	result := run(t, selftest.Options{Runtimes: nodeAfter(t, "ulimit -n 256"), Subject: subject, Control: control, Progress: func(done, of int) {
		if done != calls {
			t.Errorf("progress is %d, want %d", done, calls)
		}
		calls, total = calls+1, of
	}})
	wantOutcome(t, result, selftest.Passed)
	if len(result.NotDriven) > 0 {
		t.Errorf("not driven: %v", result.NotDriven)
	}
	if len(result.Cases) != total || calls != total+1 {
		t.Errorf("%d cases, but progress was called %d times with a total of %d", len(result.Cases), calls, total)
	}
	if !regexp.MustCompile(`^node \d+\.\d+\.\d+$`).MatchString(result.Runtime) {
		t.Errorf("runtime is %q", result.Runtime)
	}
	for id, requests := range map[string]int{
		"pi-ai/http-401": 6, "pi-ai/sticky-in-stream": 6, "deepseek/early-close": 6, "pi-ai/succeeds-on-3": 3, "pi-ai/missing-key": 0,
	} {
		if !slices.Contains(result.Cases, selftest.Case{ID: id, Passed: true, Expected: requests, Seen: requests}) {
			t.Errorf("%s did not pass with %d requests", id, requests)
		}
	}
}

func TestUnpatchedPackagesFail(t *testing.T) {
	t.Parallel()
	want := []selftest.Case{
		{ID: "pi-ai/succeeds-on-1", Passed: true, Seen: 1},
		{ID: "pi-ai/succeeds-on-3", Seen: 1},
		{ID: "pi-ai/http-401", Seen: 1},
		{ID: "pi-ai/http-503", Passed: true, Seen: 6},
		{ID: "pi-ai/sticky-in-stream", Seen: 1},
		{ID: "pi-ai/policy-unlimited", Seen: 7},
		{ID: "deepseek/early-close", Seen: 1},
	}
	// A case that the control cannot drive would be excused, however it failed.
	result := run(t, selftest.Options{Subject: unpatched(t)})
	wantOutcome(t, result, selftest.Failed)
	// Unpatched, the conversation of this one does not open again, which is what it is about.
	if !slices.Equal(result.NotDriven, []string{"pi-ai/nameless-call-not-saved"}) {
		t.Errorf("not driven: %v", result.NotDriven)
	}
	for _, w := range want {
		i := slices.IndexFunc(result.Cases, func(c selftest.Case) bool { return c.ID == w.ID })
		if i < 0 || result.Cases[i].Passed != w.Passed || result.Cases[i].Seen != w.Seen {
			t.Errorf("no result is like %+v", w)
		}
	}
}

// Each build is patched at every anchor, and then broken in one way.
func TestBrokenBuildsFail(t *testing.T) {
	t.Parallel()
	builds := []struct{ name, pkg, old, replacement, id, detail string }{
		{"no cap", loop, "before.open && allowed && step.requests < 6", "true", "pi-ai/plugin-retries-before", "went on retrying"},
		{"one budget for all steps", loop, "id, local: 0, upstream: 0,", "id, local: 0, upstream: at.step > 1 ? 3 : 0,", "pi-ai/budget-per-step", `did not end as "completed"`},
		{"message lost", loop, "new LlmError(finish.failure.message", `new LlmError("failed"`, "pi-ai/plugin-retries-before", "lost the last message"},
		{"tool runs twice", loop, "const { concluded } =", "await executeToolCalls(this.loopCtx, turn, step, toolCalls, signal, () => {}); const { concluded } =",
			"deepseek/tool-runs-once", "the tool ran 2 times"},
		{"doubtful reply lost", loop, "before.kept ?? reply", "void 0", "pi-ai/doubt-then-failure", "went on retrying"},
		{"step unknown", loop, "agent.phase ??", "", "pi-ai/empty-tool-calls", `did not end as "error"`},
		{"local faults retried", loop, "wire.watched && !wire.sent", "false", "pi-ai/no-key-configured", "went on retrying"},
		{"wrong waits", retry, "Math.max(500, initialDelayMs)", "50", "pi-ai/succeeds-on-3", "not about 500"},
		{"waits logged but skipped", retry, "cancellableDelay(delayMs, fusedSignal)", "cancellableDelay(0, AbortSignal.any([]))", "deepseek/retry-after-10s", "cut short"},
		{"waits not awaited", retry, "!await cancellableDelay(", "!cancellableDelay(", "pi-ai/succeeds-on-3", "cut short"},
		{"timer shorter than logged", retry, "cancellableDelay(delayMs, fusedSignal)", "cancellableDelay(delayMs / 2, fusedSignal)", "pi-ai/real-wait", "cut short"},
		{"wait ignores a cancel", retry, `signal.addEventListener("abort", onAbort, { once: true });`, "", "pi-ai/cancel-in-wait", "a retry began after the stop"},
		{"miscounted log", retry, "previousRetry + 1", "previousRetry + 2", "pi-ai/succeeds-on-3", `did not end as "completed"`},
		{"compaction skipped", loop, "await offer(true)", "await Promise.resolve()", "pi-ai/overflow-compacted", "not compacted"},
		{"conversation logged", retry, "const policyKey =", "ctx.logger.info(agent.session.deriveMessages()); const policyKey =", "pi-ai/clean-logs", "conversation text was logged"},
		{"stray rejection", retry, "const policyKey =", "Promise.reject(new RangeError('planted')); const policyKey =", "pi-ai/succeeds-on-3", "nothing caught RangeError"},
		{"hangs", retry, "const policyKey =", "await new Promise(() => {}); const policyKey =", "pi-ai/succeeds-on-3", "hung"},
		{"exits", retry, "const policyKey =", "process.exit(); const policyKey =", "pi-ai/succeeds-on-3", "stopped before this case ended"},
	}
	control := selftest.Options{Runtimes: []selftest.Runtime{{Path: fixtures.Must(t, fixtures.Node)}}, Control: unpatched(t)}
	for _, build := range builds {
		control.Only = append(control.Only, build.id)
	}
	judge := selftest.JudgeWith(t.Context(), control)
	for _, build := range builds {
		t.Run(build.name, func(t *testing.T) {
			t.Parallel()
			result := judge(broken(t, build.pkg, build.old, build.replacement), build.id)
			wantOutcome(t, result, selftest.Failed)
			if len(result.Cases) != 1 || !strings.Contains(result.Cases[0].Detail, build.detail) {
				t.Errorf("cases are %+v, want one with %q", result.Cases, build.detail)
			}
		})
	}
}

func TestConversationWrittenWhilePatchedGoesOnUnpatched(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	half := func(target selftest.Target, name, requests string) {
		cmd := exec.Command(fixtures.Must(t, fixtures.Node), "testdata/reopen.mjs", name, requests)
		cmd.Stdin = strings.NewReader(marshal(t, map[string]any{"temp": temp, "packages": target.Packages, "sources": target.Sources}))
		_, err := fixtures.Run(cmd)
		check(t, err)
	}
	half(patched(t), "converseAndQuit", "3")
	half(unpatched(t), "resume", "1")
}

func TestPluginIsMountedFirstAndLast(t *testing.T) {
	t.Parallel()
	subject := withPlugin(patched(t), `export function apply(ctx) { if (ctx.get('agentLoop')) Promise.reject(new RangeError()) }`)
	result := run(t, selftest.Options{Subject: subject, Only: []string{"pi-ai/succeeds-on-1", "deepseek/succeeds-on-1"}})
	if len(result.Cases) != 2 || result.Cases[0].Passed == result.Cases[1].Passed {
		t.Errorf("a plugin that fails if it comes last should fail one of %+v", result.Cases)
	}
}
