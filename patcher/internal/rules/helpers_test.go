package rules

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
)

func TestCommentsAreNoPartOfTheCode(t *testing.T) {
	source := slices.Concat(shared, helpers{"mount-pi-ai.ts"}).source()
	reworded := regexp.MustCompile(`(?m)^(\s*(//|/\*\*| \*) )`).ReplaceAll(source, []byte("$1 Reworded. "))
	reworded = bytes.ReplaceAll(reworded, []byte("    maxRetries: 5,\n"), []byte("    // A new one.\n    maxRetries: 5, // And another.\n"))
	changed := bytes.ReplaceAll(source, []byte("maxRetries: 5"), []byte("maxRetries: 4"))

	var code [3][]byte
	for i, text := range [][]byte{source, reworded, changed} {
		var err error
		if code[i], err = stripped(text); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(code[0], code[1]) {
		t.Error("other comments give other code, which would make every install outdated")
	}
	if bytes.Equal(code[0], code[2]) {
		t.Error("a change to the code does not show")
	}
}

func TestPluginImportsNothing(t *testing.T) {
	plugin, err := Plugin()
	if found := regexp.MustCompile(`\bimport\b|\brequire\(|@deepseek-ai`).Find(plugin); err != nil || found != nil {
		t.Errorf("the plugin holds %q: %v", found, err)
	}
}

// The scripts in testdata hold what the behaviour table cannot show.
func TestPureParts(t *testing.T) { runScript(t, "units", "") }

func TestHelpersOnTheRealPackages(t *testing.T) {
	for script, release := range map[string]fixtures.Release{"cut": fixtures.RC8, "plugin": fixtures.V021} {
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
	exported := regexp.MustCompile(`(?m)^(const|(async )?function\*?) retryFive`).ReplaceAll(plugin, []byte("export $0"))
	for file, code := range map[string][]byte{
		"plugin.mjs": exported, "again.mjs": plugin, "package.mjs": bundle, "oldest.mjs": oldest, "old-home.mjs": old,
	} {
		fixtures.Check(t, os.WriteFile(filepath.Join(temp, file), code, 0o644))
	}
	out, err := exec.Command(node, "--expose-gc", "--test-reporter=tap", "testdata/"+name+".mjs", temp, release).CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^# pass [1-9]`).Match(out) {
		t.Fatalf("%v\n%s", err, out)
	}
}
