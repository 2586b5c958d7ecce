package rules_test

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/generations"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// To run a few cases on one release:
//
//	go test ./patcher/internal/rules -run Generation -generations 0.2.1 -cases pi-ai/http-401,deepseek/early-close
var (
	generationsFlag = flag.String("generations", "usual", `run the table on these: "usual", "others", "all", or names with commas between`)
	casesFlag       = flag.String("cases", "", "run only the cases with these ids, with commas between")
)

func TestEveryGenerationPassesTheTable(t *testing.T) {
	t.Parallel()
	for _, generation := range chosenGenerations(t) {
		t.Run(generation.Name, func(t *testing.T) {
			t.Parallel()
			folders := buildGeneration(t, generation)
			passesTheTable(t, generation, patchedTarget(t, folders))
		})
	}
}

func TestThePluginPassesTheTable(t *testing.T) {
	t.Parallel()
	plugin, err := rules.Plugin()
	if err != nil {
		t.Fatal(err)
	}
	for _, generation := range chosenGenerations(t) {
		if generation.Kind == generations.Layout {
			continue // The plugin edits no text.
		}
		t.Run(generation.Name, func(t *testing.T) {
			t.Parallel()
			passesTheTable(t, generation, selftest.Target{Packages: buildGeneration(t, generation), Plugin: plugin})
		})
	}
}

func TestThePluginStandsAsideWhollyForThePatch(t *testing.T) {
	plugin, err := rules.Plugin()
	if err != nil {
		t.Fatal(err)
	}
	// Were either of these reached, the case would fail.
	plugin = append(plugin, "guard = recover = () => process.exit(1)"...)
	subject := patchedTarget(t, buildGeneration(t, generations.Usual[0]))
	subject.Plugin = plugin
	passes(t, subject, true, []string{"pi-ai/http-401", "deepseek/http-401", "pi-ai/only-reasoning"})
}

// This is cheap, so it covers the generations whose table runs only in CI.
func TestTheRulesFitEveryGeneration(t *testing.T) {
	t.Parallel()
	fixtures.NeedsDownload(t)
	for _, generation := range generations.All {
		t.Run(generation.Name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			fixtures.Check(t, generation.BuildOwn(dir))
			patchedTarget(t, foldersIn(dir))
		})
	}
}

func chosenGenerations(t *testing.T) (chosen []generations.Generation) {
	t.Helper()
	known := map[string][]generations.Generation{"usual": generations.Usual, "others": generations.Others, "all": generations.All}
	for _, g := range generations.All {
		known[g.Name] = []generations.Generation{g}
	}
	for name := range strings.SplitSeq(*generationsFlag, ",") {
		if known[name] == nil {
			t.Fatalf("-generations: %q is none of %q", name, slices.Sorted(maps.Keys(known)))
		}
		chosen = append(chosen, known[name]...)
	}
	return chosen
}

// buildGeneration returns the folders of the three packages, by name.
func buildGeneration(t *testing.T, generation generations.Generation) map[string]string {
	t.Helper()
	fixtures.NeedsDownload(t)
	dir := t.TempDir()
	if err := generation.Build(dir); err != nil {
		t.Fatal(err)
	}
	return foldersIn(dir)
}

func foldersIn(dir string) map[string]string {
	folders := map[string]string{}
	for _, pkg := range rules.Packages {
		folders[pkg] = filepath.Join(dir, "node_modules", "@deepseek-ai", pkg)
	}
	return folders
}

// passesTheTable wants every chosen case to be driven, and to pass.
func passesTheTable(t *testing.T, generation generations.Generation, subject selftest.Target) {
	t.Helper()
	passes(t, subject, generation.Kind == generations.Pillar, chosenCases())
}

func chosenCases() []string {
	return strings.FieldsFunc(*casesFlag, func(r rune) bool { return r == ',' })
}

func passes(t *testing.T, subject selftest.Target, full bool, only []string) {
	t.Helper()
	var rows fs.FS
	if full || len(only) > 0 {
		rows = os.DirFS("../selftest/testdata/rows")
	}
	passesWith(t, selftest.Options{Runtimes: []selftest.Runtime{{Path: fixtures.Must(t, fixtures.Node)}}, Subject: subject, Only: only, Rows: rows})
}

// passesWith wants each case to pass at its first try, since a second would hide a race.
func passesWith(t *testing.T, opts selftest.Options) []selftest.Case {
	t.Helper()
	opts.Strict = true
	result, err := selftest.Run(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	if result.Outcome != selftest.Passed {
		t.Errorf("outcome %s: %v", result.Outcome, result.Reason)
	}
	for _, c := range result.Cases {
		if !c.Passed {
			t.Errorf("%s: %d requests, want %d. %s", c.ID, c.Seen, c.Expected, c.Detail)
		}
	}
	if ran := len(result.Cases); ran < len(opts.Only) {
		t.Errorf("-cases: only %d of the %d ids are in the table", ran, len(opts.Only))
	}
	t.Logf("%d cases ran", len(result.Cases))
	return result.Cases
}

func TestPatchedCheckoutTypeChecks(t *testing.T) {
	fixtures.NeedsDownload(t)
	dir := t.TempDir()
	if err := generations.Checkout(dir); err != nil {
		t.Fatal(err)
	}
	for pkg, name := range map[string]string{
		"dsh-llm-pi-ai":  "packages/llm/llm-pi-ai/src/adapter.ts",
		"dsh-agent-loop": "packages/core/agent-loop/src/agent.ts",
		"dsh-llm-retry":  "packages/llm/llm-retry/src/index.ts",
	} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, patchedFile(t, pkg, path), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tsc := filepath.Join(fixtures.Must(t, fixtures.Tools), "node_modules", "typescript", "bin", "tsc")
	if _, err := fixtures.Run(exec.Command(fixtures.Must(t, fixtures.Node), tsc, "-p", dir)); err != nil {
		t.Fatal(err)
	}
}

// patchedTarget returns the packages in folders, with the patch.
func patchedTarget(t *testing.T, folders map[string]string) selftest.Target {
	t.Helper()
	target := selftest.Target{Packages: folders, Sources: map[string][]byte{}}
	for pkg, folder := range folders {
		target.Sources[pkg] = patchedFile(t, pkg, filepath.Join(folder, "lib", "index.js"))
	}
	return target
}

// patchedFile returns what the rules make of pkg's module at path.
func patchedFile(t *testing.T, pkg, path string) []byte {
	t.Helper()
	src, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	patched, err := rules.Patch(pkg, filepath.Ext(path) == ".ts", src)
	if err != nil {
		t.Fatalf("%s: %v", pkg, err)
	}
	return patched
}
