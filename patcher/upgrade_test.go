package patcher_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
)

func TestAnInstallPatchedByTheFirstReleaseIsUpgradedAndRestored(t *testing.T) {
	first := fixtures.Must(t, func() (string, error) { return fixtures.ProgramAt(fixtures.Released) })
	for route, changed := range map[patcher.Route]string{
		patcher.Archive: "app.asar",
		patcher.Hook:    "host-module-fallback.mjs",
		patcher.Files:   "app/node_modules/@deepseek-ai/dsh-agent-loop/lib/index.js",
	} {
		t.Run(string(route), func(t *testing.T) {
			root, sample := t.TempDir(), fixtures.Sample{Release: fixtures.V021, Host: true}
			if route == patcher.Files {
				sample.Layout = fixtures.Loose
			}
			if err := sample.Build(root); err != nil {
				t.Fatal(err)
			}
			changed := filepath.Join(sample.Resources(root), changed)
			original, err := os.ReadFile(changed)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := fixtures.Run(exec.Command(first, "apply", root, "--no-test", "--route", string(route))); err != nil {
				t.Fatal(err)
			}

			if report, err := patcher.Status(root); err != nil || report.Patched || report.Modules[0].State != "outdated" {
				t.Fatalf("Status: %+v, %v", report, err)
			}
			if report, err := patcher.Apply(t.Context(), root, patcher.Options{NoTest: true}); err != nil || !report.Changed || !report.Patched || report.Route != route {
				t.Fatalf("Apply: %+v, %v", report, err)
			}
			if report, err := patcher.Restore(t.Context(), root, patcher.Options{}); err != nil || report.Backup.State != patcher.BackupNone {
				t.Fatalf("Restore: %+v, %v", report, err)
			}
			if restored, err := os.ReadFile(changed); err != nil || !bytes.Equal(restored, original) {
				t.Errorf("%s is not as it was: %v", filepath.Base(changed), err)
			}
			if _, err := os.Stat(filepath.Join(sample.Resources(root), "local-fixes")); err == nil {
				t.Error("the backup folder is left")
			}
		})
	}
}
