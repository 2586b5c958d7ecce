//go:build linux

package dsh_test

import (
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
)

// plugin runs a command of ours on the plugin in u's home.
func (a app) plugin(t *testing.T, u user, args ...string) {
	t.Helper()
	a.retryFive(t, append(args, "--route", "plugin", "--home", u.home)...)
}

func TestThePlugin(t *testing.T) {
	t.Parallel()
	sideBySide(t, map[string]func(*testing.T){
		"outlives an update":    pluginOutlivesAnUpdate,
		"serves the Python SDK": pluginServesThePythonSDK,
		"in an awkward home":    bothReleases(pluginInAnAwkwardHome),
		"beside today's patch":  bothReleases(pluginBesideThePatchOf(program)),
		"beside the first release's patch": bothReleases(pluginBesideThePatchOf(func() (string, error) {
			return fixtures.ProgramAt(fixtures.Released)
		})),
	})
}

func pluginOutlivesAnUpdate(t *testing.T) {
	u, a := newUser(t), install(t, fixtures.RC8, t.TempDir())
	a.refused(t, u, 1)
	a.plugin(t, u, "apply")
	a.refused(t, u, 6)

	a = install(t, fixtures.V021, a.root)
	a.refused(t, u, 6)
	a.plugin(t, u, "restore")
	a.refused(t, u, 1)
}

func pluginServesThePythonSDK(t *testing.T) {
	executable := fixtures.Must(t, fixtures.V021.Executable)
	u, a := newUser(t), app{fixtures.V021, executable, []string{executable}}
	a.refused(t, u, 1)
	a.plugin(t, u, "apply")
	a.refused(t, u, 6)
}

// The home's path is text in a URL, in JavaScript and in YAML. It matters both
// while the plugin is there, and once somebody has deleted it.
func pluginInAnAwkwardHome(t *testing.T, a app) {
	u := newUser(t)
	u.home = filepath.Join(u.home, `张三 的 #1 O'Brien "home" 100%`)
	check(t, os.Mkdir(u.home, 0o755))
	a.plugin(t, u, "apply", "--no-test")
	a.refused(t, u, 6)

	check(t, os.RemoveAll(filepath.Join(u.home, "retry-five")))
	if _, err := os.Stat(filepath.Join(u.home, "cordis.patch.yml")); err != nil {
		t.Fatalf("the plugin's row should still be there: %v", err)
	}
	a.refused(t, u, 1)
}

// If both counted, the task would end early. If both retried, it would go on too long.
func pluginBesideThePatchOf(program func() (string, error)) func(*testing.T, app) {
	return func(t *testing.T, a app) {
		u := newUser(t)
		a.plugin(t, u, "apply", "--no-test")
		a.runProgram(t, fixtures.Must(t, program), "apply", "--no-test")
		a.refused(t, u, 6)
	}
}
