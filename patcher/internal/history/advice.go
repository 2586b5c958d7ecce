package history

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"dsh-retry-five/patcher/internal/rules"
)

// An Advice says why a turn was lost, and what to do.
type Advice struct {
	// Name is stable, and several causes may share it.
	Name string `json:"advice"`
	EN   string `json:"en"`
	ZH   string `json:"zh"`
}

// A row is one of [rules.Causes], which says how it is read.
type row struct {
	Advice
	When []match `json:"when"`
}

type match struct {
	Statuses []string `json:"statuses"`
	Codes    []string `json:"codes"`
	Words    []string `json:"words"`
}

var table = sync.OnceValue(func() (rows []row) {
	if err := json.Unmarshal([]byte(rules.Causes), &rows, json.RejectUnknownMembers(true)); err != nil {
		panic(err)
	}
	return rows
})

// advise returns the advice on the failure that ended a turn. summaryError is why
// the last summary in that step failed, or "".
func advise(f failure, summaryError string) Advice {
	if f.Code == "CONTEXT_WINDOW_EXCEEDED" && summaryError != "" {
		f = failure{Code: "SUMMARY_FAILED", Message: summaryError}
	}
	status, class, message := "none", "none", strings.ToLower(f.Message)
	if n := f.httpStatus(); n != 0 {
		status, class = strconv.Itoa(n), strconv.Itoa(n/100)+"xx"
	}
	fits := func(m match) bool {
		return (m.Statuses == nil || slices.Contains(m.Statuses, status) || slices.Contains(m.Statuses, class)) &&
			(m.Codes == nil || slices.Contains(m.Codes, f.Code)) &&
			(m.Words == nil || slices.ContainsFunc(m.Words, func(word string) bool { return strings.Contains(message, word) }))
	}
	// The last row fits all.
	return table()[slices.IndexFunc(table(), func(r row) bool { return slices.ContainsFunc(r.When, fits) })].Advice
}
