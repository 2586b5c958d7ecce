package rules

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
)

func TestCommentsAreNoPartOfTheCode(t *testing.T) {
	source := slices.Concat(guard, helpers{"decision.ts", "mount-pi-ai.ts"}).source()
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

// The scripts in testdata hold what the behaviour table cannot show. They get
// the plugin's module, with its helpers exported, and the real packages.
func TestHelpers(t *testing.T) {
	plugin, err := Plugin()
	if err != nil {
		t.Fatal(err)
	}
	module := filepath.Join(t.TempDir(), "plugin.mjs")
	if err := os.WriteFile(module, append(plugin, "export { retryFiveArguments, retryFiveGuard, retryFiveCount }"...), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{"cut", "heap", "plugin"} {
		t.Run(script, func(t *testing.T) {
			cmd := exec.Command(fixtures.Must(t, fixtures.Node), "--expose-gc", "testdata/"+script+".mjs", module, fixtures.Must(t, fixtures.Harness))
			cmd.Env = []string{"DSH_HOME=" + t.TempDir(), "DSH_TELEMETRY_DISABLED=1"}
			out, err := fixtures.Run(cmd)
			if err != nil {
				t.Fatal(err)
			}
			t.Log(out)
		})
	}
}
