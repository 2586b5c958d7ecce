// Package patience knows the file in DSH's home that makes the five waits long.
// It reads the file as the injected code does, and never writes.
package patience

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// File is the name of the file in the home.
const File = "retry-five.json"

// Max is the longest patience in minutes, and Suggested what suits most people who want some.
const (
	Max       = 120
	Suggested = 10
)

// A State is what a home says of patience.
type State struct {
	// Minutes is from 1 to [Max], or 0 for the default waits.
	Minutes int
	// Unusable is set if the file is there and has no effect. It says why, as a
	// clause such as "it is not valid JSON", and quotes nothing of the file.
	Unusable msg.Text
}

// Present reports whether the file is there, usable or not.
func (s State) Present() bool { return s != State{} }

// Read reads the file in the folder home.
func Read(home string) State {
	name := filepath.Join(home, File)
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}
	}
	if err == nil && !info.Mode().IsRegular() {
		return State{Unusable: msg.T("it is not a file", "它不是普通文件")}
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return State{Unusable: msg.T("it cannot be opened", "无法打开该文件")}
	}
	return parse(data)
}

// likeJavaScript accepts all that JSON.parse does.
var likeJavaScript = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func parse(data []byte) State {
	var file struct {
		Minutes jsontext.Value `json:"patienceMinutes"`
	}
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &file, likeJavaScript)
	_, notJSON := errors.AsType[*jsontext.SyntacticError](err)

	var minutes float64
	switch {
	case bytes.HasPrefix(data, []byte("\xFF\xFE")), bytes.HasPrefix(data, []byte("\xFE\xFF")):
		return State{Unusable: msg.T("it is saved as UTF-16, not as UTF-8", "它的编码是 UTF-16，而不是 UTF-8")}
	case notJSON:
		return State{Unusable: msg.T("it is not valid JSON", "它不是有效的 JSON")}
	case file.Minutes == nil:
		return State{Unusable: msg.T(`it has no "patienceMinutes", spelled just so`, "其中没有“patienceMinutes”（区分大小写）")}
	case json.Unmarshal(file.Minutes, &minutes) != nil, minutes != math.Trunc(minutes), minutes < 1, minutes > Max:
		return State{Unusable: msg.T(`"patienceMinutes" is not a whole number from 1 to %d, without quotes`,
			"“patienceMinutes”不是 1 到 %d 的整数（不能加引号）", Max)}
	}
	return State{Minutes: int(minutes)}
}

// ReadBy reports whether a copy of the injected code reads the file. code is
// the plugin's module or, for the patch, that of dsh-agent-loop.
func ReadBy(code []byte) bool { return bytes.Contains(code, []byte(File)) }

// Set returns the change that sets the patience, or removes the file if minutes
// is 0. home is the home's path from the root of the transaction.
func Set(home string, minutes int) txn.Change {
	name := path.Join(home, File)
	if minutes == 0 {
		return txn.Change{Path: name}
	}
	return txn.Put(name, fmt.Appendf(nil, "{ \"patienceMinutes\": %d }\n", minutes))
}

// Waits returns the wait before each retry, without jitter. For 0 minutes they
// are the default ones.
func Waits(minutes int) [5]time.Duration {
	const second = time.Second
	if minutes == 0 {
		return [5]time.Duration{second / 2, second, 2 * second, 4 * second, 8 * second}
	}
	tenth := time.Duration(minutes) * time.Minute / 10
	return [5]time.Duration{second / 2, 5 * second, tenth, 3 * tenth, 6 * tenth}
}

// Bridged returns the sum of the [Waits], which is the longest outage that a task outlives.
func Bridged(minutes int) (sum time.Duration) {
	for _, wait := range Waits(minutes) {
		sum += wait
	}
	return sum
}

// Outlast says in a clause how long an outage the waits bridge.
func Outlast(minutes int) msg.Text {
	return msg.T("the five retries outlast an outage of about %s", "5 次重试能撑过约 %s的上游故障", Outage(minutes))
}

// Outage words [Bridged], rounded: "16 seconds", "1 minute" or "10 minutes".
func Outage(minutes int) msg.Text {
	switch minutes {
	case 0:
		return msg.T("%d seconds", "%d 秒", Bridged(0).Round(time.Second)/time.Second)
	case 1:
		return msg.T("1 minute", "1 分钟")
	}
	return msg.T("%d minutes", "%d 分钟", minutes)
}
