package patcher_test

import (
	"slices"
	"testing"

	"dsh-retry-five/patcher"
)

func TestNotVerified(t *testing.T) {
	app := patcher.Report{DesktopVersion: "1"}
	mac := patcher.Report{DesktopVersion: "1", Platform: "darwin"}
	for _, c := range []struct {
		goos   string
		report patcher.Report
		more   []string
	}{
		{"linux", patcher.Report{}, nil},
		{"windows", app, []string{"a start in real Electron", "real Windows (this program was tried only under Wine)"}},
		{"darwin", patcher.Report{}, []string{"macOS (this program was not tried on it)"}},
		{"linux", mac, []string{"a start in real Electron", "whether macOS opens the patched app"}},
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
