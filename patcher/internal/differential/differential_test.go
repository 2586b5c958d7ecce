// Package differential_test checks that DSH with retries is no worse than DSH alone,
// but for the listed exceptions. It plays seeded scripts to the real packages,
// unpatched and with the patch and the plugin, and checks each step against the
// rule in docs/behaviour.md. docs/testing.md has the method.
//
//	go test ./patcher/internal/differential -v                  the counts
//	go test ./patcher/internal/differential -run Never -seed 7  one script, with its frames if it fails
package differential_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher/internal/rules"
)

var (
	scripts = flag.Int("scripts", 180, "how many scripts to play. Odd seeds run on 0.2.1, and even ones on rc.8")
	seed    = flag.Int("seed", 0, "play only the script with this seed")
)

// releases is indexed by a seed's remainder.
var releases = []fixtures.Release{fixtures.RC8, fixtures.V021}

func TestNeverWorseThanDSHAlone(t *testing.T) {
	plugin, err := rules.Plugin()
	fixtures.Check(t, err)
	for i, release := range releases {
		seeds := seedsOf(i, 1, *scripts)
		if *seed != 0 {
			seeds = seedsOf(i, *seed, *seed)
		}
		if len(seeds) == 0 {
			continue
		}
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			j := jobFor(t, release)
			j.Subjects, j.Sources, j.Plugin = []string{"patch", "plugin"}, patched(t, j.Packages), plugin
			var results []result
			finished := 0
			// A long run reports as it goes.
			for some := range slices.Chunk(seeds, 500) {
				for _, r := range j.play(t, some) {
					for _, problem := range r.Problems {
						t.Errorf("-seed %d: %s", r.Seed, problem)
					}
					if r.Finished["unpatched"] {
						finished++
					}
					results = append(results, r)
				}
			}
			t.Logf("\n%s\n%s", byKind(results), balance(results, listedExceptions(t)))
			// Only those scripts can show a task that was lost.
			if *seed == 0 && 2*finished < len(results) {
				t.Error("DSH alone must finish at least half of the scripts")
			}
		})
	}
}

// The plugin of that release does each of these kinds of harm. A change to
// js/script.mjs calls for other seeds.
func TestTheChecksCatchHarm(t *testing.T) {
	t.Parallel()
	j := jobFor(t, fixtures.V021)
	plugin, err := stored.Third.PluginCode()
	fixtures.Check(t, err)
	j.Subjects, j.Plugin = []string{"plugin"}, plugin
	harms := map[int]string{
		21:  "the tools ran on [clean{}], want []", // A call that is no JSON, every time.
		109: "it did not ask again after reply 2",  // A failure after a doubt.
		69:  "request 6 did not go to the spare",
		129: "it asked again after reply 1", // A whole answer that announces a call.
	}
	for _, r := range j.play(t, slices.Collect(maps.Keys(harms))) {
		if all := strings.Join(r.Problems, "\n"); !strings.Contains(all, harms[r.Seed]) {
			t.Errorf("seed %d: %q is not among the problems:\n%s", r.Seed, harms[r.Seed], all)
		}
	}
}

// seedsOf returns the seeds from first to last that run on releases[release].
func seedsOf(release, first, last int) (seeds []int) {
	for s := first; s <= last; s++ {
		if s%len(releases) == release {
			seeds = append(seeds, s)
		}
	}
	return seeds
}

// A job is the input of js/main.mjs.
type job struct {
	Temp     string            `json:"temp"`
	Packages map[string]string `json:"packages"`
	Sources  map[string][]byte `json:"sources"`
	Plugin   []byte            `json:"plugin"`
	Later    string            `json:"later"` // the folder of a later release's packages
	Subjects []string          `json:"subjects"`
	Seeds    []int             `json:"seeds"`
	Verbose  bool              `json:"verbose"`
}

// A result is what came of one script.
type result struct {
	Seed     int
	Kinds    []string
	Finished map[string]bool // by subject, and for "unpatched"
	// Exceptions names, by subject, the one by which it did less than DSH alone.
	Exceptions map[string]string
	Problems   []string
}

func jobFor(t *testing.T, release fixtures.Release) job {
	t.Helper()
	tree := fixtures.Must(t, release.Tree)
	j := job{Packages: map[string]string{}, Verbose: *seed != 0}
	for _, pkg := range rules.Packages {
		j.Packages[pkg] = filepath.Join(tree, "node_modules", "@deepseek-ai", pkg)
	}
	if release != fixtures.V021 {
		j.Later = filepath.Join(fixtures.Must(t, fixtures.V021.Tree), "node_modules", "@deepseek-ai")
	}
	// "go test" reuses a result until a file that the test itself looked at changes.
	for _, dir := range []string{"js", "../selftest/js", "../selftest/testdata/rows"} {
		_, err := os.ReadDir(dir)
		fixtures.Check(t, err)
	}
	return j
}

func patched(t *testing.T, folders map[string]string) map[string][]byte {
	t.Helper()
	sources := map[string][]byte{}
	for pkg, folder := range folders {
		src, err := os.ReadFile(filepath.Join(folder, "lib", "index.js"))
		fixtures.Check(t, err)
		sources[pkg], err = rules.Patch(pkg, false, src)
		fixtures.Check(t, err)
	}
	return sources
}

// play plays the scripts in one process, and returns their results in the order of seeds.
func (j job) play(t *testing.T, seeds []int) (results []result) {
	t.Helper()
	j.Seeds, j.Temp = seeds, t.TempDir()
	input, err := json.Marshal(j)
	fixtures.Check(t, err)
	cmd := exec.CommandContext(t.Context(), fixtures.Must(t, fixtures.Node), "--max-semi-space-size=64", "js/main.mjs")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	out, err := cmd.Output()
	bySeed := map[int]result{}
	for line := range bytes.Lines(out) {
		var r result
		fixtures.Check(t, json.Unmarshal(line, &r))
		bySeed[r.Seed] = r
	}
	var lost []int
	for _, s := range seeds {
		if r, ended := bySeed[s]; ended {
			results = append(results, r)
		} else {
			lost = append(lost, s)
		}
	}
	if err != nil || lost != nil {
		t.Errorf("%d scripts did not end, the first with the seeds %v: %v", len(lost), lost[:min(len(lost), 4)], err)
	}
	return results
}
