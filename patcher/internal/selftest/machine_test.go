package selftest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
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
			result := run(t, selftest.Options{Subject: atRetry(t, patched(t), once), Only: retried})
			wantOutcome(t, result, selftest.Passed)
			if !slices.Equal(result.SecondTry, retried) {
				t.Errorf("second try: %v, want %v", result.SecondTry, retried)
			}
			fixtures.Check(t, os.Remove(marker))
			if mishap != kill {
				return
			}
			if result := run(t, selftest.Options{Subject: atRetry(t, patched(t), once), Only: retried, Strict: true}); result.Outcome == selftest.Passed {
				t.Error("a strict run had a second try")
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
