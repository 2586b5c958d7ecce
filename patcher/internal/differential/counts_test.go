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
	var rows []string
	row := func(name string, counted func(result) bool) {
		rows = append(rows, fmt.Sprint(name, "\t", count(results, counted)))
	}
	row("played", func(result) bool { return true })
	row("finished by DSH alone", finishedAlone)
	row("finished with retries", finished)
	row("saved", func(r result) bool { return r.Finished && !r.Alone })
	row("lost", func(r result) bool { return !r.Finished && r.Alone })
	for _, name := range exceptions {
		row("exception "+name, func(r result) bool { return r.Exception == name })
	}
	row("cap, where DSH alone won only as the model relented", func(r result) bool { return r.Exception == "cap" && r.Relented })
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
	rows := []string{"kind\tscripts\tfinished alone\twith retries"}
	for _, kind := range slices.Sorted(maps.Keys(met)) {
		rows = append(rows, fmt.Sprint(kind, "\t", len(met[kind]), "\t", count(met[kind], finishedAlone), "\t", count(met[kind], finished)))
	}
	return table(rows)
}

func finishedAlone(r result) bool { return r.Alone }
func finished(r result) bool      { return r.Finished }

func count(results []result, counted func(result) bool) (n int) {
	for _, r := range results {
		if counted(r) {
			n++
		}
	}
	return n
}

func table(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	_ = w.Flush() // A Builder takes every write.
	return text.String()
}
