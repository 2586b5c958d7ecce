// Package differential_test checks that DSH with retries is no worse than DSH alone,
// but for the listed exceptions. It plays seeded scripts to the real packages,
// unpatched and with the patch or the plugin, and checks each step against the
// rule in docs/behaviour.md. docs/testing.md has the method.
//
//	go test ./patcher/internal/differential -v                  the counts
//	go test ./patcher/internal/differential -run Never -seed 7  one script, with its frames if it fails
package differential_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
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
			j.Sources, j.Plugin = patched(t, j.Packages), plugin
			var results []result
			// A long run reports as it goes.
			for some := range slices.Chunk(seeds, 250) {
				for _, r := range j.play(t, some, subjectOf) {
					if r.Problem != "" {
						t.Errorf("-seed %d: %s", r.Seed, r.Problem)
					}
					results = append(results, r)
				}
			}
			for _, problem := range lockstep(results) {
				t.Error(problem)
			}
			t.Logf("\n%s\n%s", byKind(results), balance(results, listedExceptions(t)))
			// Only those scripts can show a task that was lost.
			if *seed == 0 && 2*count(results, finishedAlone) < len(results) {
				t.Error("DSH alone must finish at least half of the scripts")
			}
		})
	}
}

// subjectOf says how our code gets in for a script. The patch and the plugin are one program, so they take turns.
func subjectOf(seed int) string { return []string{"patch", "plugin"}[seed/len(releases)%2] }

// lockstep names each range whose waits do not differ enough to keep agents apart.
func lockstep(results []result) (problems []string) {
	byRange := map[waitRange][]float64{}
	for _, r := range results {
		for _, w := range r.Waits {
			byRange[w.waitRange] = append(byRange[w.waitRange], w.DelayMs)
		}
	}
	for r, all := range byRange {
		slices.Sort(all)
		// Chance hardly ever puts three quarters of so many in a fiftieth of their range.
		if n := len(all); n >= 8 && r.Most > r.Least && all[n-1-n/8]-all[n/8] < (r.Most-r.Least)/50 {
			problems = append(problems, fmt.Sprintf("the waits by %s, of %v to %v ms, are alike: %v", r.By, r.Least, r.Most, all))
		}
	}
	return problems
}

// The plugins of earlier releases do each of these kinds of harm. A change to
// js/script.mjs calls for other seeds.
func TestTheChecksCatchHarm(t *testing.T) {
	t.Parallel()
	catches(t, stored.Third.PluginCode, map[int]string{
		73:    "the tools ran on [now{}], want []",  // A cut call, every time.
		75:    "it did not ask again after reply 2", // A failure after a doubt.
		17755: "request 6 did not go to the spare",
		1865:  "it asked again after reply 1", // A whole answer that announces a call.
	})
	results := catches(t, stored.Fourth.PluginCode, map[int]string{
		1:    "it asked again after reply 1", // A tool with no parameters.
		43:   "it asked again after reply 1", // A call with no id.
		65:   "it asked again after reply 1", // Two calls with one id.
		97:   `the call "|fc_2x1" has no id of its own`,
		49:   "request 2 was mended; request 2 lost its name", // With no 400 before it.
		21:   "request 3 lost its name",                       // The relay has refused one without.
		133:  "an overflow was offered after the requests [], want [4]",
		63:   "want 5000 to 5500", // Patience with a 400.
		205:  "",                  // These two have only waits that a server asks for.
		4363: "",
	})
	if problems := lockstep(results); len(problems) != 1 {
		t.Errorf("want one range whose waits are alike, and have %q", problems)
	}
}

// catches plays scripts to a plugin, and wants each to have the problem that is given for its seed.
func catches(t *testing.T, plugin func() ([]byte, error), harms map[int]string) []result {
	t.Helper()
	j := jobFor(t, fixtures.V021)
	var err error
	j.Plugin, err = plugin()
	fixtures.Check(t, err)
	results := j.play(t, slices.Collect(maps.Keys(harms)), func(int) string { return "plugin" })
	for _, r := range results {
		if !strings.Contains(r.Problem, harms[r.Seed]) {
			t.Errorf("seed %d: %q is not among the problems:\n%s", r.Seed, harms[r.Seed], r.Problem)
		}
	}
	return results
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
	Plays    []map[string]any  `json:"plays"` // each with its seed and its subject
	Verbose  bool              `json:"verbose"`
}

// A result is what came of one script.
type result struct {
	Seed  int
	Kinds []string
	// Alone says whether DSH alone finished it, and Finished whether DSH with retries did.
	Alone, Finished bool
	// Relented says that DSH alone went on asking until the model gave up its script and answered.
	Relented bool
	// Exception names the one by which DSH with retries did less than DSH alone.
	Exception string
	Problem   string
	Waits     []struct {
		waitRange
		DelayMs float64
	}
}

// A waitRange is what the rule allows a wait, in ms, and what asks for that.
type waitRange struct {
	By          string
	Least, Most float64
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
func (j job) play(t *testing.T, seeds []int, subject func(seed int) string) (results []result) {
	t.Helper()
	j.Temp = t.TempDir()
	for _, s := range seeds {
		j.Plays = append(j.Plays, map[string]any{"seed": s, "subject": subject(s)})
	}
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
