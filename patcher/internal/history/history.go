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
	Turns, Rescued                      int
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
)

// A Loss is a turn that ended in an error.
type Loss struct {
	Time time.Time
	Kind Kind
	// Provider and Code are "…" if they might give something away. Provider is
	// "" if the log names none.
	Provider, Code string
	// Status is the error's HTTP status, or 0.
	Status int
	// Attempts and Lasted are those of the turn's last step.
	Attempts int
	Lasted   time.Duration
}

// MaxLost is the number of lost turns that a [Summary] keeps.
const MaxLost = 5

// A Summary is what the logs say of a period.
type Summary struct {
	Totals
	// Lost holds the latest lost turns, the newest first.
	Lost []Loss
	// LastRetry is when we last retried in the period, or zero.
	LastRetry time.Time

	// Logs counts the logs that were written in the period, and Older the rest.
	Logs, Older int
	// Of Logs, Unreadable are torn or damaged, and count as far as they could be
	// read. Unknown are of a later format whose events differ, and add nothing.
	Unreadable, Unknown int
}

func (s *Summary) add(other Summary) {
	s.Turns += other.Turns
	s.Rescued += other.Rescued
	s.Exhausted += other.Exhausted
	s.Unprotected += other.Unprotected
	s.OtherErrors += other.OtherErrors
	s.Retries += other.Retries
	s.WastedTokens += other.WastedTokens
	s.Logs += other.Logs
	s.Older += other.Older
	s.Unreadable += other.Unreadable
	s.Unknown += other.Unknown
	s.keep(other.Lost...)
	if other.LastRetry.After(s.LastRetry) {
		s.LastRetry = other.LastRetry
	}
}

func (s *Summary) keep(lost ...Loss) {
	s.Lost = append(s.Lost, lost...)
	slices.SortStableFunc(s.Lost, func(a, b Loss) int { return b.Time.Compare(a.Time) })
	s.Lost = s.Lost[:min(len(s.Lost), MaxLost)]
}

// readers is how many logs are read at once. Each may hold a line of [MaxLine].
const readers = 2

// Read sums up what the logs in a home say of the time from since on. It fails
// only if ctx ends: a log that cannot be read is counted as such.
func Read(ctx context.Context, home string, since time.Time) (Summary, error) {
	logs, sums := make(chan logFile), make([]Summary, readers)
	var reading sync.WaitGroup
	for i := range sums {
		reading.Go(func() {
			lines := newLineReader()
			defer lines.close()
			for log := range logs {
				sums[i].add(summarize(ctx, lines, log, since))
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
