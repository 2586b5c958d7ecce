//go:build more

package rules_test

import (
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/generations"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// These are slow or change the whole process, so one release is enough.
func TestMoreCasesThatRunOnlyByName(t *testing.T) {
	t.Parallel()
	plugin, err := rules.Plugin()
	if err != nil {
		t.Fatal(err)
	}
	folders := buildGeneration(t, generations.Generation{Base: fixtures.V021})
	for _, subject := range []selftest.Target{patchedTarget(t, folders), {Packages: folders, Plugin: plugin}} {
		passes(t, subject, true, []string{"named"})
	}
}
