package history

import (
	"context"
	"slices"
	"time"
)

// [LastUnprotected] reads this many bytes from the disk in all, and this many at the end of one log.
const budget, tail = 8 << 20, 2 << 20

// LastUnprotected looks for a sign that retries are off. It returns the end of
// the newest turn that an HTTP status ended with no retry of ours, if that was in
// the last 7 days and later than after, and we have retried nothing since.
// Otherwise it returns zero.
//
// It reads only the ends of the newest logs. If a retry may lie in what it has
// not read, it returns zero too.
func LastUnprotected(home string, after time.Time) time.Time {
	since := newer(after, time.Now().AddDate(0, 0, -7))
	var logs []logFile
	for log, err := range findLogs(home) {
		if err == nil && log.written.After(since) {
			logs = append(logs, log)
		}
	}
	slices.SortFunc(logs, func(a, b logFile) int { return b.written.Compare(a.written) })

	lines, period := newLineReader(), newPeriod(since)
	defer lines.close()
	var sum Summary
	known := since // All that happened after this was read.
	left := int64(budget)
	for _, log := range logs {
		if left <= 0 {
			known = newer(known, log.written)
			break
		}
		log.skip = max(log.size-tail, 0)
		left -= max(log.size-log.skip, 4<<10) // Opening a file has its cost too.
		found, from := readEnd(lines, log, period)
		sum.add(found)
		known = newer(known, from)
	}
	if !sum.lastUnprotected.After(newer(known, sum.LastRetry)) {
		return time.Time{}
	}
	return sum.lastUnprotected
}

// readEnd sums up a log from its skip on, and returns the time from which that sum is whole.
func readEnd(lines *lineReader, log logFile, period *period) (sum Summary, from time.Time) {
	if log.skip == 0 {
		sum = summarize(context.Background(), lines, log, period)
		if sum.Unknown > 0 {
			from = log.written
		}
		return sum, from
	}
	// A fork's inherited events keep their times, so they are as true here as in its parent.
	p := newParser(log, period)
	p.begun, p.inTurn = true, true
	// An error is no matter: DSH may be writing the last frame.
	_ = lines.read(context.Background(), log, p.wanted, func(line []byte) {
		p.use(line)
		// The step that the cut went through may have had its retries before it.
		if from.IsZero() && p.step.began != 0 {
			from = time.UnixMilli(p.step.began)
		}
	})
	if from.IsZero() || log.foreign || p.strange {
		return Summary{}, log.written
	}
	return p.sum, from
}
