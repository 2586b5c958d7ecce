package history

import (
	"slices"
	"strings"
)

// A header is a log's first line.
type header struct {
	Type    string `json:"type"`
	Version int    `json:"version"`
	ID      string `json:"id"`
	// A fork starts with its parent's events. Formats 0 and 1 give their number,
	// and later ones mark their end with an event.
	SeedLength int  `json:"seedLength"`
	IsSeeded   bool `json:"isSeeded"`
}

// An event holds the fields that count, of all the types that count.
type event struct {
	Type string `json:"type"`
	Seq  int    `json:"seq"`
	Time int64  `json:"time"`
	Data struct {
		Provider  string  `json:"provider"`  // request/context, llm/retry
		PolicyKey string  `json:"policyKey"` // llm/retry
		Failure   failure `json:"failure"`   // llm/retry
		Reason    struct {
			Kind  string  `json:"kind"`
			Error failure `json:"error"`
		} `json:"reason"` // turn/end
		Error     any   `json:"error"`     // compaction/end, as a text
		Inherited bool  `json:"inherited"` // session/end-seed
		Chunk     chunk `json:"chunk"`     // assistant/chunk
		Stream    []struct {
			Chunk chunk `json:"chunk"`
		} `json:"stream"` // assistant/attempt
		Message struct {
			Content []block `json:"content"`
		} `json:"message"` // assistant/message
	} `json:"data"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// answers reports whether a message holds more than reasoning and blanks.
func answers(content []block) bool {
	return slices.ContainsFunc(content, func(b block) bool {
		return b.Type != "reasoning" && (b.Type != "text" || strings.TrimSpace(b.Text) != "")
	})
}

type chunk struct {
	Type  string `json:"type"`
	Usage struct {
		// The four do not overlap, and reasoning is part of the output.
		Input      float64 `json:"inputTokens"`
		Output     float64 `json:"outputTokens"`
		CacheRead  float64 `json:"cacheReadTokens"`
		CacheWrite float64 `json:"cacheWriteTokens"`
	} `json:"usage"`
	Reason struct {
		Kind string `json:"kind"`
	} `json:"reason"` // finish
}

// understood reports whether the event has what its type is known to have. In
// a later format, a new way for a turn to end may be a new word for an error.
func (e *event) understood(later bool) bool {
	switch data := &e.Data; e.Type {
	case "llm/retry":
		return e.Time > 0 && data.Failure.Code != "" && policy(data.PolicyKey) != nil
	case "turn/end":
		switch data.Reason.Kind {
		case "completed", "aborted", "blocked", "max-tokens", "interrupted", "forked":
			return e.Time > 0
		case "error":
			return e.Time > 0 && data.Reason.Error.Code != ""
		}
		return e.Time > 0 && data.Reason.Kind != "" && !later
	}
	return true
}
