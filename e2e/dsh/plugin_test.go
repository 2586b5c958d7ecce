//go:build linux

package dsh_test

import (
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
	"dsh-retry-five/fixtures/stored"
)

func TestThePlugin(t *testing.T) {
	t.Parallel()
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"outlives an update":               pluginOutlivesAnUpdate,
		"serves the Python SDK":            pluginServesThePythonSDK,
		"in an awkward home":               dshtest.BothReleases(pluginInAnAwkwardHome),
		"beside the patch on rc.8":         pluginBesideThePatchOnRC8,
		"beside the first release's patch": pluginBesideTheFirstPatch,
	})
}

func pluginOutlivesAnUpdate(t *testing.T) {
	u, a := dshtest.NewUser(t), dshtest.Install(t, fixtures.RC8, t.TempDir())
	a.Refused(t, u, 1)
	a.Plugin(t, u, "apply")
	a.Refused(t, u, 6)

	a = dshtest.Install(t, fixtures.V021, a.Root)
	a.Refused(t, u, 6)
	a.Plugin(t, u, "restore")
	a.Refused(t, u, 1)
}

func pluginServesThePythonSDK(t *testing.T) {
	executable := fixtures.Must(t, fixtures.V021.Executable)
	u, a := dshtest.NewUser(t), dshtest.App{Release: fixtures.V021, Root: executable, Command: []string{executable}}
	a.Refused(t, u, 1)
	a.Plugin(t, u, "apply")
	a.Refused(t, u, 6)
}

// The home's path is text in a URL, in JavaScript and in YAML. It matters both
// while the plugin is there, and once somebody has deleted it.
func pluginInAnAwkwardHome(t *testing.T, a dshtest.App) {
	u := dshtest.NewUser(t)
	u.Home = filepath.Join(u.Home, `张三 的 #1 O'Brien "home" 100%`)
	dshtest.Check(t, os.Mkdir(u.Home, 0o755))
	a.Plugin(t, u, "apply", "--no-test")
	a.Refused(t, u, 6)

	dshtest.Check(t, os.RemoveAll(filepath.Join(u.Home, "retry-five")))
	if _, err := os.Stat(filepath.Join(u.Home, "cordis.patch.yml")); err != nil {
		t.Fatalf("the plugin's row should still be there: %v", err)
	}
	a.Refused(t, u, 1)
}

// TestEveryMixRetriesAsOne has the later patches, on 0.2.1.
func pluginBesideThePatchOnRC8(t *testing.T) {
	u, a := dshtest.NewUser(t), dshtest.Install(t, fixtures.RC8, t.TempDir())
	a.Plugin(t, u, "apply", "--no-test")
	a.RetryFive(t, "apply", "--no-test")
	a.Refused(t, u, 6)
}

func pluginBesideTheFirstPatch(t *testing.T) {
	u, a := dshtest.NewUser(t), dshtest.Install(t, fixtures.V021, t.TempDir())
	a.Plugin(t, u, "apply", "--no-test")
	dshtest.Check(t, stored.First.Patch(a.Root))
	a.Refused(t, u, 6)
}
