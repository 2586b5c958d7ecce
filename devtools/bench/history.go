//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// benchHistory times history on 1 GiB of unpacked log, in many conversations
// and in one, and then on ten times as much.
func benchHistory(dir, program string) error {
	pool, err := newLogs(dir)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		title  string
		size   int64
		single bool
		runs   int
	}{
		{"1 GiB in many logs", 1 << 30, false, *runs},
		{"1 GiB in one log", 1 << 30, true, *runs},
		{"10 GiB in many logs", 10 << 30, false, 1},
	} {
		home := filepath.Join(dir, c.title)
		turns, err := fillHome(home, pool, c.size, c.single)
		if err != nil {
			return err
		}
		const yardstick = `find "$1" -name '*.zstd' -exec zstd -dc {} + | LC_ALL=C grep -cF '"type":"turn/end"'`
		if err := compare("history of "+c.title, []*subject{
			{name: "zstd -dc | grep -c", runs: c.runs, tree: true, command: []string{"sh", "-c", yardstick, "sh", home}, remark: turnsCounted(turns)},
			{name: "history", runs: c.runs, tree: true, command: []string{program, "history", "--json", "--home", home}, remark: turnsCounted(turns)},
		}); err != nil {
			return err
		}
	}
	return nil
}

// fillHome repeats the pool's logs in a home until they unpack to size, each as
// a conversation or all as a single one. It returns the number of turns.
func fillHome(home string, pool []sampleLog, size int64, single bool) (turns int, err error) {
	for i := 0; size > 0; i++ {
		log, id, add := pool[i%len(pool)], strconv.Itoa(i), os.Link
		if single {
			id, add = "0", appendFile
		}
		name := filepath.Join(home, "sessions", "group", id, "session.v4.jsonl.zstd")
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return 0, err
		}
		if err := add(log.path, name); err != nil {
			return 0, err
		}
		size, turns = size-log.unpacked, turns+log.turns
	}
	return turns, nil
}

func appendFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = io.Copy(target, source)
	return err
}

// turnsCounted fails unless a command counted every turn, since giving up is quick.
func turnsCounted(want int) func(string) (string, error) {
	return func(output string) (string, error) {
		var report struct{ History struct{ Turns int } }
		got, err := strconv.Atoi(strings.TrimSpace(output))
		if err != nil && json.Unmarshal([]byte(output), &report) == nil {
			got = report.History.Turns
		}
		if got != want {
			return "", fmt.Errorf("want %d turns:\n%s", want, output)
		}
		return fmt.Sprintf("%d turns", got), nil
	}
}
