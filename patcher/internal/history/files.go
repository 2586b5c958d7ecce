package history

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// knownFormat is the latest format that a real release was seen to write.
const knownFormat = 4

// A logFile is the current log of one conversation.
type logFile struct {
	path    string
	format  int
	written time.Time
	size    int64
	// skip is how many bytes at its start are not to be read.
	skip int64
	// packed is true for zstd. foreign is true for a later format's file that is
	// neither that nor plain JSON lines, and for the SQLite store.
	packed, foreign bool
}

// logName matches a log's format, and then its suffix if that is one we know.
var logName = regexp.MustCompile(`^session(?:\.v(\d{1,9}))?\.(?:(jsonl|jsonl\.zstd)|.+)$`)

// store is where later releases can keep all conversations. The files then stay as they were.
const store = "sessions/.segments/sessions.sqlite"

// findLogs yields the log of each conversation in HOME/sessions/GROUP/ID, and an
// error for each folder that may hold some and cannot be read.
func findLogs(home string) iter.Seq2[logFile, error] {
	return func(yield func(logFile, error) bool) {
		if log, found := findStore(home); found && !yield(log, nil) {
			return
		}
		sessions := filepath.Join(home, "sessions")
		groups, err := readDir(sessions)
		if err != nil && !yield(logFile{}, err) {
			return
		}
		for _, group := range groups {
			logs, errs := findGroup(filepath.Join(sessions, group.Name()))
			for i, log := range logs {
				if (log.path != "" || errs[i] != nil) && !yield(log, errs[i]) {
					return
				}
			}
		}
	}
}

// findStore returns the SQLite store as one foreign log.
func findStore(home string) (log logFile, found bool) {
	log = logFile{path: filepath.Join(home, store), foreign: true}
	// SQLite may keep its latest writes in the second file.
	for _, name := range []string{log.path, log.path + "-wal"} {
		if info, err := os.Stat(name); err == nil && info.ModTime().After(log.written) {
			log.written = info.ModTime()
		}
	}
	return log, !log.written.IsZero()
}

// findGroup returns what [current] says of each conversation in dir. The time
// goes to system calls, so every processor takes a share.
func findGroup(dir string) ([]logFile, []error) {
	ids, err := readDir(dir)
	if err != nil {
		return []logFile{{}}, []error{err}
	}
	logs, errs := make([]logFile, len(ids)), make([]error, len(ids))
	var finding sync.WaitGroup
	shares := min(len(ids), runtime.GOMAXPROCS(0))
	for first := range shares {
		finding.Go(func() {
			for i := first; i < len(ids); i += shares {
				logs[i], errs[i] = current(filepath.Join(dir, ids[i].Name()))
			}
		})
	}
	finding.Wait()
	return logs, errs
}

// readDir lists a folder. What is missing, or is no folder, has no entries.
func readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if err == nil {
		return entries, nil
	}
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	return nil, err
}

// current picks the file of the highest format, since a migration leaves the
// older ones beside it. Its path is "" if the folder holds no log.
func current(dir string) (log logFile, err error) {
	entries, err := readDir(dir)
	if err != nil {
		return log, err
	}
	for _, entry := range entries {
		match := logName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		format, _ := strconv.Atoi(match[1]) // The first format has no number.
		found := logFile{path: filepath.Join(dir, entry.Name()), format: format, packed: match[2] == "jsonl.zstd", foreign: match[2] == ""}
		if found.foreign && (format <= knownFormat || filepath.Ext(found.path) == ".tmp") {
			continue // a lock, a file that DSH is making, or somebody's copy
		}
		// Entries are sorted, so DSH's own packed file wins over an unpacked copy.
		if log.path == "" || format > log.format || format == log.format && !found.foreign {
			log = found
		}
	}
	if log.path == "" {
		return log, nil
	}
	info, err := os.Stat(log.path)
	if err != nil {
		return log, err
	}
	if !info.Mode().IsRegular() {
		return log, fs.ErrInvalid
	}
	log.written, log.size = info.ModTime(), info.Size()
	return log, nil
}
