package patcher_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher"
)

// A legacy is a folder that an earlier release has written to.
type legacy struct {
	// before fills the folder as the user had it, and after as the release left it.
	before, after func(dir string) error
	// target returns the arguments of a command on the folder.
	target func(dir string) (root string, opts patcher.Options)
}

func theInstall(dir string) (string, patcher.Options) { return dir, patcher.Options{NoTest: true} }

// goesOn checks that restore undoes the legacy, at once and after an upgrade.
func (l legacy) goesOn(t *testing.T, route patcher.Route) {
	fixtures.BecomeUser(t, t.TempDir())
	t.Setenv(fixtures.ProcVariable, t.TempDir())
	for _, upgrade := range []bool{false, true} {
		original, dir := t.TempDir(), t.TempDir()
		if err := cmp.Or(l.before(original), l.after(dir)); err != nil {
			t.Fatal(err)
		}
		root, opts := l.target(dir)
		report, err := patcher.StatusWith(root, opts)
		if err != nil || report.Patched || !outdated(report, route) {
			t.Fatalf("Status: %+v, %v", report, err)
		}
		if upgrade {
			if report, err := patcher.Apply(t.Context(), root, opts); err != nil || !report.Changed || !report.Patched || report.Route != route {
				t.Fatalf("Apply: %+v, %v", report, err)
			}
		}
		if report, err := patcher.Restore(t.Context(), root, opts); err != nil || !report.Changed || hasNote(report, "restored-by-marks") {
			t.Fatalf("Restore: %+v, %v", report, err)
		}
		fixtures.Snapshot(t, dir).MustEqual(t, "after restore", fixtures.Snapshot(t, original))
	}
}

func outdated(report *patcher.Report, route patcher.Route) bool {
	if route == patcher.Plugin {
		return report.Plugin.State == patcher.PluginOutdated
	}
	backup := patcher.BackupOK
	if route == patcher.Source {
		backup = patcher.BackupGit
	}
	return report.Route == route && report.Backup.State == backup && hasNote(report, "outdated")
}

func TestAnAppPatchedByAnEarlierReleaseIsUpgradedAndRestored(t *testing.T) {
	for _, release := range stored.All {
		for _, route := range stored.Routes {
			t.Run(release.Name()+" "+route, func(t *testing.T) {
				legacy{
					before: func(dir string) error { return release.Unpatched(route, dir) },
					after:  func(dir string) error { return release.Patched(route, dir) },
					target: theInstall,
				}.goesOn(t, patcher.Route(route))
			})
		}
	}
}

func TestTheRealPackagesPatchedByAnEarlierReleaseAreUpgradedAndRestored(t *testing.T) {
	built := t.TempDir()
	fixtures.Must(t, func() (string, error) {
		return built, fixtures.Sample{Release: fixtures.V021, Layout: fixtures.NPM}.Build(built)
	})
	before := func(dir string) error { return os.CopyFS(dir, os.DirFS(built)) }
	for _, release := range stored.All {
		t.Run(release.Name(), func(t *testing.T) {
			after := func(dir string) error { return cmp.Or(before(dir), release.Patch(dir)) }
			legacy{before, after, theInstall}.goesOn(t, patcher.Files)
		})
	}
}

func TestACheckoutPatchedByAnEarlierReleaseIsUpgradedAndRestored(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out what needs Git")
	}
	before, patched := t.TempDir(), t.TempDir()
	fixtures.Check(t, cmp.Or(stored.Fourth.Unpatched("source", before), fixtures.Commit(before), stored.Fourth.Patched("source", patched)))
	git := os.DirFS(filepath.Join(before, ".git"))
	legacy{
		before: func(dir string) error { return os.CopyFS(dir, os.DirFS(before)) },
		after: func(dir string) error {
			return cmp.Or(os.CopyFS(dir, os.DirFS(patched)), os.CopyFS(filepath.Join(dir, ".git"), git))
		},
		target: theInstall,
	}.goesOn(t, patcher.Source)
}

func TestThePluginOfAnEarlierReleaseIsUpgradedAndRestored(t *testing.T) {
	root := t.TempDir()
	if err := (fixtures.Sample{StandIn: true, Layout: fixtures.NPM}).Build(root); err != nil {
		t.Fatal(err)
	}
	const home = "张 O'Brien #1"
	for name, rows := range map[string]string{"no patch file": "", "rows": "- id: mine\n", "CRLF": "# mine\r\n- id: mine\r\n"} {
		before := func(dir string) error {
			if err := os.Mkdir(filepath.Join(dir, home), 0o755); err != nil || rows == "" {
				return err
			}
			return os.WriteFile(filepath.Join(dir, home, "cordis.patch.yml"), []byte(rows), 0o644)
		}
		for _, release := range stored.All[1:] { // The first has no plugin.
			t.Run(release.Name()+" "+name, func(t *testing.T) {
				legacy{
					before: before,
					after:  func(dir string) error { return cmp.Or(before(dir), release.Plugin(filepath.Join(dir, home))) },
					target: func(dir string) (string, patcher.Options) {
						return root, patcher.Options{NoTest: true, Route: patcher.Plugin, Home: filepath.Join(dir, home)}
					},
				}.goesOn(t, patcher.Plugin)
			})
		}
	}
}

func TestThePatienceOfAnEarlierReleaseIsRead(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	fixtures.Check(d, cmp.Or(stored.Fourth.Plugin(d.home), stored.Fourth.Patience(d.home)))
	for _, report := range []*patcher.Report{d.status(), d.apply(viaPlugin), d.apply(untested)} {
		if r := report.Retries; !r.InForce || r.PatienceMinutes != 10 {
			t.Errorf("got %+v", r)
		}
	}
}

func TestAFailureThatAnEarlierReleaseRecordedHoldsUntilRestore(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	before := fixtures.Snapshot(t, d.home)
	fixtures.Check(d, cmp.Or(stored.Fourth.Plugin(d.home), stored.Fourth.Failure(d.home)))
	if report := d.status(); report.Retries.InForce || !hasNote(report, "plugin-failed") {
		t.Errorf("got %+v, with %+v", report.Retries, report.Notes)
	}
	d.ok(patcher.Restore(t.Context(), d.root, viaPlugin))
	fixtures.Snapshot(t, d.home).MustEqual(t, "after restore", before)
}
