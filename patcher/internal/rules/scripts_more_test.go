//go:build more

package rules

import (
	"testing"

	"dsh-retry-five/fixtures"
)

func TestMorePrivatePartsHoldInTheReleasesBetween(t *testing.T) {
	privatePartsHold(t, fixtures.V011, fixtures.V012, fixtures.V015)
}

func TestMoreTheHeapDoesNotGrow(t *testing.T) {
	t.Parallel()
	runScript(t, "heap", fixtures.Must(t, fixtures.Harness))
}
