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
	// retries are anyone's. Compaction tries again without one, so the attempts
	// that failed are counted too.
	failures, retries int
	retriedByUs       bool
	// doubted: a reply came that DSH alone would have taken.
	doubted bool
	// unanswered: no retry has followed the latest failure.
	unanswered bool
	// These are tokens: of the attempt that is being read, of those that failed
	// since the last retry, and of the first doubtful reply.
	spent, dropped, kept int64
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
		c.nextStep(e)
	case "assistant/chunk": // formats 0 and 1, for every attempt
		c.step.note(e.Data.Chunk)
		if kind := e.Data.Chunk.Reason.Kind; kind == "error" || kind == "aborted" {
			c.step.fail()
		}
	case "assistant/attempt": // later formats, for one that failed
		for _, record := range e.Data.Stream {
			c.step.note(record.Chunk)
		}
		c.step.fail()
	case "llm/retry":
		c.retry(e)
	case "turn/end":
		// A fork closes the turn that it was cut from, which its parent counts.
		if e.Time >= c.since && e.Data.Reason.Kind != "forked" {
			c.end(e)
		}
		c.nextStep(e)
		c.saved = false
	}
}

func (s *step) note(c chunk) {
	if u := c.Usage; c.Type == "usage" {
		// A provider may report any number.
		s.spent = int64(min(max(u.Input+u.Output+u.CacheRead+u.CacheWrite, 0), 1e9))
	}
}

func (s *step) fail() {
	s.failures++
	s.dropped += s.spent
	s.spent, s.unanswered = 0, true
}

func (c *counter) retry(e *event) {
	s, failure := &c.step, e.Data.Failure
	c.provider = cmp.Or(e.Data.Provider, c.provider)
	wasted := s.dropped
	s.dropped, s.unanswered = 0, false
	s.retries++
	if !ours(e.Data.PolicyKey) {
		return
	}
	if e.Time >= c.since {
		c.sum.Retries++
		c.sum.LastRetry = time.UnixMilli(e.Time)
		c.sum.WastedTokens += wasted
		if failure.Code == codeDoubt && !s.doubted {
			s.kept = wasted
		}
	}
	s.retriedByUs = true
	s.doubted = s.doubted || failure.doubt()
	c.saved = c.saved || !s.doubted && !failure.retriedByDSH()
}

// nextStep counts the last attempt of the step that e ends, if that failed too.
func (c *counter) nextStep(e *event) {
	if s, kind := &c.step, e.Data.Reason.Kind; s.retriedByUs && s.unanswered && e.Time >= c.since {
		c.sum.WastedTokens += s.dropped
		if kind != "error" && kind != "aborted" {
			// The step went on all the same, so its first doubtful reply was brought back.
			c.sum.WastedTokens -= s.kept
		}
	}
	c.step = step{began: e.Time}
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
		Status:   reason.Error.httpStatus(),
		Attempts: max(s.failures, s.retries+1),
		Lasted:   time.Duration(max(e.Time-cmp.Or(s.began, e.Time), 0)) * time.Millisecond,
	}
	switch {
	case s.retriedByUs:
		loss.Kind = Exhausted
		c.sum.Exhausted++
	case reason.Error.wouldBeRetried():
		loss.Kind = Unprotected
		c.sum.Unprotected++
	default:
		loss.Kind = OtherError
		c.sum.OtherErrors++
	}
	c.sum.keep(loss)
}
