package selftest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/patcher/internal/selftest"
)

// retried is a case that gets as far as a retry.
var retried = []string{"deepseek/succeeds-on-3"}

// atRetry returns target with code to run before each retry.
func atRetry(t *testing.T, target selftest.Target, code string) selftest.Target {
	t.Helper()
	return replaced(t, target, retry, "const policyKey =", code+"; const policyKey =")
}

const (
	kill = "process.kill(process.pid, 'SIGKILL')"
	// sleep is what a sleep of two minutes does: the date jumps, and something times out.
	sleep = "{ const { now } = Date; Date.now = () => now() + 120e3; throw new Error('timed out') }"
)

func TestPassingMishapIsRunAgain(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]string{"killed": kill, "slept": sleep, "anything else": "throw new Error()"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			marker := filepath.Join(t.TempDir(), "happened")
			once := fmt.Sprintf("const fs = process.getBuiltinModule('fs'); if (!fs.existsSync(%q)) { fs.mkdirSync(%[1]q); %s }", marker, mishap)
			wantOutcome(t, run(t, selftest.Options{Subject: atRetry(t, patched(t), once), Only: retried}), selftest.Passed)
			_, err := os.Stat(marker)
			check(t, err)
		})
	}
}

func TestLastingTroubleIsNotBlamedOnThePatch(t *testing.T) {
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
			test.opts.Only = append([]string{"deepseek/succeeds-on-1"}, retried...)
			result := run(t, test.opts)
			wantOutcome(t, result, selftest.NotRun)
			if !result.Machine || !strings.Contains(result.Reason.EN, test.en) || !strings.Contains(result.Reason.ZH, test.zh) || len(result.NotDriven) > 0 {
				t.Errorf("result is %+v, want %q", result, test.en)
			}
		})
	}
}

func TestTemporaryFolder(t *testing.T) {
	temp, subject := ownTemp(t), patched(t)
	subject.Plugin = []byte("export function apply() {}") // It is written there, and imported.
	t.Chdir(filepath.Dir(temp))
	t.Setenv("TMPDIR", filepath.Base(temp))
	wantOutcome(t, run(t, selftest.Options{Subject: subject, Only: retried}), selftest.Passed)

	t.Setenv("TMPDIR", "absent")
	result := run(t, selftest.Options{Subject: subject, Only: retried})
	wantOutcome(t, result, selftest.NotRun)
	wantReason(t, result, "temporary folder cannot be written")
}
