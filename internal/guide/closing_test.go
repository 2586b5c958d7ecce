//go:build unix

package guide_test

import (
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

func TestClosingReport(t *testing.T) {
	c := newComputer(t)
	c.install("DSH", fixtures.Sample{})
	term := c.guide()
	answer(term, "")
	answer(term, "", keep)
	answer(term, "", unused)
	term.Expect("-----", "Closing report",
		"Versions Desktop 0.5.0, harness", "dsh-retry-five test",
		"Modules", "dsh-llm-pi-ai/lib/index.js", "dsh-agent-loop/lib/index.js", "dsh-llm-retry/lib/index.js", "these are patched", "the plugin is in",
		"Retries first request + 5 retries", "Covers HTTP 4xx", "empty responses", "Waits", "16 seconds",
		"Test the patch: not tested", "the plugin: not tested",
		"Rollback", "Undo", "resources/local-fixes/upstream-retry-five",
		"Restart if DSH is running", "Not verified a real provider", done)
	if _, report, _ := strings.Cut(term.Exit(0), "Closing report"); strings.Contains(report, c.home) {
		t.Errorf("it holds an absolute path:\n%s", report)
	}

	term = c.guide()
	answer(term, "", "1 Check")
	term.Expect("Closing report", "Restart not needed", "Retries are on")
	term.Exit(0)

	term = c.guide()
	answer(term, "2", "2 Undo")
	if screen := term.Exit(0); strings.Contains(screen, "Closing report") {
		t.Errorf("it reports on retries that are off:\n%s", screen)
	}
}

func TestClosingReportOfThePluginAlone(t *testing.T) {
	c := newComputer(t)
	c.install("DSH", fixtures.Sample{Platform: "windows", Pinned: true})
	term := c.guide()
	answer(term, "")
	answer(term, "", "1 Yes, add the plugin")
	answer(term, "", unused)
	term.Expect("Closing report", "dsh-agent-loop/lib/index.js", "these are unchanged", "the plugin is in", "Test the plugin:", "Undo", done)
	if screen := term.Exit(0); strings.Contains(screen, "the backup is in") {
		t.Errorf("it names a backup, and there is none:\n%s", screen)
	}
}
