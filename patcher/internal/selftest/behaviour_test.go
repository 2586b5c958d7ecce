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
	fixtures.Check(t, sample.Build(dir))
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
	node := []selftest.Runtime{{Path: fixtures.Must(t, fixtures.Node)}}
	result := selftest.JudgeOnce(t.Context(), selftest.Options{Runtimes: node, Subject: unpatched(t), Control: unpatched(t)})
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

func TestConversationWrittenWhilePatchedGoesOnUnpatched(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	half := func(target selftest.Target, name, requests string) {
		cmd := exec.Command(fixtures.Must(t, fixtures.Node), "testdata/reopen.mjs", name, requests)
		cmd.Stdin = strings.NewReader(marshal(t, map[string]any{"temp": temp, "packages": target.Packages, "sources": target.Sources}))
		_, err := fixtures.Run(cmd)
		fixtures.Check(t, err)
	}
	half(patched(t), "converseAndQuit", "3")
	half(unpatched(t), "resume", "1")
}

func TestPluginIsMountedFirstAndLast(t *testing.T) {
	t.Parallel()
	subject := withPlugin(patched(t), `export function apply(ctx) { if (ctx.get('agentLoop')) Promise.reject(new RangeError()) }`)
	result := run(t, selftest.Options{Subject: subject, Only: []string{"pi-ai/succeeds-on-1", "deepseek/succeeds-on-3"}})
	if len(result.Cases) != 2 || result.Cases[0].Passed == result.Cases[1].Passed {
		t.Errorf("a plugin that fails if it comes last should fail one of %+v", result.Cases)
	}
}
