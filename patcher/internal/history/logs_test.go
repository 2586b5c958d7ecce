package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"dsh-retry-five/fixtures"
)

// These tests make logs by hand, for what the real releases cannot be made to
// write. e2e/dsh reads logs that they did write.

// start is when the period begins, and each log with it.
var start = time.Now().Add(-24 * time.Hour).Truncate(time.Second)

const (
	v4     = `{"type":"session","version":4,"isSeeded":false}`
	forkV4 = `{"type":"session","version":4,"isSeeded":true}`
	v7     = `{"type":"session","version":7,"isSeeded":false}`

	ourKey = `["normal",5,[],500,10000,0.1]`
	dshKey = `["normal",5,["EMPTY_RESPONSE","RATE_LIMIT","SERVER","TIMEOUT","TRANSPORT"],500,10000,0.1]`
)

// An event is written here as its type, a space and its data.
const (
	begin     = "turn/start {}\n" + nextStep
	nextStep  = "step/start {}\n"
	completed = `turn/end {"reason":{"kind":"completed"}}` + "\n"
	cancelled = `turn/end {"reason":{"kind":"aborted","reason":{"kind":"user"}}}` + "\n"
	inherited = `session/end-seed {"inherited":true}` + "\n"
)

var rescued = begin + retry(ourKey, "AUTH") + completed

func retry(key, code string) string {
	return fmt.Sprintf(`llm/retry {"provider":"p","policyKey":%q,"failure":{"message":"m","code":%q}}`+"\n", key, code)
}

func failed(code string) string { return failedWith(`"code":` + strconv.Quote(code)) }

func failedWith(fields string) string {
	return `turn/end {"reason":{"kind":"error","error":{` + fields + "}}}\n"
}

// said is a reply that stands, with these blocks.
func said(blocks string) string {
	return `assistant/message {"message":{"content":[` + blocks + "]}}\n"
}

func attempt(tokens int) string {
	return fmt.Sprintf(`assistant/attempt {"stream":[{"chunk":{"type":"usage","usage":{"inputTokens":%d}}}]}`+"\n", tokens)
}

// text returns a log whose events are a second apart.
func text(header, events string) string { return textFrom(start, header, events) }

func textFrom(start time.Time, header, events string) string {
	lines := []string{header}
	for line := range strings.Lines(events) {
		name, data, _ := strings.Cut(strings.TrimSpace(line), " ")
		seq := len(lines) - 1
		lines = append(lines, fmt.Sprintf(`{"type":%q,"seq":%d,"time":%d,"data":%s}`, name, seq, start.UnixMilli()+int64(seq)*1000, data))
	}
	return strings.Join(lines, "\n") + "\n"
}

// frames packs each line as a frame of its own.
func frames(log string) (packed []string) {
	for line := range strings.Lines(log) {
		packed = append(packed, string(zstd.EncodeTo(nil, []byte(line))))
	}
	return packed
}

func pack(log string) string { return strings.Join(frames(log), "") }

// home makes a home whose one group holds these files.
func home(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, "sessions", "group", name)
		fixtures.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		fixtures.Check(t, os.WriteFile(name, []byte(content), 0o644))
		fixtures.Check(t, os.Chtimes(name, start, start.Add(time.Hour)))
	}
	return dir
}

func read(t *testing.T, home string, since time.Time) Summary {
	t.Helper()
	sum, err := Read(t.Context(), home, since)
	fixtures.Check(t, err)
	return sum
}

// readOne reads a home with one log.
func readOne(t *testing.T, log string) Summary {
	t.Helper()
	return read(t, home(t, map[string]string{"a/session.v4.jsonl": log}), start)
}
