package differential_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"dsh-retry-five/fixtures"
)

func TestTheExceptionsAreThoseOfTheDocs(t *testing.T) {
	t.Parallel()
	_, err := os.ReadDir("js") // So that "go test" sees a change there.
	fixtures.Check(t, err)
	const list = `import('./js/exceptions.mjs').then(({ EXCEPTIONS }) => console.log(...Object.keys(EXCEPTIONS)))`
	out, err := exec.CommandContext(t.Context(), fixtures.Must(t, fixtures.Node), "-e", list).Output()
	fixtures.Check(t, err)
	if names, listed := strings.Fields(string(out)), listedExceptions(t); !slices.Equal(names, listed) {
		t.Errorf("js/exceptions.mjs has %q, and docs/behaviour.md lists %q", names, listed)
	}
}

// listedExceptions returns the names in the numbered list of docs/behaviour.md.
func listedExceptions(t *testing.T) (names []string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(fixtures.Checkout(), "docs", "behaviour.md"))
	fixtures.Check(t, err)
	for _, item := range regexp.MustCompile("(?m)^\\d+\\. `([^`]+)`").FindAllSubmatch(page, -1) {
		names = append(names, string(item[1]))
	}
	return names
}

// balance gives the gain, and beside it the scripts that each exception covers.
func balance(results []result, exceptions []string) string {
	rows := []string{"scripts\twith the patch\twith the plugin"}
	row := func(name string, counted func(r result, subject string) bool) {
		rows = append(rows, name+count(results, counted, "patch", "plugin"))
	}
	row("played", func(result, string) bool { return true })
	row("finished by DSH alone", func(r result, _ string) bool { return r.Finished["unpatched"] })
	row("finished with retries", finishedBy)
	row("saved", func(r result, subject string) bool { return r.Finished[subject] && !r.Finished["unpatched"] })
	row("lost", func(r result, subject string) bool { return !r.Finished[subject] && r.Finished["unpatched"] })
	for _, name := range exceptions {
		row("exception "+name, func(r result, subject string) bool { return r.Exceptions[subject] == name })
	}
	return table(rows)
}

// byKind says, for each kind, how many scripts met it and how many of those were finished.
func byKind(results []result) string {
	met := map[string][]result{}
	for _, r := range results {
		for _, kind := range r.Kinds {
			met[kind] = append(met[kind], r)
		}
	}
	rows := []string{"kind\tscripts\tfinished alone\twith the patch\twith the plugin"}
	for _, kind := range slices.Sorted(maps.Keys(met)) {
		rows = append(rows, fmt.Sprint(kind, "\t", len(met[kind]), count(met[kind], finishedBy, "unpatched", "patch", "plugin")))
	}
	return table(rows)
}

func finishedBy(r result, subject string) bool { return r.Finished[subject] }

// count returns a cell for each subject, with the number of results that are counted for it.
func count(results []result, counted func(r result, subject string) bool, subjects ...string) (cells string) {
	for _, subject := range subjects {
		n := 0
		for _, r := range results {
			if counted(r, subject) {
				n++
			}
		}
		cells += fmt.Sprint("\t", n)
	}
	return cells
}

func table(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	_ = w.Flush() // A Builder takes every write.
	return text.String()
}
