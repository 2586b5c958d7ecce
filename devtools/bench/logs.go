//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"dsh-retry-five/fixtures"
)

// A sampleLog is a conversation's log, as 0.2.1 would write it.
type sampleLog struct {
	path     string
	unpacked int64
	turns    int
}

// newLogs writes some logs of about 4 MiB each. What is said and read in them
// is Go's own source, which is code and prose.
func newLogs(dir string) (logs []sampleLog, err error) {
	goroot, err := fixtures.Run(exec.Command("go", "env", "GOROOT"))
	if err != nil {
		return nil, err
	}
	names, _ := filepath.Glob(filepath.Join(strings.TrimSpace(goroot), "src", "net", "http", "*.go"))
	w := &logWriter{random: rand.New(rand.NewPCG(1, 2))}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		w.source += string(text)
	}
	if w.packer, err = zstd.NewWriter(nil, zstd.WithWindowSize(2<<20), zstd.WithSingleSegment(false)); err != nil {
		return nil, err
	}
	for i := range 8 {
		w.sampleLog, w.seq, w.file = sampleLog{path: filepath.Join(dir, fmt.Sprint(i, ".log"))}, 0, nil
		w.conversation()
		if err := os.WriteFile(w.path, w.file, 0o644); err != nil {
			return nil, err
		}
		logs = append(logs, w.sampleLog)
	}
	return logs, nil
}

type object = map[string]any

type logWriter struct {
	sampleLog
	source string
	random *rand.Rand
	packer *zstd.Encoder
	seq    int
	// batch holds the lines of the next frame, and file the frames so far.
	batch bytes.Buffer
	file  []byte
}

func (w *logWriter) conversation() {
	w.batch.WriteString(`{"type":"session","version":4,"isSeeded":false,"delegationDepth":0}` + "\n")
	w.flush()
	w.event("request/header", object{"header": object{"tools": w.text(40_000)}, "reason": "initial"})
	w.event("request/context", object{"provider": "loopback", "model": "m"})
	for w.unpacked < 4<<20 {
		w.turns++
		w.event("turn/start", object{"turn": w.turns})
		w.event("user/message", object{"role": "user", "content": []object{{"type": "text", "text": w.text(600)}}})
		for step := range 1 + w.random.IntN(15) {
			w.step(step + 1)
		}
		w.event("turn/end", object{"turn": w.turns, "reason": object{"kind": "completed"}})
		w.flush()
	}
}

// step writes a reply and a tool's result. One step in twenty is retried first.
func (w *logWriter) step(step int) {
	at := func(data object) object {
		data["turn"], data["step"] = w.turns, step
		return data
	}
	w.event("step/start", at(object{}))
	w.flush()
	if w.random.IntN(20) == 0 {
		w.event("assistant/attempt", at(object{"stream": w.stream(w.text(1000))}))
		w.event("llm/retry", at(object{"provider": "loopback", "policyKey": `["normal",5,[],500,10000,0.1]`, "failure": object{"code": "PI_AI_ERROR"}}))
		w.flush()
	}
	said := w.text(2000)
	w.event("assistant/message", at(object{"message": object{"content": []object{{"type": "text", "text": said}}}, "stream": w.stream(said)}))
	w.event("tool/call", at(object{"name": "read", "arguments": w.text(300)}))
	w.flush()
	w.event("tool/result", at(object{"message": object{"content": []object{{"type": "text", "text": w.text(10_000)}}}}))
	w.event("step/end", at(object{}))
}

var token = regexp.MustCompile(`(?s).\w{0,6}`)

// stream returns a reply as it is logged: token by token with the delays, and then whole.
func (w *logWriter) stream(said string) []object {
	texts := token.FindAllString(said, -1)
	delays := make([]int, len(texts))
	for i := range delays {
		delays[i] = w.random.IntN(40)
	}
	return []object{
		{"type": "text-chunks", "dt": delays, "texts": texts},
		{"type": "chunk", "chunk": object{"type": "block-end", "block": object{"type": "text", "text": said}}},
		{"type": "chunk", "chunk": object{"type": "usage", "usage": object{"inputTokens": w.random.IntN(1e5), "outputTokens": len(texts)}}},
	}
}

// text returns up to most bytes from anywhere in the source.
func (w *logWriter) text(most int) string {
	from := w.random.IntN(len(w.source) - most)
	return w.source[from : from+w.random.IntN(most)]
}

func (w *logWriter) event(name string, data object) {
	text, _ := json.Marshal(data) // Nothing in it can fail.
	fmt.Fprintf(&w.batch, `{"type":%q,"seq":%d,"time":%d,"data":%s}`+"\n", name, w.seq, time.Now().UnixMilli(), text)
	w.seq++
}

// flush ends a frame, as DSH does before each request and each tool.
func (w *logWriter) flush() {
	w.unpacked += int64(w.batch.Len())
	w.file = w.packer.EncodeAll(w.batch.Bytes(), w.file)
	w.batch.Reset()
}
