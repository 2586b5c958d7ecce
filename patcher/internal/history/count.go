package history

import (
	"cmp"
	"time"
)

// A counter follows the events of one conversation.
type counter struct {
	period *period
	// conversation is the same for each copy of a log.
	conversation string
	claims       int
	sum          Summary
	provider     string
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
	// mute: after a retry, the reply that stood held no answer.
	mute bool
	// summaryError is why the step's last summary failed, or "".
	summaryError string
	// unretried: no retry has followed the latest failure.
	unretried bool
	// These are tokens: of the attempt that is being read, of those that failed
	// since the last retry, and of the first doubtful reply.
	spent, dropped, kept int64
}

// forget drops all that was counted, which a fork has from its parent.
func (c *counter) forget() {
	*c = counter{period: c.period, conversation: c.conversation, provider: c.provider}
}

// claim reports whether an event is this log's to count. Ask once for each.
func (c *counter) claim(e *event) bool {
	c.claims++
	if e.Time > c.period.until {
		c.sum.Ahead = 1
		return false
	}
	return e.Time >= c.period.since && c.period.first(c.conversation, c.claims, e)
}

func (c *counter) count(e *event) {
	switch e.Type {
	case "request/context":
		c.provider = e.Data.Provider
	case "turn/start":
		c.saved, c.step = false, step{began: e.Time}
	case "step/start":
		if c.step.retriedByUs && c.claim(e) {
			c.sum.WastedTokens += c.step.lastWaste("")
		}
		c.step = step{began: e.Time}
	case "assistant/message":
		c.step.mute = !answers(e.Data.Message.Content)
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
	case "compaction/end":
		c.step.summaryError, _ = e.Data.Error.(string)
	case "turn/end":
		// A fork closes the turn that it was cut from, which its parent counts.
		if e.Data.Reason.Kind != "forked" && c.claim(e) {
			c.end(e)
		}
		c.saved, c.step = false, step{began: e.Time}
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
	s.spent, s.unretried = 0, true
}

func (c *counter) retry(e *event) {
	s, failure := &c.step, e.Data.Failure
	c.provider = cmp.Or(e.Data.Provider, c.provider)
	wasted := s.dropped
	s.dropped, s.unretried = 0, false
	s.retries++
	claimed := c.claim(e)
	if claimed {
		c.sum.tally(c.cause(failure), 1)
	}
	if !ours(e.Data.PolicyKey) {
		return
	}
	if claimed {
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

// lastWaste returns the tokens of the step's last attempt, if we retried the step
// and that failed too. ending is how the turn ends with the step, or "".
func (s *step) lastWaste(ending string) int64 {
	switch {
	case !s.retriedByUs || !s.unretried:
		return 0
	case ending == "error" || ending == "aborted":
		return s.dropped
	}
	// The step went on all the same, so its first doubtful reply was brought back.
	return s.dropped - s.kept
}

func (c *counter) cause(f failure) Cause {
	return Cause{Provider: SafeName(c.provider), Code: safeCode(f.Code), Status: f.httpStatus()}
}

func (c *counter) end(e *event) {
	s, reason := &c.step, e.Data.Reason
	c.sum.Turns++
	c.sum.WastedTokens += s.lastWaste(reason.Kind)
	switch {
	case reason.Kind == "error":
		c.lose(e)
	case s.mute && (reason.Kind == "completed" || reason.Kind == "max-tokens"):
		c.sum.Unanswered++
		c.sum.Mute = latest(c.sum.Mute, c.loss(e, Unanswered, failure{Code: codeDoubt}))
	case reason.Kind == "completed" && c.saved:
		c.sum.Rescued++
	}
}

// lose counts a turn that has ended in an error.
func (c *counter) lose(e *event) {
	failure := e.Data.Reason.Error
	kind, total := OtherError, &c.sum.OtherErrors
	if c.step.retriedByUs {
		kind, total = Exhausted, &c.sum.Exhausted
	} else if failure.wouldBeRetried() {
		kind, total = Unprotected, &c.sum.Unprotected
	}
	*total++
	loss := c.loss(e, kind, failure)
	c.sum.Lost = latest(c.sum.Lost, loss)
	c.sum.tally(loss.Cause, 1)
	if kind == Unprotected && loss.Status != 0 {
		c.sum.lastUnprotected = loss.Time
	}
}

func (c *counter) loss(e *event, kind Kind, f failure) Loss {
	s := &c.step
	return Loss{
		Time:     time.UnixMilli(e.Time),
		Kind:     kind,
		Cause:    c.cause(f),
		Advice:   advise(f, s.summaryError),
		Attempts: max(s.failures, s.retries+1),
		Lasted:   time.Duration(max(e.Time-cmp.Or(s.began, e.Time), 0)) * time.Millisecond,
	}
}
