//go:build more

package rules_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/generations"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// A loss is what the shipped test cannot vouch for: layers, or cases whose own actors lack something.
type loss struct{ plugin, patch string }

// losses holds what each cell of the matrix costs. Any other costs nothing.
var losses = map[string]loss{
	"agent/request":     {"pi-ai/provider-changes", "pi-ai/provider-changes"},
	"0.4 agent/request": {"pi-ai/provider-changes", "pi-ai/provider-changes"},
	"llm/stream":        {"emoji guard hang summary wire", "hang summary wire"},
	"agent/pre-step":    {"guard", ""},

	"close":         {"hang", "hang"},
	"idleTimeoutMs": {"hang", "hang"},
	"fetchShows":    {"wire", "wire"},
	"isOwnAdapter":  {"wire", "wire"},
	"onListener":    {"guard", ""},
}

func TestMoreAnyOneSeamMayGo(t *testing.T) {
	t.Parallel()
	plugin, err := rules.Plugin()
	fixtures.Check(t, err)
	for _, generation := range generations.Seams {
		t.Run(generation.Name, func(t *testing.T) {
			t.Parallel()
			folders := buildGeneration(t, generation)
			t.Run("plugin", func(t *testing.T) {
				stillRetries(t, selftest.Target{Packages: folders, Plugin: plugin}, losses[generation.Name].plugin)
			})
			t.Run("patch", func(t *testing.T) { stillRetries(t, patchedTarget(t, folders), losses[generation.Name].patch) })
		})
	}
}

func TestMoreAnyOnePrivatePartMayBreak(t *testing.T) {
	t.Parallel()
	plugin, err := rules.Plugin()
	fixtures.Check(t, err)
	folders := foldersIn(fixtures.Must(t, fixtures.V021.Tree))
	patched := patchedTarget(t, folders).Sources
	for _, part := range privateParts(t) {
		opening := regexp.MustCompile(`(?s)var peek = \{.*?\n +` + part + `\([^\n]*\{\n`)
		broken := func(code []byte) []byte {
			if !opening.Match(code) {
				t.Fatalf("the code has no part %s", part)
			}
			return opening.ReplaceAll(code, []byte("${0}throw new TypeError();"))
		}
		sources := maps.Clone(patched)
		sources["dsh-agent-loop"] = broken(sources["dsh-agent-loop"])
		for route, subject := range map[string]selftest.Target{
			"plugin": {Packages: folders, Plugin: broken(plugin)},
			"patch":  {Packages: folders, Sources: sources},
		} {
			t.Run(part+"/"+route, func(t *testing.T) {
				t.Parallel()
				stillRetries(t, subject, map[string]string{"plugin": losses[part].plugin, "patch": losses[part].patch}[route])
			})
		}
	}
}

func TestMoreEachLossIsOfACell(t *testing.T) {
	cells := privateParts(t)
	for _, generation := range generations.Seams {
		cells = append(cells, generation.Name)
	}
	for name := range losses {
		if !slices.Contains(cells, name) {
			t.Errorf("the matrix has no cell %q", name)
		}
	}
}

// privateParts returns the keys of the object in private.ts.
func privateParts(t *testing.T) (parts []string) {
	t.Helper()
	source, err := os.ReadFile("js/private.ts")
	fixtures.Check(t, err)
	_, object, _ := strings.Cut(string(source), "\nexport const peek = {\n")
	for _, match := range regexp.MustCompile(`(?m)^  (?:async )?(\w+)`).FindAllStringSubmatch(object, -1) {
		parts = append(parts, match[1])
	}
	if len(parts) == 0 {
		t.Fatal("private.ts has no parts")
	}
	return parts
}

// stillRetries runs the shipped test. It must pass, with the heart whole, and name what is lost.
// Where nothing should be, no case gets a second try.
func stillRetries(t *testing.T, subject selftest.Target, lost string) {
	t.Helper()
	result, err := selftest.Run(t.Context(), selftest.Options{
		Runtimes: []selftest.Runtime{{Path: fixtures.Must(t, fixtures.Node)}},
		Subject:  subject,
		Control:  selftest.Target{Packages: subject.Packages},
		Strict:   lost == "",
	})
	fixtures.Check(t, err)
	if result.Outcome != selftest.Passed {
		t.Fatalf("outcome %s: %v %+v", result.Outcome, result.Reason, slices.DeleteFunc(result.Cases, func(c selftest.Case) bool { return c.Passed }))
	}
	// A missing key sends nothing, and its case fails if a retry is logged.
	for id, requests := range map[string]int{"pi-ai/http-401": 6, "pi-ai/sse-cut": 6, "deepseek/early-close": 6, "pi-ai/missing-key": 0} {
		if !slices.Contains(result.Cases, selftest.Case{ID: id, Passed: true, Expected: requests, Seen: requests}) {
			t.Errorf("%s did not pass with %d requests", id, requests)
		}
	}
	named := result.Missing
	if len(named) == 0 {
		named = result.NotDriven
	}
	if got := strings.Join(named, " "); got != lost {
		t.Errorf("lost %q, want %q; not tested: %v", got, lost, result.NotDriven)
	}
}
