package history

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/internal/fold"
)

// The injected code's test reads the same examples. Each is a turn's events, with
// the name of its advice and a part of the English, or with neither if it has none.
func TestAdvice(t *testing.T) {
	var examples []struct {
		Name, Advice, Says string
		Events             []struct {
			Type string
			Data jsontext.Value
		}
	}
	data, err := os.ReadFile("../rules/testdata/causes.json")
	fixtures.Check(t, err)
	fixtures.Check(t, json.Unmarshal(data, &examples, json.MatchCaseInsensitiveNames(true)))

	reached := map[Advice]bool{}
	for _, example := range examples {
		events := []string{"turn/start {}"}
		for _, e := range example.Events {
			events = append(events, e.Type+" "+string(e.Data))
		}
		sum := readOne(t, text(v4, strings.Join(events, "\n")))
		var got Advice
		for _, loss := range slices.Concat(sum.Lost, sum.Mute) {
			got = loss.Advice
		}
		if reached[got] = true; sum.Turns != 1 || got.Name != example.Advice || !strings.Contains(got.EN, example.Says) {
			t.Errorf("%s: %d turns and %q, want %q with %q", example.Name, sum.Turns, got, example.Advice, example.Says)
		}
	}
	for _, row := range table() {
		if !reached[row.Advice] {
			t.Errorf("no example gets %q", row.EN)
		}
	}
}

func TestRowsAreShortAndInLowerCase(t *testing.T) {
	// The chat shows about this much of an answer unfolded, and history has room for as much.
	const columns = 76
	for _, row := range table() {
		if fold.Columns(row.EN) > columns || fold.Columns(row.ZH) > columns {
			t.Errorf("wider than %d columns: %q", columns, row.Advice)
		}
		for _, match := range row.When {
			if words := strings.Join(match.Words, "|"); words != strings.ToLower(words) {
				t.Errorf("these can never match: %s", words)
			}
		}
	}
}

// A page's table of causes has three columns. The first is what the chat shows, and the second what /retries says.
func TestTheHelpPagesHaveEachCause(t *testing.T) {
	var order [2][]int
	for i, name := range []string{"when-a-task-fails.md", "when-a-task-fails.zh-CN.md"} {
		page, err := os.ReadFile("../../../docs/" + name)
		fixtures.Check(t, err)
		for line := range strings.Lines(string(page)) {
			cells := strings.Split(line, " | ")
			if len(cells) != 3 || strings.Contains(cells[1], "`/retries`") { // a heading
				continue
			}
			at := slices.IndexFunc(table(), func(r row) bool { return cells[1] == []string{r.EN, r.ZH}[i] })
			if order[i] = append(order[i], at); at < 0 {
				t.Errorf("%s: /retries never says %q", name, cells[1])
			}
		}
		for at, row := range table() {
			if !slices.Contains(order[i], at) {
				t.Errorf("%s has no row for %q", name, row.Advice)
			}
		}
	}
	if !slices.Equal(order[0], order[1]) {
		t.Errorf("the pages differ in their rows: %v", order)
	}
}
