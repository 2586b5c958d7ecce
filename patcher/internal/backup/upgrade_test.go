package backup_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/internal/selftest"
)

func TestAnUpgradeLeavesOnlyTheTestThatIsShipped(t *testing.T) {
	fixtures.BecomeUser(t, t.TempDir())
	want, err := fs.Glob(selftest.Files(), "*")
	fixtures.Check(t, err)
	want = slices.Sorted(slices.Values(append(want, "target.json")))
	for _, release := range stored.All {
		for _, route := range stored.Routes {
			dir := t.TempDir()
			fixtures.Check(t, release.Patched(route, dir))
			_, err := patcher.Apply(t.Context(), dir, patcher.Options{NoTest: true})
			fixtures.Check(t, err)
			got, err := fs.Glob(os.DirFS(filepath.Join(dir, "resources/local-fixes/upstream-retry-five/test")), "*")
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s by %s: the test's folder holds %v (%v), want %v", release.Name(), route, got, err, want)
			}
		}
	}
}
