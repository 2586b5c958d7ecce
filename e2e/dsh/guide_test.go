//go:build linux

package dsh_test

import (
	"os/exec"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
	"dsh-retry-five/internal/ptytest"
)

func TestEnterInTheGuideOutlivesAnUpdate(t *testing.T) {
	t.Parallel()
	enterOutlivesAnUpdate(t, dshtest.Install(t, fixtures.V021, t.TempDir()))
}

func enterOutlivesAnUpdate(t *testing.T, a dshtest.App) {
	u := dshtest.NewUser(t)
	a.Refused(t, u, 1)

	// With no Node on PATH the guide goes on without the behaviour test, which has tests of its own.
	guide := exec.Command(fixtures.Must(t, dshtest.Program), "guide", "--lang=en", a.Root)
	guide.Env = []string{"HOME=" + t.TempDir(), "DSH_HOME=" + u.Home}
	term := ptytest.Start(t, guide)
	for _, question := range []string{"What would you like to do?", "The patch is in place"} {
		term.Expect(question, "Press Enter")
		term.Type("\r")
	}
	term.Expect("Closing report", string(a.Release), "dsh-agent-loop/lib/index.js", "first request + 5 retries", "Done: retries are on", "billed")
	term.Exit(0)

	dshtest.Install(t, fixtures.V021, a.Root).Refused(t, u, 6)
}
