//go:build linux && more

package dsh_test

import (
	"bytes"
	"encoding/json"
	"fmt"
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

// An age says whose copy of our code a mix has: none, today's, or that of a stored release.
type age = stored.Release

const (
	none  age = "no"
	today age = "today"
)

// A mix is the copies of our code that one DSH meets: the patch, the home's row and the package.
type mix struct {
	patch, row, pkg age
	// off is the id of a row that the user has switched off.
	off string
}

// mixes has every mix of today's copies and the last release's. Of the release before, it has each copy beside each later one.
func mixes() []mix {
	all := []mix{
		{none, today, today, "dsh-retry-five"},
		{none, today, today, "retry-five"},
		{none, today, stored.Third, "retry-five"},
		{none, stored.Third, today, "retry-five"},
		{stored.Second, today, today, ""},
		{stored.Second, stored.Second, today, ""},
		{today, stored.Second, none, ""},
		{none, stored.Second, today, ""},
	}
	ages := []age{none, today, stored.Third}
	for _, patch := range ages {
		for _, row := range ages {
			for _, pkg := range ages {
				// Other tests have each copy alone, and no change of ours reaches a mix without today's code.
				copies := slices.DeleteFunc([]age{patch, row, pkg}, func(a age) bool { return a == none })
				if len(copies) > 1 && slices.Contains(copies, today) {
					all = append(all, mix{patch, row, pkg, ""})
				}
			}
		}
	}
	return all
}

// If two copies counted, the task would end early. If two retried, it would go
// on too long. If each left the work to the other, it would end at once.
func TestMoreMixesRetryAsOne(t *testing.T) {
	apps := map[age]dshtest.App{none: unpatched(t), today: dshtest.Install(t, fixtures.V021, t.TempDir())}
	apps[today].RetryFive(t, "apply", "--no-test")
	for _, release := range []age{stored.Second, stored.Third} {
		apps[release] = dshtest.Install(t, fixtures.V021, t.TempDir())
		fixtures.Check(t, release.Patch(apps[release].Root))
	}
	packaged := map[age]dshtest.User{today: dshtest.NewUser(t), stored.Third: dshtest.NewUser(t)}
	dshPlugin(t, apps[none], packaged[today], "add", releasedPackage(t))
	dshPlugin(t, apps[none], packaged[stored.Third], "add", storedPackage(t, stored.Third))

	tests := map[string]func(*testing.T){}
	for _, m := range mixes() {
		tests[fmt.Sprintf("%s patch, %s row, %s package, off %q", m.patch.Name(), m.row.Name(), m.pkg.Name(), m.off)] = func(t *testing.T) {
			a, u := apps[m.patch], dshtest.NewUser(t)
			var ids []string
			if m.pkg != none {
				fixtures.Check(t, os.CopyFS(u.Home, os.DirFS(packaged[m.pkg].Home)))
				ids = append(ids, "dsh-retry-five")
			}
			if m.row == today {
				apps[none].Plugin(t, u, "apply", "--no-test")
			} else if m.row != none {
				fixtures.Check(t, m.row.Plugin(u.Home))
			}
			if m.row != none {
				ids = append(ids, "retry-five")
			}
			if m.off != "" {
				u.Rows = "- { id: " + m.off + ", disabled: true }\n"
			}
			if have := ourRows(t, a, u); !slices.Equal(have, ids) {
				t.Errorf("DSH has rows of ours with the ids %q, want %q", have, ids)
			}
			a.Refused(t, u, 6)
			if have := loggedRetries(t, u); !slices.Equal(have, []int{1, 2, 3, 4, 5}) {
				t.Errorf("the log holds the retries %v, want each of five once", have)
			}
		}
	}
	dshtest.SideBySide(t, tests)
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
