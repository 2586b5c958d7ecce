//go:build more

package selftest_test

import (
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/selftest"
)

// Each build is patched at every anchor, and then broken in one way.
func TestMoreBrokenBuildsFail(t *testing.T) {
	t.Parallel()
	builds := []struct{ name, pkg, old, replacement, id, detail string }{
		{"no cap", loop, "before.open && !stands && step.requests < 6 && step.local < 6", "true", "pi-ai/plugin-retries-before", "went on retrying"},
		{"one budget for all steps", loop, "doubt: 0, requests: 0,", "doubt: 0, requests: at?.step > 1 ? 3 : 0,", "pi-ai/budget-per-step", `did not end as "completed"`},
		{"message lost", loop, "new LlmError(finish.failure.message", `new LlmError("failed"`, "pi-ai/plugin-retries-before", "lost the last message"},
		{"tool runs twice", loop, "const { concluded } =", runTools + "const { concluded } =", "deepseek/tool-runs-once", "the tool ran 2 times"},
		{"doubtful reply lost", loop, "before.kept ?? kept", "void 0", "pi-ai/doubt-then-failure", `did not end as "completed"`},
		{"tool runs twice in a layer's case", loop, "const { concluded } =", runTools + "const { concluded } =", "pi-ai/blank-after-tool", "the tool ran 2 times"},
		{"too many requests where the control breaks", loop, "if (reply.refused && !callsDropped)", "if (reply.refused || asking.firstStep)",
			"pi-ai/nameless-call-not-saved", "did not end"},
		{"too few requests in a layer's case", loop, "step.requests < 6 &&", "step.requests < 1 &&", "pi-ai/retry-after-huge", ""},
		{"a summary too many", loop, "if (failed === void 0) return yield* chunks", "if (failed === void 0) return await Array.fromAsync(open()), yield* chunks",
			"pi-ai/summary-retried", "summaries were asked for, not 3"},
		{"wrong waits", loop, "Math.max(500, ", "Math.min(50, ", "pi-ai/succeeds-on-3", "not 450 to 550"},
		{"waits logged but skipped", retry, "cancellableDelay(delayMs, fusedSignal)", "cancellableDelay(0, AbortSignal.any([]))", "pi-ai/policy-long-waits-any-code", "cut short"},
		{"waits not awaited", retry, "!await cancellableDelay(", "!cancellableDelay(", "pi-ai/succeeds-on-3", "cut short"},
		{"timer shorter than logged", retry, "cancellableDelay(delayMs, fusedSignal)", "cancellableDelay(delayMs / 2, fusedSignal)", "pi-ai/real-wait", "cut short"},
		{"wait ignores a cancel", retry, `signal.addEventListener("abort", onAbort, { once: true });`, "", "pi-ai/cancel-in-wait", "a retry began after the stop"},
		{"miscounted log", retry, "previousRetry + 1", "previousRetry + 2", "pi-ai/succeeds-on-3", `did not end as "completed"`},
		{"compaction skipped", loop, ".offer(void 0, ifNobody)", ".retry(ours(full), ifNobody)", "pi-ai/overflow-compacted", "not compacted"},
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

// The matrix in package rules loses the other layers.
func TestMoreALayerThatDoesNothingIsNamed(t *testing.T) {
	t.Parallel()
	withoutPiAi := patched(t)
	delete(withoutPiAi.Sources, piAi)
	for name, test := range map[string]struct {
		subject   selftest.Target
		id, layer string
	}{
		"pi-ai is not patched": {withoutPiAi, "pi-ai/no-key-configured", "wire"},
		"the file is not read": {overridden(t, "patienceOf = () => 0"), "pi-ai/patience", "patience"},
	} {
		result := run(t, selftest.Options{Subject: test.subject, Only: append([]string{test.id}, quick...)})
		if result.Outcome != selftest.Passed || !slices.Equal(result.Missing, []string{test.layer}) {
			t.Errorf("%s: result is %+v", name, result)
		}
	}
}

func TestMoreLastingTroubleIsNotBlamedOnThePatch(t *testing.T) {
	t.Parallel()
	hog := "try { for (;;) process.getBuiltinModule('fs').openSync('/dev/null') } catch {}"
	for name, test := range map[string]struct {
		opts   selftest.Options
		en, zh string
	}{
		"killed":          {selftest.Options{Subject: atRetry(t, patched(t), kill)}, "was killed", "被终止"},
		"killed at start": {selftest.Options{Subject: patched(t), Runtimes: nodeAfter(t, "kill -9 $$")}, "was killed", "被终止"},
		"slept":           {selftest.Options{Subject: atRetry(t, patched(t), sleep)}, "slept", "睡眠"},
		"no files to load": {selftest.Options{Subject: hosted(t, patched(t), hog), Runtimes: nodeAfter(t, "ulimit -n 256")},
			"too few files", "文件太少"},
		"no files in a case": {selftest.Options{Subject: atRetry(t, patched(t), hog+" throw new Error()"), Runtimes: nodeAfter(t, "ulimit -n 256")},
			"too few files", "文件太少"},
		"no memory": {selftest.Options{Subject: patched(t), Runtimes: nodeAfter(t, "ulimit -v 8000000")}, "too little memory", "内存太少"},
		"no space": {selftest.Options{Subject: withPlugin(unpatched(t), strings.Repeat("\n", 1<<16)), Runtimes: nodeAfter(t, "ulimit -f 8")},
			"folder is full", "空间不足"},
		// Its failure must not excuse the subject's.
		"control killed": {selftest.Options{Subject: unpatched(t), Control: hosted(t, unpatched(t), kill)}, "was killed", "被终止"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.opts.Only = append([]string{"deepseek/http-401"}, retried...)
			result := run(t, test.opts)
			wantOutcome(t, result, selftest.NotRun)
			if !result.Machine || !strings.Contains(result.Reason.EN, test.en) || !strings.Contains(result.Reason.ZH, test.zh) || len(result.NotDriven) > 0 {
				t.Errorf("result is %+v, want %q", result, test.en)
			}
		})
	}
}
