//go:build linux && more

package dsh_test

import (
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// The other tests run on 0.2.1.
func TestMoreOnRC8(t *testing.T) {
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"the patch":                     dshtest.On(fixtures.RC8, thePatch),
		"the plugin in an awkward home": dshtest.On(fixtures.RC8, pluginInAnAwkwardHome),
		"the plugin beside the patch":   dshtest.On(fixtures.RC8, pluginBesideThePatch),
		"the plugin outlives an update": dshtest.On(fixtures.RC8, pluginOutlivesAnUpdate),
		"Enter outlives an update":      dshtest.On(fixtures.RC8, enterOutlivesAnUpdate),
		"the history of a home":         dshtest.On(fixtures.RC8, historyOfAHome),
	})
}

func pluginBesideThePatch(t *testing.T, a dshtest.App) {
	u := dshtest.NewUser(t)
	a.Plugin(t, u, "apply", "--no-test")
	a.RetryFive(t, "apply", "--no-test")
	a.Refused(t, u, 6)
}

func pluginOutlivesAnUpdate(t *testing.T, a dshtest.App) {
	u := dshtest.NewUser(t)
	a.Plugin(t, u, "apply")

	a = dshtest.Install(t, fixtures.V021, a.Root)
	a.Refused(t, u, 6)
	a.Plugin(t, u, "restore")
	a.Refused(t, u, 1)
}
