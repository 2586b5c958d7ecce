// Package history counts what retries did, from the conversation logs in a DSH
// home. It writes nothing, and of a log it keeps only numbers, times, codes and
// the names of providers. docs/history.md gives the rules.
package history

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Totals are the counts of a period. A turn belongs to the period in which it ended.
type Totals struct {
	Turns, Rescued, Unanswered          int
	Exhausted, Unprotected, OtherErrors int
	Retries                             int
	WastedTokens                        int64
}

// A Kind says which of the totals counts a lost turn.
type Kind string

// The kinds of lost turn.
const (
	Exhausted   Kind = "exhausted"
	Unprotected Kind = "unprotected"
	OtherError  Kind = "other"
	Unanswered  Kind = "unanswered" // no error, and after a retry no answer either
)

// A Cause is a kind of failure at one provider.
type Cause struct {
	// Provider and Code are "…" if they might give something away. Provider is
	// "" if the log names none.
	Provider, Code string
	// Status is the HTTP status, or 0.
	Status int
}

// A Loss is a turn that ended in an error, or with no answer.
type Loss struct {
	Time time.Time
	Kind Kind
	Cause
	Advice Advice
	// Attempts and Lasted are those of the turn's last step.
	Attempts int
	Lasted   time.Duration
}

// MaxLost is the number of lost turns that a [Summary] keeps.
const MaxLost = 5

// A Summary is what the logs say of a period.
type Summary struct {
	Totals
	// Lost holds the latest turns that ended in an error, the newest first, and
	// Mute the latest that are [Unanswered].
	Lost, Mute []Loss
	// Failures counts each failure that anyone retried, or that ended a turn.
	Failures map[Cause]int
	// LastRetry is when we last retried in the period, or zero.
	LastRetry time.Time
	// lastUnprotected is when the last [Unprotected] turn with an HTTP status ended, or zero.
	lastUnprotected time.Time

	// Logs counts the logs that were written in the period, and Older the rest.
	Logs, Older int
	// Of Logs, Unreadable are torn or damaged, and count as far as they could be
	// read. Unknown are of a later format whose events differ, and add nothing.
	// Ahead hold events that are dated in the future, and those do not count.
	Unreadable, Unknown, Ahead int
}

func (s *Summary) add(other Summary) {
	s.Turns += other.Turns
	s.Rescued += other.Rescued
	s.Unanswered += other.Unanswered
	s.Exhausted += other.Exhausted
	s.Unprotected += other.Unprotected
	s.OtherErrors += other.OtherErrors
	s.Retries += other.Retries
	s.WastedTokens += other.WastedTokens
	s.Logs += other.Logs
	s.Older += other.Older
	s.Unreadable += other.Unreadable
	s.Unknown += other.Unknown
	s.Ahead += other.Ahead
	s.Lost, s.Mute = latest(s.Lost, other.Lost...), latest(s.Mute, other.Mute...)
	for cause, n := range other.Failures {
		s.tally(cause, n)
	}
	s.LastRetry = newer(s.LastRetry, other.LastRetry)
	s.lastUnprotected = newer(s.lastUnprotected, other.lastUnprotected)
}

func (s *Summary) tally(cause Cause, n int) {
	if s.Failures == nil {
		s.Failures = map[Cause]int{}
	}
	s.Failures[cause] += n
}

// latest returns the newest [MaxLost] of both lists.
func latest(lost []Loss, more ...Loss) []Loss {
	lost = append(lost, more...)
	slices.SortStableFunc(lost, func(a, b Loss) int { return b.Time.Compare(a.Time) })
	return lost[:min(len(lost), MaxLost)]
}

func newer(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// readers is how many logs are read at once. Each may hold a line of [MaxLine].
const readers = 2

// Read sums up what the logs in a home say of the time from since on. It fails
// only if ctx ends: a log that cannot be read is counted as such.
func Read(ctx context.Context, home string, since time.Time) (Summary, error) {
	logs, sums := make(chan logFile), make([]Summary, readers)
	period := newPeriod(since)
	var reading sync.WaitGroup
	for i := range sums {
		reading.Go(func() {
			lines := newLineReader()
			defer lines.close()
			for log := range logs {
				sums[i].add(summarize(ctx, lines, log, period))
			}
		})
	}
	var total Summary
	for log, err := range findLogs(home) {
		switch {
		case ctx.Err() != nil:
		case err != nil:
			total.add(Summary{Logs: 1, Unreadable: 1})
		case log.written.Before(since):
			total.Older++
		default:
			logs <- log
		}
	}
	close(logs)
	reading.Wait()
	for _, sum := range sums {
		total.add(sum)
	}
	return total, ctx.Err()
}
