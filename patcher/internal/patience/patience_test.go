package patience

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

// files holds, for the text of a file, its minutes or a part of why it has none.
var files = map[string]string{
	`{ "patienceMinutes": 10 }`:                      "10",
	"\uFEFF{\r\n\t\"patienceMinutes\": 1\r\n}\r\n":   "1",
	`{"patienceMinutes":1.2e2}`:                      "120",
	`{"patienceMinutes":10.0,"other":1e999}`:         "10",
	`{"patienceMinutes":"x","patienceMinutes":7}`:    "7",
	`{"patience\u004dinutes":7,"half":"\ud83d"}`:     "7",
	"{\"\xb1\xb8\xd7\xa2\":0,\"patienceMinutes\":7}": "7", // a key in GBK

	"\xFF\xFE{\x00}\x00":                   "UTF-16",
	"":                                     "not valid JSON",
	"\uFEFF\uFEFF{\"patienceMinutes\":10}": "not valid JSON",
	`{"patienceMinutes":10,}`:              "not valid JSON",
	`{"patienceMinutes":10} // ten`:        "not valid JSON",
	`{“patienceMinutes”：10}`:               "not valid JSON",
	`{"PatienceMinutes":10}`:               "has no",
	`[{"patienceMinutes":10}]`:             "has no",
	`10`:                                   "has no",
	`null`:                                 "has no",
	`{"patienceMinutes":"10"}`:             "whole number",
	`{"patienceMinutes":7,"patienceMinutes":null}`: "whole number",
	`{"patienceMinutes":[10]}`:                     "whole number",
	`{"patienceMinutes":1.5}`:                      "whole number",
	`{"patienceMinutes":0}`:                        "whole number",
	`{"patienceMinutes":121}`:                      "whole number",
	`{"patienceMinutes":1e999}`:                    "whole number",
}

func homeWith(t *testing.T, text string) string {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, File), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestRead(t *testing.T) {
	for text, want := range files {
		got := Read(homeWith(t, text))
		minutes, _ := strconv.Atoi(want)
		if got.Minutes != minutes || !got.Present() || strings.Contains(got.Unusable.EN, want) != (minutes == 0) {
			t.Errorf("%q: got %+v, want %s", text, got, want)
		}
	}
	home := t.TempDir()
	if got := Read(home); got.Present() {
		t.Errorf("with no file: got %+v", got)
	}
	if err := os.Mkdir(filepath.Join(home, File), 0o755); err != nil || Read(home).Unusable.EN != "it is not a file" {
		t.Errorf("with a folder: got %+v, %v", Read(home), err)
	}
}

func TestJavaScriptAgrees(t *testing.T) {
	const script = `for (const name of process.argv.slice(1)) {
		let n
		try { n = JSON.parse(new TextDecoder().decode(fs.readFileSync(name))).patienceMinutes } catch {}
		console.log(Number.isInteger(n) && n >= 1 && n <= 120 ? n : 0)
	}`
	node := exec.Command(fixtures.Must(t, fixtures.Node), "-e", script)
	var texts, ours []string
	for text := range files {
		home := homeWith(t, text)
		node.Args = append(node.Args, filepath.Join(home, File))
		texts, ours = append(texts, text), append(ours, strconv.Itoa(Read(home).Minutes))
	}
	out, err := node.Output()
	if got := strings.Fields(string(out)); err != nil || fmt.Sprint(got) != fmt.Sprint(ours) {
		t.Errorf("of %q\nNode reads %v, %v\nand we read %v", texts, got, err, ours)
	}
}

func TestWaits(t *testing.T) {
	for minutes, want := range map[int]string{
		0:   "[500ms 1s 2s 4s 8s] 15.5s 16 seconds",
		1:   "[500ms 5s 6s 18s 36s] 1m5.5s 1 minute",
		10:  "[500ms 5s 1m0s 3m0s 6m0s] 10m5.5s 10 minutes",
		120: "[500ms 5s 12m0s 36m0s 1h12m0s] 2h0m5.5s 120 minutes",
	} {
		if got := fmt.Sprintf("%v %v %s", Waits(minutes), Bridged(minutes), Outage(minutes).EN); got != want {
			t.Errorf("%d minutes: got %s, want %s", minutes, got, want)
		}
	}
}
