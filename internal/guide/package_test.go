//go:build unix

package guide_test

import (
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
)

// addPackage does to the profile web what DSH's Plugins page does, and returns an install that starts it.
func (c *computer) addPackage(on bool) (root string) {
	bundles := map[bool]string{true: `"dsh-retry-five"`}[on]
	c.write("profiles/web/package.json", `{"dependencies": {"dsh-retry-five": "file:/p.tgz"}, "dsh": {"profile": {"bundles": [`+bundles+`]}}}`)
	fixtures.Check(c, os.CopyFS(filepath.Join(c.home, "dsh-home/profiles/web/node_modules/dsh-retry-five"), os.DirFS(filepath.Join(fixtures.Checkout(), "plugin"))))
	return c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
}

func TestSeesThePackageAndLeavesItToDSH(t *testing.T) {
	c := newComputer(t)
	root := c.addPackage(true)
	before := fixtures.Snapshot(t, c.home)
	term := c.guide()
	answer(term, "", "Retries are in force", `switched on in profile "web"`, "1 Check")
	term.Expect("Closing report", "Test the plugin:", "Retries are on")
	term.Exit(0)

	term = c.guide()
	answer(term, "2", "2 Tell me how to remove the plugin")
	term.Expect("Nothing was changed: in DSH's Plugins page", "Uninstall")
	term.Exit(0)
	fixtures.Snapshot(t, c.home).MustEqual(t, "the computer", before)

	fixtures.Check(c, c.command("apply", "--no-test", root).Run())
	term = c.guide()
	answer(term, "3", "3 Undo: take out the patch")
	term.Expect(`Undone, but the plugin is still switched on in profile "web"`, "Plugins page")
	term.Exit(0)
	c.holds(root, false, false)
}

func TestSeesAPackageThatIsSwitchedOff(t *testing.T) {
	c := newComputer(t)
	c.addPackage(false)
	term := c.guide()
	answer(term, "q", "Retries are not in force", `switched off in profile "web"`, "1 Turn retries on", "switch the plugin on in DSH's Plugins page")
	term.Exit(0)
}

func TestSaysHowToUpgradeAnOlderPackage(t *testing.T) {
	c := newComputer(t)
	root := c.addPackage(true)
	c.write("profiles/web/node_modules/dsh-retry-five/package.json", `{"name": "dsh-retry-five", "version": "0.9.0", "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}`)
	c.write("profiles/web/node_modules/dsh-retry-five/plugin.mjs", "export function apply() {}\n")
	term := c.guide()
	answer(term, "", `an older version of the plugin dsh-retry-five is switched on in profile "web"`, "1 Bring retries up to date")
	term.Expect("-----", "Plugins page", "uninstall the plugin")
	term.Exit(1)
	c.holds(root, false, false)
}
