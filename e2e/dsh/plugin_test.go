//go:build linux

package dsh_test

import (
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

func TestThePlugin(t *testing.T) {
	t.Parallel()
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"serves the Python SDK": pluginServesThePythonSDK,
		"in an awkward home":    func(t *testing.T) { pluginInAnAwkwardHome(t, unpatched(t)) },
	})
}

func pluginServesThePythonSDK(t *testing.T) {
	executable := fixtures.Must(t, fixtures.V021.Executable)
	u, a := dshtest.NewUser(t), dshtest.App{Release: fixtures.V021, Root: executable, Command: []string{executable}}
	a.Plugin(t, u, "apply")
	a.Refused(t, u, 6)
}

// The home's path is text in a URL, in JavaScript and in YAML. It matters both
// while the plugin is there, and once somebody has deleted it.
func pluginInAnAwkwardHome(t *testing.T, a dshtest.App) {
	u := dshtest.NewUser(t)
	u.Home = filepath.Join(u.Home, `张三 的 #1 O'Brien "home" 100%`)
	fixtures.Check(t, os.Mkdir(u.Home, 0o755))
	a.Plugin(t, u, "apply", "--no-test")
	a.Refused(t, u, 6)

	fixtures.Check(t, os.RemoveAll(filepath.Join(u.Home, "retry-five")))
	if _, err := os.Stat(filepath.Join(u.Home, "cordis.patch.yml")); err != nil {
		t.Fatalf("the plugin's row should still be there: %v", err)
	}
	a.Refused(t, u, 1)
}
