package rules

import (
	"os/exec"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/jscheck"
)

// The behaviour table cannot sign in to a provider, so this hands the helper
// the frames that pi-ai gives before it sends.
func TestOriginOfASignInRenewal(t *testing.T) {
	helpers, err := jscheck.StripTypes(sets["dsh-llm-pi-ai"].helperSource())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(fixtures.Must(t, fixtures.Node), "--input-type=module")
	cmd.Dir = fixtures.Must(t, fixtures.Harness)
	cmd.Stdin = strings.NewReader(string(helpers) + `
		for (const failure of [
			{ message: 'OAuth refresh failed for p: fetch failed', code: 'TRANSPORT' },
			{ message: 'OAuth refresh failed for p: invalid_grant', code: 'AUTH' },
			{ message: 'Connection error.', code: 'TRANSPORT' },
		]) {
			await Array.fromAsync(retryFiveOrigin({}, async function* () { yield { type: 'finish', reason: { kind: 'error', failure } } }))
			console.log(retryFiveOrigins().get(failure))
		}`)
	if got, err := fixtures.Run(cmd); got != "upstream\nlocal\nlocal\n" {
		t.Errorf("origins are %q, %v", got, err)
	}
}
