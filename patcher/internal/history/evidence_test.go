package history

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

// bulk returns events that take more than size bytes, packed or not.
func bulk(size int) string {
	var noise strings.Builder
	for noise.Len() < size/8*2 {
		noise.WriteString(rand.Text())
	}
	return strings.Repeat(`tool/result {"text":"`+noise.String()+`"}`+"\n", 8)
}

func TestLastUnprotected(t *testing.T) {
	const a, b, packed = "a/session.v4.jsonl", "b/session.v4.jsonl", "a/session.v4.jsonl.zstd"
	type files = map[string]string
	refused, long := failedWith(`"code":"AUTH","message":"401: no"`), bulk(tail)
	lost := begin + refused
	at := func(minutes int, events string) string {
		return textFrom(start.Add(time.Duration(minutes)*time.Minute), v4, events)
	}

	// want is the time from start to the end of the turn, or 0 for none.
	for name, c := range map[string]struct {
		files files
		want  time.Duration
	}{
		"no logs":                      {nil, 0},
		"a loss":                       {files{a: at(0, lost+begin+completed)}, 2 * time.Second},
		"the newest of two":            {files{a: at(1, lost), b: at(0, lost)}, 62 * time.Second},
		"no HTTP status":               {files{a: at(0, begin+failed("TRANSPORT"))}, 0},
		"an overflow":                  {files{a: at(0, begin+failedWith(`"code":"CONTEXT_WINDOW_EXCEEDED","status":400`))}, 0},
		"before our copy was written":  {files{a: at(-10, lost)}, 0},
		"a retry before":               {files{a: at(1, lost), b: at(0, rescued)}, 62 * time.Second},
		"a retry since":                {files{a: at(0, lost), b: at(1, rescued)}, 0},
		"only DSH's retry since":       {files{a: at(0, lost+begin+retry(dshKey, "SERVER"))}, 2 * time.Second},
		"a retry by a clock ahead":     {files{a: at(0, lost), b: at(9999, rescued)}, 2 * time.Second},
		"a loss by a clock ahead":      {files{a: at(9999, lost)}, 0},
		"the SQLite store since":       {files{a: at(0, lost), "../.segments/sessions.sqlite": "?"}, 0},
		"at the end of a long log":     {files{a: at(0, begin+long+nextStep+refused)}, 11 * time.Second},
		"at the end of a packed one":   {files{packed: pack(at(0, begin+long+nextStep+refused))}, 11 * time.Second},
		"its retries lie before a cut": {files{packed: pack(at(0, begin+retry(ourKey, "AUTH")+long+refused+begin))}, 0},
		"a retry since, before a cut":  {files{a: at(1, rescued+long+begin), b: at(0, lost)}, 0},
	} {
		want := time.Time{}
		if c.want != 0 {
			want = start.Add(c.want)
		}
		if got := LastUnprotected(home(t, c.files), start); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}

	if got := LastUnprotected(home(t, files{a: at(-7*24*60, lost)}), time.Time{}); !got.IsZero() {
		t.Errorf("a loss of 8 days ago: got %v", got)
	}
}

// BenchmarkLastUnprotected has 50,000 logs in 20 groups, one from every ten minutes.
func BenchmarkLastUnprotected(b *testing.B) {
	dir := b.TempDir()
	for i := range 50_000 {
		written := start.Add(-time.Duration(i) * 10 * time.Minute)
		name := filepath.Join(dir, "sessions", fmt.Sprint(i%20), rand.Text(), "session.v4.jsonl")
		fixtures.Check(b, os.MkdirAll(filepath.Dir(name), 0o755))
		fixtures.Check(b, os.WriteFile(name, []byte(textFrom(written, v4, begin+completed)), 0o644))
		fixtures.Check(b, os.Chtimes(name, written, written))
	}
	for b.Loop() {
		LastUnprotected(dir, time.Time{})
	}
}

func TestLastUnprotectedKeepsToItsBudget(t *testing.T) {
	files := map[string]string{"lost/session.v4.jsonl": textFrom(start.Add(time.Minute), v4, begin+failedWith(`"code":"AUTH","status":401`))}
	for i := range budget/tail + 1 {
		files[fmt.Sprint(i, "/session.v4.jsonl")] = text(v4, bulk(tail)+begin)
	}
	dir := home(t, files)
	written := func(name string, after time.Duration) {
		fixtures.Check(t, os.Chtimes(filepath.Join(dir, "sessions", "group", name, "session.v4.jsonl"), start, start.Add(after)))
	}
	written("lost", 2*time.Hour)
	if got := LastUnprotected(dir, start); !got.IsZero() {
		t.Errorf("a log that was left out may hold a later retry, but got %v", got)
	}
	written("0", 30*time.Second)
	if got := LastUnprotected(dir, start); got.IsZero() {
		t.Error("the log that was left out is older than the loss, but got none")
	}
}
