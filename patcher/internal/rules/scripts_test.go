package rules

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
)

// The scripts in testdata hold what the behaviour table cannot show.
func TestPartsWithoutDSH(t *testing.T) {
	for _, script := range []string{"units", "decision", "waits", "guard", "channels", "causes"} {
		t.Run(script, func(t *testing.T) { runScript(t, script, "") })
	}
}

func TestPartsOnTheRealPackages(t *testing.T) {
	for script, release := range map[string]fixtures.Release{"cut": fixtures.RC8, "plugin": fixtures.V021, "command": fixtures.V021} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			runScript(t, script, fixtures.Must(t, release.Tree))
		})
	}
}

func TestPrivatePartsHoldInTheFirstAndLastRelease(t *testing.T) {
	privatePartsHold(t, fixtures.RC8, fixtures.V021)
}

func privatePartsHold(t *testing.T, releases ...fixtures.Release) {
	for _, release := range releases {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			runScript(t, "private", fixtures.Must(t, release.Tree))
		})
	}
}

// runScript runs a node:test script with what testdata/given.mjs reads.
func runScript(t *testing.T, name, release string) {
	t.Helper()
	node := fixtures.Must(t, fixtures.Node)
	plugin, pluginErr := Plugin()
	bundle, bundleErr := Bundle()
	oldest, oldestErr := stored.Second.PluginCode()
	old, oldErr := stored.Third.PluginCode()
	temp := t.TempDir()
	fixtures.Check(t, cmp.Or(pluginErr, bundleErr, oldestErr, oldErr, stored.Third.Package(temp)))
	fixtures.Check(t, os.Rename(filepath.Join(temp, "plugin.mjs"), filepath.Join(temp, "old-package.mjs")))
	for file, code := range map[string][]byte{
		"plugin.mjs": plugin, "again.mjs": plugin, "package.mjs": bundle, "oldest.mjs": oldest, "old-home.mjs": old,
	} {
		fixtures.Check(t, os.WriteFile(filepath.Join(temp, file), code, 0o644))
	}
	out, err := exec.Command(node, "--expose-gc", "--test-reporter=tap", "testdata/"+name+".mjs", temp, release).CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^# pass [1-9]`).Match(out) {
		t.Fatalf("%v\n%s", err, out)
	}
}
