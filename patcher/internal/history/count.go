package history

import (
	"cmp"
	"time"
)

// A counter follows the events of one conversation.
type counter struct {
	since    int64 // in the log's milliseconds
	sum      Summary
	provider string
	// saved: this turn would have ended, had we not retried.
	saved bool
	step  step
}

// A step is one model request with its retries.
type step struct {
	began int64
	// retries are anyone's. Compaction tries again without one, so attempts are counted too.
	attempts, retries int
	retriedByUs       bool
	// doubted: a reply came that DSH alone would have taken.
	doubted bool
	// spent is the tokens of the latest attempt, and kept those of a doubtful
	// reply that were counted as wasted, though it may yet stand.
	spent, kept int64
}

// forget drops all that was counted, which a fork has from its parent.
func (c *counter) forget() { *c = counter{since: c.since, provider: c.provider} }

func (c *counter) count(e *event) {
	switch e.Type {
	case "request/context":
		c.provider = e.Data.Provider
	case "turn/start":
		c.saved, c.step = false, step{began: e.Time}
	case "step/start":
		c.step = step{began: e.Time}
	case "assistant/chunk": // formats 0 and 1, for every attempt
		c.step.note(e.Data.Chunk)
		if e.Data.Chunk.Type == "finish" {
			c.step.attempts++
		}
	case "assistant/attempt": // later formats, for one that failed
		c.step.attempts++
		c.step.spent = 0
		for _, record := range e.Data.Stream {
			c.step.note(record.Chunk)
		}
	case "llm/retry":
		c.retry(e)
	case "turn/end":
		// A fork closes the turn that it was cut from, which its parent counts.
		if e.Time >= c.since && e.Data.Reason.Kind != "forked" {
			c.end(e)
		}
		c.saved, c.step = false, step{}
	}
}

func (s *step) note(c chunk) {
	if u := c.Usage; c.Type == "usage" {
		// A provider may report any number.
		s.spent = int64(min(max(u.Input+u.Output+u.CacheRead+u.CacheWrite, 0), 1e9))
	}
}

func (c *counter) retry(e *event) {
	s, failure := &c.step, e.Data.Failure
	c.provider = cmp.Or(e.Data.Provider, c.provider)
	wasted := s.spent
	s.spent = 0
	s.retries++
	if !ours(e.Data.PolicyKey) {
		return
	}
	s.retriedByUs = true
	s.doubted = s.doubted || failure.doubt()
	c.saved = c.saved || !s.doubted && !failure.retriedByDSH()
	if e.Time < c.since {
		return
	}
	c.sum.Retries++
	c.sum.LastRetry = time.UnixMilli(e.Time)
	c.sum.WastedTokens += wasted
	if failure.Code == codeDoubt {
		s.kept = wasted
	} else {
		// A failure brings the doubtful reply back.
		c.sum.WastedTokens -= s.kept
		s.kept = 0
	}
}

func (c *counter) end(e *event) {
	s, reason := &c.step, e.Data.Reason
	c.sum.Turns++
	if reason.Kind == "completed" && c.saved {
		c.sum.Rescued++
	}
	if reason.Kind != "error" {
		return
	}
	loss := Loss{
		Time:     time.UnixMilli(e.Time),
		Provider: safeName(c.provider),
		Code:     safeCode(reason.Error.Code),
		Attempts: max(s.attempts, s.retries+1),
		Lasted:   time.Duration(max(e.Time-cmp.Or(s.began, e.Time), 0)) * time.Millisecond,
	}
	switch {
	case s.retriedByUs:
		loss.Kind = Exhausted
		c.sum.Exhausted++
		c.sum.WastedTokens += s.spent
	case reason.Error.wouldBeRetried():
		loss.Kind = Unprotected
		c.sum.Unprotected++
	default:
		loss.Kind = OtherError
		c.sum.OtherErrors++
	}
	c.sum.keep(loss)
}
