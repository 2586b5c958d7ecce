//go:build more

package patcher_test

import (
	"errors"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

func TestMoreDiagnoseHoldsTheFailingCases(t *testing.T) {
	opts, root := patcher.Options{Node: oneCase(t)}, t.TempDir()
	err := fixtures.Sample{Layout: fixtures.NPM, Runnable: true}.Build(root)
	d := desk{newPluginUser(t), root}
	fixtures.Check(d, err)
	// The rules fit this llm-retry, but it gives up on a 401 whatever its policy says.
	d.rewrite(moduleIn(root, 2), `previousRetry >= policy\.maxRetries`, "$0 || failure.code === 'AUTH'")

	report, err := patcher.Apply(t.Context(), root, opts)
	refusal, _ := errors.AsType[*msg.Refusal](err)
	if refusal == nil || refusal.Code != "test-failed" {
		t.Fatalf("Apply: %v", err)
	}
	d.refused(err, "test-failed", "dsh-retry-five diagnose")
	d.says(report, patcher.RetriesBlocked, false, "not patched", "diagnose")
	wanted := []string{"test of the patch: failed", "test of the plugin: failed"}
	for _, c := range report.Test.Cases {
		if !c.Passed {
			wanted = append(wanted, " "+c.ID)
		}
	}
	d.diagnose(opts, append(wanted, "expected 6 requests, saw 1")...)
}
