//go:build linux && more

package dsh_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
	"dsh-retry-five/fixtures/stored"
)

func TestMoreMixesOfAnyAge(t *testing.T) {
	t.Parallel()
	// No change of ours reaches a mix without today's code.
	withToday := append(beside(today), mix{row: stored.Second, pkg: today})
	for _, release := range []age{stored.Third, stored.Fourth} {
		withToday = append(withToday, mix{row: release, pkg: today}, mix{row: today, pkg: release})
	}
	retryAsOne(t, map[build][]mix{
		whole(none):          withToday,
		whole(today):         append(beside(today, stored.Third, stored.Fourth), mix{row: stored.Second, pkg: none}),
		whole(stored.Second): withToday,
		whole(stored.Third):  withToday,
		whole(stored.Fourth): withToday,
	})
}

// Apply writes the packages in the order of a build, and restore in the reverse, as patcher/safety checks. A profile's own
// llm-retry makes a build in which only that is unpatched.
func TestMoreMixesWithPartOfAPatch(t *testing.T) {
	t.Parallel()
	old := stored.Fourth
	retryAsOne(t, map[build][]mix{
		{today, none, none}:  beside(today),
		{today, today, none}: append([]mix{alone}, beside(today)...),
		{today, old, old}:    beside(today),
		{today, today, old}:  append([]mix{alone}, beside(today)...),
		{old, old, none}:     beside(today),
	})
}

// The whole dsh also shows how our rows get along, and which llm-retry it loads.
func TestMoreMixesInTheWholeDSH(t *testing.T) {
	t.Parallel()
	old := stored.Fourth
	apps := map[age]dshtest.App{none: unpatched(t), today: dshtest.Install(t, fixtures.V021, t.TempDir()), old: dshtest.Install(t, fixtures.V021, t.TempDir())}
	apps[today].RetryFive(t, "apply", "--no-test")
	fixtures.Check(t, old.Patch(apps[old].Root))
	packaged := map[age]dshtest.User{today: dshtest.NewUser(t), old: dshtest.NewUser(t)}
	dshPlugin(t, apps[none], packaged[today], "add", releasedPackage(t))
	dshPlugin(t, apps[none], packaged[old], "add", storedPackage(t, old))
	asker := url.URL{Scheme: "file", Path: filepath.Join(fixtures.Checkout(), "e2e/dsh/testdata/ask-retries.mjs")}

	tests := map[string]func(*testing.T){}
	for _, m := range []struct {
		patch, row, pkg age
		// off is the id of a row that the user has switched off.
		off      string
		shadowed bool
	}{
		{none, today, today, "dsh-retry-five", false},
		{none, today, old, "retry-five", false},
		{none, stored.Second, today, "", false},
		{today, none, none, "", false},
		{today, none, none, "", true},
		{today, old, old, "", false},
		{old, today, today, "", true},
	} {
		tests[fmt.Sprintf("%s patch, %s row, %s package, off %q, shadowed %t", m.patch.Name(), m.row.Name(), m.pkg.Name(), m.off, m.shadowed)] = func(t *testing.T) {
			a, u := apps[m.patch], dshtest.NewUser(t)
			if m.pkg != none {
				fixtures.Check(t, os.CopyFS(u.Home, os.DirFS(packaged[m.pkg].Home)))
			}
			if m.row == today {
				apps[none].Plugin(t, u, "apply", "--no-test")
			} else if m.row != none {
				fixtures.Check(t, m.row.Plugin(u.Home))
			}
			if m.row != none && m.pkg != none {
				if have, want := ourRows(t, a, u), []string{"dsh-retry-five", "retry-five"}; !slices.Equal(have, want) {
					t.Errorf("DSH has rows of ours with the ids %q, want %q", have, want)
				}
			}
			if m.shadowed {
				shadowRetry(t, u)
			}
			u.Rows = fmt.Sprintf("- insert: [{ id: asker, name: %q, config: { late: %t } }]\n", asker.String(), m.shadowed)
			if m.off != "" {
				u.Rows += "- { id: " + m.off + ", disabled: true }\n"
			}

			a.Refused(t, u, 6)
			if have := loggedRetries(t, u); !slices.Equal(have, []int{1, 2, 3, 4, 5}) {
				t.Errorf("the log holds the retries %v, want each of five once", have)
			}
			var said []reply
			data, err := os.ReadFile(filepath.Join(u.Work, "retries.json"))
			if fixtures.Check(t, cmp.Or(err, json.Unmarshal(data, &said))); len(said) != 1 || !saysOn.MatchString(said[0].Text) {
				t.Errorf("the commands named /retries say %+v", said)
			}
		}
	}
	dshtest.SideBySide(t, tests)
}

// shadowRetry gives u's profile an unpatched llm-retry of its own, which DSH must have loaded when the test ends.
func shadowRetry(t *testing.T, u dshtest.User) {
	const pkg = "node_modules/@deepseek-ai/dsh-llm-retry"
	dir := filepath.Join(u.Home, "profiles/headless", pkg)
	fixtures.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(unpatched(t).Root, pkg))))
	module := filepath.Join(dir, "lib/index.js")
	code, err := os.ReadFile(module)
	fixtures.Check(t, cmp.Or(err, os.WriteFile(module, append(code, "\nprocess.getBuiltinModule('fs').writeFileSync('loaded', '')"...), 0o644)))
	t.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(u.Work, "loaded")); err != nil {
			t.Errorf("DSH did not load the profile's llm-retry: %v", err)
		}
	})
}

// storedPackage is [releasedPackage] for an earlier release.
func storedPackage(t *testing.T, release stored.Release) string {
	repository := t.TempDir()
	fixtures.Check(t, release.Package(filepath.Join(repository, "plugin")))
	fixtures.Check(t, os.WriteFile(filepath.Join(repository, "LICENSE"), nil, 0o644))
	return packageOf(t, repository)
}

// ourRows returns the id of each row that loads our code, in DSH's order. 0.2.1
// puts up with a repeated id, but one of the apps does not start.
func ourRows(t *testing.T, a dshtest.App, u dshtest.User) (ids []string) {
	config, err := fixtures.Run(a.Dsh(t, u, "--profile", "headless", "--dump-config"))
	fixtures.Check(t, err)
	for _, row := range regexp.MustCompile(`(?m)^- id: (.*)\n  name: (>-\s+)?.*retry-five`).FindAllStringSubmatch(config, -1) {
		ids = append(ids, row[1])
	}
	return ids
}

// loggedRetries returns the number of each retry in u's only conversation.
func loggedRetries(t *testing.T, u dshtest.User) (retries []int) {
	logs, err := filepath.Glob(filepath.Join(u.Home, "sessions", "*", "*", "*.jsonl.zstd"))
	if len(logs) != 1 {
		t.Fatalf("the logs are %q: %v", logs, err)
	}
	packed, err := os.ReadFile(logs[0])
	fixtures.Check(t, err)
	log, err := zstd.NewReader(bytes.NewReader(packed))
	fixtures.Check(t, err)
	defer log.Close()
	for events := json.NewDecoder(log); events.More(); {
		var event struct {
			Type string
			Data struct{ Retry int }
		}
		fixtures.Check(t, events.Decode(&event))
		if event.Type == "llm/retry" {
			retries = append(retries, event.Data.Retry)
		}
	}
	return retries
}
