package rules_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/generations"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// imageCases are the local faults that releases after 0.1.0-rc.8 no longer
// report, patched or not. An image for a model that takes none is sent as text,
// and DeepSeek's adapter calls an unreadable one a transport failure.
var imageCases = []string{"pi-ai/unsupported-content", "deepseek/unsupported-content", "deepseek/unreadable-attachment"}

func TestEveryGenerationPassesTheTable(t *testing.T) {
	node := fixtures.Must(t, fixtures.Node)
	// A run is mostly waiting, and t.Parallel would allow only one for each CPU.
	var runs sync.WaitGroup
	for _, generation := range generations.All {
		runs.Go(func() {
			t.Run(generation.Name, func(t *testing.T) {
				dir := t.TempDir()
				if err := generation.Build(dir); err != nil {
					t.Fatal(err)
				}
				folders, patched := map[string]string{}, map[string][]byte{}
				for _, pkg := range rules.Packages {
					folders[pkg] = filepath.Join(dir, "node_modules", "@deepseek-ai", pkg)
					patched[pkg] = patchedFile(t, pkg, filepath.Join(folders[pkg], "lib", "index.js"))
				}
				result, err := selftest.Run(t.Context(), selftest.Options{
					Runtimes: []selftest.Runtime{{Path: node}},
					Subject:  selftest.Target{Packages: folders, Sources: patched},
					Control:  selftest.Target{Packages: folders},
				})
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
				want := imageCases
				if generation.Name == "0.1.0-rc.6" {
					want = nil
				}
				if !slices.Equal(result.NotDriven, want) {
					t.Errorf("not driven: %v, want %v", result.NotDriven, want)
				}
			})
		})
	}
	runs.Wait()
}

func TestPatchedCheckoutTypeChecks(t *testing.T) {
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
