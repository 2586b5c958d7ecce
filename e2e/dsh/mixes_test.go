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

// An age says which copy of the patch or the home's row a mix has.
type age string

const (
	none    age = "no"
	today   age = "today's"
	earlier age = "cc10bed's"
)

// A mix is the copies of our code that one DSH meets.
type mix struct {
	patch, row age
	packaged   bool
	// off is the id of a row that the user has switched off.
	off string
}

// If two copies counted, the task would end early. If two retried, it would go
// on too long. If each left the work to the other, it would end at once.
func TestMoreMixesRetryAsOne(t *testing.T) {
	apps := map[age]dshtest.App{
		none:    unpatched(t),
		today:   dshtest.Install(t, fixtures.V021, t.TempDir()),
		earlier: dshtest.Install(t, fixtures.V021, t.TempDir()),
	}
	mixes := []mix{
		{none, today, true, "dsh-retry-five"},
		{none, today, true, "retry-five"},
		{none, earlier, true, "retry-five"},
	}
	for _, patch := range []age{none, today, earlier} {
		for _, row := range []age{none, today, earlier} {
			if patch != none || row != none {
				mixes = append(mixes, mix{patch, row, true, ""})
			}
			if patch != none && row != none {
				mixes = append(mixes, mix{patch, row, false, ""})
			}
		}
	}
	apps[today].RetryFive(t, "apply", "--no-test")
	fixtures.Check(t, stored.Second.Patch(apps[earlier].Root))
	packaged := dshtest.NewUser(t)
	dshPlugin(t, apps[none], packaged, "add", releasedPackage(t))

	tests := map[string]func(*testing.T){}
	for _, m := range mixes {
		tests[fmt.Sprintf("%s patch, %s row, package %t, off %q", m.patch, m.row, m.packaged, m.off)] = func(t *testing.T) {
			a, u := apps[m.patch], dshtest.NewUser(t)
			var ids []string
			if m.packaged {
				fixtures.Check(t, os.CopyFS(u.Home, os.DirFS(packaged.Home)))
				ids = append(ids, "dsh-retry-five")
			}
			switch m.row {
			case today:
				apps[none].Plugin(t, u, "apply", "--no-test")
			case earlier:
				fixtures.Check(t, stored.Second.Plugin(u.Home))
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
