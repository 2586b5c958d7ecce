package history

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFiles(t *testing.T) {
	const plain, packed, later = "a/session.v4.jsonl", "a/session.v4.jsonl.zstd", "a/session.v7.jsonl"
	type files = map[string]string
	type counts struct{ rescued, logs, unreadable, unknown int }
	one, two := text(v4, rescued), text(v4, rescued+rescued)
	damaged := frames(two)
	damaged[6] = "not a frame"
	typeLast := regexp.MustCompile(`\{("type":"[^"]+"),(.*)\}`)
	inV7 := func(old, now string) files {
		return files{later: text(v7, rescued+strings.Replace(rescued, old, now, 1))}
	}

	for name, c := range map[string]struct {
		files files
		want  counts
	}{
		"no logs":             {nil, counts{}},
		"no log in a folder":  {files{"a/session.lock": "", "a/session.v7.jsonl.zstd.0a1b.tmp": "", ".DS_Store": ""}, counts{}},
		"packed":              {files{packed: pack(two)}, counts{2, 1, 0, 0}},
		"two conversations":   {files{plain: one, "b/session.jsonl.zstd": pack(two)}, counts{3, 2, 0, 0}},
		"migrated":            {files{"a/session.jsonl.zstd": pack(one), "a/session.v9.jsonl": one, "a/session.v10.jsonl": two}, counts{2, 1, 0, 0}},
		"beside copies":       {files{plain: one, packed: pack(two), packed + ".bak": pack(one)}, counts{2, 1, 0, 0}},
		"saved on Windows":    {files{plain: "\uFEFF" + strings.ReplaceAll(two, "\n", "\r\n\r\n")}, counts{2, 1, 0, 0}},
		"no final line break": {files{plain: strings.TrimSpace(two)}, counts{2, 1, 0, 0}},

		"empty":                 {files{packed: ""}, counts{0, 1, 1, 0}},
		"not zstd":              {files{packed: two, "b/session.jsonl": one}, counts{1, 2, 1, 0}},
		"no header":             {files{plain: strings.TrimPrefix(two, v4+"\n")}, counts{0, 1, 1, 0}},
		"a folder for a file":   {files{plain + "/x": ""}, counts{0, 1, 1, 0}},
		"a damaged frame":       {files{packed: strings.Join(damaged, "")}, counts{1, 1, 1, 0}},
		"a damaged line":        {files{plain: strings.Replace(two, "\n", "\n\x00\x00\n", 1)}, counts{2, 1, 1, 0}},
		"torn in a tool's line": {files{plain: one + `{"type":"tool/result","da`}, counts{1, 1, 1, 0}},
		"a fork torn too early": {files{plain: text(forkV4, rescued)}, counts{0, 1, 1, 0}},

		"later, and the same":        {files{later: text(v7, rescued+"new/event {}\n"+rescued)}, counts{2, 1, 0, 0}},
		"later, in another order":    {files{later: typeLast.ReplaceAllString(text(v7, `request/header {"reason":"initial"}`+"\n"+rescued), "{$2, $1}")}, counts{1, 1, 0, 0}},
		"later, and torn":            {files{later: text(v7, rescued) + `{"type":"turn/e`}, counts{1, 1, 1, 0}},
		"later, and unused":          {files{later: text(v7, "permission/preset {}")}, counts{0, 1, 0, 0}},
		"later, in its first turn":   {files{later: text(v7, begin+"user/message {}")}, counts{0, 1, 0, 0}},
		"later, a new name for ends": {files{later: text(v7, begin+"turn/finish {}")}, counts{0, 1, 0, 1}},
		"later, a new end":           {inV7("completed", "failed"), counts{0, 1, 0, 1}},
		"later, a new reason":        {inV7(`{"kind":"completed"}`, `"completed"`), counts{0, 1, 0, 1}},
		"later, a new retry":         {inV7("llm/retry", "request/retry"), counts{0, 1, 0, 1}},
		"later, a new policy":        {inV7("policyKey", "policy"), counts{0, 1, 0, 1}},
		"later, no turns":            {files{later: text(v7, strings.ReplaceAll(rescued, "turn/", "run/"))}, counts{0, 1, 0, 1}},
		"later by its header only":   {files{plain: text(v7, "run/end {}")}, counts{0, 1, 0, 1}},
		"later, a new fork":          {files{later: text(`{"type":"session","version":7,"isSeeded":true}`, rescued)}, counts{0, 1, 0, 1}},
		"the SQLite store":           {files{plain: one, "../.segments/sessions.sqlite": "?", "../.segments/sessions.sqlite-wal": "?"}, counts{1, 2, 0, 1}},
		"later, a new file":          {files{plain: one, "a/session.v7.cbor": "?"}, counts{0, 1, 0, 1}},
	} {
		sum := read(t, home(t, c.files), start)
		if got := (counts{sum.Rescued, sum.Logs, sum.Unreadable, sum.Unknown}); got != c.want || sum.Turns != sum.Rescued {
			t.Errorf("%s: got %+v, want %+v", name, sum, c.want)
		}
	}
}

// DSH may be anywhere in a frame that it is writing.
func TestEveryTornTail(t *testing.T) {
	parts := frames(text(v4, rescued+rescued))
	whole, last := strings.Join(parts[:len(parts)-1], ""), parts[len(parts)-1]
	for size := 1; size < len(last); size++ {
		got := read(t, home(t, map[string]string{"a/session.v4.jsonl.zstd": whole + last[:size]}), start)
		if got.Rescued < 1 || got.Retries != 2 || got.Rescued == 1 && got.Unreadable != 1 {
			t.Errorf("with %d of the frame's %d bytes: got %+v", size, len(last), got)
		}
	}
}

func TestLongLines(t *testing.T) {
	padded := func(event string, size int) string {
		return strings.Replace(event, " {", ` {"text":"`+strings.Repeat("x", size)+`",`, 1)
	}
	for name, c := range map[string]struct {
		event      string
		wasted     int64
		unreadable int
	}{
		"just within the limit":      {padded(attempt(5), MaxLine-200), 5, 0},
		"past it":                    {padded(attempt(5), MaxLine), 0, 1},
		"of a type that is not read": {padded(`user/message {"role":"user"}`+"\n", MaxLine), 0, 0},
	} {
		got := readOne(t, text(v4, begin+c.event+retry(ourKey, "AUTH")+completed))
		if got.Rescued != 1 || got.WastedTokens != c.wasted || got.Unreadable != c.unreadable {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFolderThatCannotBeRead(t *testing.T) {
	dir := home(t, map[string]string{"a/session.v4.jsonl": text(v4, rescued)})
	loop := filepath.Join(dir, "sessions", "loop")
	_ = os.Symlink("loop", loop) // Wine says yes, and makes none.
	if _, err := os.Lstat(loop); err != nil {
		t.Skip("this system makes no links:", err)
	}
	if got := read(t, dir, start); got.Rescued != 1 || got.Unreadable != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestACancelStopsIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := Read(ctx, home(t, map[string]string{"a/session.v4.jsonl": text(v4, rescued)}), start); !errors.Is(err, context.Canceled) || got.Turns != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}
