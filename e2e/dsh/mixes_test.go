//go:build linux

package dsh_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
	"dsh-retry-five/fixtures/stored"
)

// An age says whose copy of our code a mix has: none, today's, or that of a stored release.
type age = stored.Release

const (
	none  age = "no"
	today age = "today"
)

// A build gives the age of the patch in each of [fixtures.Packages].
type build [3]age

func whole(patch age) build { return build{patch, patch, patch} }

// A mix is the plugins that a build meets.
type mix struct {
	// row is the plugin in the home, and pkg the package.
	row, pkg age
	// replaced puts in llm-retry's place a plugin that would retry for ever.
	replaced bool
}

// beside returns each mix of one or two plugins of these ages.
func beside(ages ...age) (all []mix) {
	for _, row := range ages {
		all = append(all, mix{row: row, pkg: none}, mix{row: none, pkg: row})
		for _, pkg := range ages {
			all = append(all, mix{row: row, pkg: pkg})
		}
	}
	return all
}

var alone = mix{row: none, pkg: none}

func TestMixesWithTheFirstAndLastRelease(t *testing.T) {
	t.Parallel()
	retryAsOne(t, map[build][]mix{
		whole(today):         {alone, {row: stored.Fourth, pkg: none}, {row: none, pkg: stored.Fourth}, {none, none, true}},
		whole(stored.First):  {{row: today, pkg: none}},
		whole(stored.Fourth): {{row: today, pkg: none}, {row: none, pkg: today}},
	})
}

// retryAsOne gives each mix a lasting failure, on 0.2.1's packages in the behaviour test's rig.
// If two copies counted, the task would end early. If two retried, it would go on too long. If each left
// the work to the other, it would end at once.
func retryAsOne(t *testing.T, mixes map[build][]mix) {
	tree, copies := fixtures.Must(t, fixtures.V021.Tree), shelf{}
	for b, mixes := range mixes {
		folders, sources := map[string]string{}, map[string][]byte{}
		for i, pkg := range fixtures.Packages {
			folders[pkg] = filepath.Join(tree, "node_modules/@deepseek-ai", pkg)
			source, err := os.ReadFile(filepath.Join(copies.of(t, b[i]), "node_modules/@deepseek-ai", pkg, "lib/index.js"))
			fixtures.Check(t, err)
			sources[pkg] = source
		}
		var orders []order
		for _, m := range mixes {
			var plugins []string
			if m.row != none {
				plugins = append(plugins, filepath.Join(copies.of(t, m.row), "home/retry-five/plugin.mjs"))
			}
			if m.pkg != none {
				plugins = append(plugins, filepath.Join(copies.of(t, m.pkg), "package/plugin.mjs"))
			}
			// Plugins start in no fixed order. A row starts before llm-retry and a package after the loop, and two start both ways.
			orders = append(orders, order{m, plugins, m.row != none, m.replaced})
			if len(plugins) == 2 {
				orders = append(orders, order{m, []string{plugins[1], plugins[0]}, false, m.replaced})
			}
		}
		t.Run(fmt.Sprintf("pi-ai %s, loop %s, llm-retry %s", b[0].Name(), b[1].Name(), b[2].Name()), func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), fixtures.Must(t, fixtures.Node), "testdata/mixes.mjs")
			cmd.Stdin = strings.NewReader(dshtest.JSON(dshtest.Object{"temp": t.TempDir(), "packages": folders, "sources": sources, "mixes": orders}))
			out, err := fixtures.Run(cmd)
			var outcomes []outcome
			fixtures.Check(t, cmp.Or(err, json.Unmarshal([]byte(out), &outcomes)))
			for i, o := range orders {
				m := o.mix
				t.Run(fmt.Sprintf("%s row, %s package, replaced %t, early %t", m.row.Name(), m.pkg.Name(), m.replaced, o.Early),
					func(t *testing.T) { outcomes[i].check(t, b, m) })
			}
		})
	}
}

// An order is a mix as testdata/mixes.mjs takes it.
type order struct {
	mix      mix
	Plugins  []string `json:"plugins"`
	Early    bool     `json:"early"`
	Replaced bool     `json:"replaced"`
}

// An outcome is how a conversation went in which the user typed /retries, then /retries 1min, a task, and /retries again.
type outcome struct {
	Requests, Commands int
	Retries            []struct {
		Retry   int
		DelayMs float64
	}
	Before, Patience, After reply
}

type reply struct{ Kind, Text string }

var (
	saysOn      = regexp.MustCompile(`Retries are on|重试已生效`)
	saysLacking = regexp.MustCompile(`Not covered|不可用`)
)

func (o outcome) check(t *testing.T, b build, m mix) {
	if o.Requests != 6 {
		t.Fatalf("%d requests, want 6", o.Requests)
	}
	if m.replaced {
		return
	}
	var numbers []int
	for _, logged := range o.Retries {
		numbers = append(numbers, logged.Retry)
	}
	if !slices.Equal(numbers, []int{1, 2, 3, 4, 5}) {
		t.Fatalf("the log holds the retries %v, want each of five once", numbers)
	}
	if o.Commands != 1 {
		t.Errorf("%d commands, want one", o.Commands)
	}
	answers := map[string]reply{"before any request": o.Before, "after the task": o.After}
	if m == alone && b[2] == none {
		delete(answers, "before any request") // With no patch in llm-retry, the first attempt is what starts our code.
	}
	for when, said := range answers {
		if said.Kind != "success" || !saysOn.MatchString(said.Text) || saysLacking.MatchString(said.Text) {
			t.Errorf("%s, /retries says %+v", when, said)
		}
	}
	// The last wait is 36 s with that patience, and 8 s without.
	if waited := o.Retries[4].DelayMs; (waited > 20_000) != (o.Patience.Kind == "success") {
		t.Errorf("the last wait is %.0f ms, and /retries 1min said %+v", waited, o.Patience)
	}
}

// A shelf holds a folder for each age, with its patch in node_modules, its plugin in home, and its package.
type shelf map[age]string

func (s shelf) of(t *testing.T, a age) string {
	if s[a] != "" {
		return s[a]
	}
	dir := t.TempDir()
	home, pkg := filepath.Join(dir, "home"), filepath.Join(dir, "package")
	fixtures.Check(t, cmp.Or(fixtures.Sample{Release: fixtures.V021, Layout: fixtures.NPM}.Build(dir), os.Mkdir(home, 0o755)))
	switch a {
	case none:
	case today:
		dshtest.App{Root: dir}.Plugin(t, dshtest.User{Home: home}, "apply", "--no-test")
		dshtest.App{Root: dir}.RetryFive(t, "apply", "--no-test")
		fixtures.Check(t, os.CopyFS(pkg, os.DirFS(filepath.Join(fixtures.Checkout(), "plugin"))))
	case stored.First:
		fixtures.Check(t, a.Patch(dir))
	case stored.Second:
		fixtures.Check(t, cmp.Or(a.Patch(dir), a.Plugin(home)))
	default:
		fixtures.Check(t, cmp.Or(a.Patch(dir), a.Plugin(home), a.Package(pkg)))
	}
	s[a] = dir
	return dir
}
