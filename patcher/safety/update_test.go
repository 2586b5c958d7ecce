//go:build linux

package safety

import (
	"os"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

// The update replaces the folder with one of another layout, once the app has quit.
func TestWaitLetsAnUpdateFinish(t *testing.T) {
	t.Parallel()
	dir, newer := withApp(t, packed.original.get(t)).install(t), loose.newer.get(t)
	quit := startApp(t, dir)
	_, wait := shipped.waiting(t, "apply", "--no-test", dir)
	downloads := tempDir(t, disk) + "/waiting-updater/pending"
	fixtures.Check(t, withApp(t, tree{}).writeTo(downloads))
	installed := startApp(t, downloads)
	quit()
	fixtures.Check(t, os.RemoveAll(dir))
	time.Sleep(3 * time.Second) // longer than things are left to settle
	fixtures.Check(t, newer.writeTo(dir))
	installed()
	if r := wait().ok(t); r.Route != "files" {
		t.Errorf("it did not find the new layout: %v", r)
	}
}
