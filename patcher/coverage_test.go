package patcher_test

import (
	"slices"
	"testing"

	"dsh-retry-five/patcher"
)

func TestNotVerified(t *testing.T) {
	const later = "the apps' Electron 43 and later (41 was run on Linux, with a stand-in for one DSH module)"
	const elsewhere = "Electron and its integrity check on Windows and macOS"
	app := patcher.Report{DesktopVersion: "1", Platform: "windows"}
	mac := patcher.Report{DesktopVersion: "1", Platform: "darwin"}
	for _, c := range []struct {
		goos   string
		report patcher.Report
		more   []string
	}{
		{"linux", patcher.Report{}, nil},
		{"linux", patcher.Report{DesktopVersion: "1", Platform: "linux"}, []string{later}},
		{"windows", app, []string{later, elsewhere, "real Windows (this program was tried only under Wine)"}},
		{"darwin", patcher.Report{}, []string{"macOS (this program was not tried on it)"}},
		{"linux", mac, []string{later, elsewhere, "whether macOS opens the patched app"}},
	} {
		var got []string
		for _, text := range c.report.NotVerified(c.goos) {
			got = append(got, text.EN)
		}
		if want := append([]string{"a real provider", "the app's UI"}, c.more...); !slices.Equal(got, want) {
			t.Errorf("on %s: got %q, want %q", c.goos, got, want)
		}
	}
}
