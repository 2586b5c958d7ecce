package patcher

import (
	"cmp"
	"context"
	"slices"
	"time"

	"dsh-retry-five/patcher/internal/history"
	"dsh-retry-five/patcher/msg"
)

// DefaultDays is how far back [History] looks unless it is told, and MaxDays
// how far it can.
const (
	DefaultDays = 30
	MaxDays     = 36500
)

// A HistoryReport says what retries did. It holds no conversation text, failure
// message, address or path. A turn is what people call a task: all that DSH
// does for one message.
type HistoryReport struct {
	// Summary is the report in one sentence.
	Summary msg.Text `json:"summary"`
	Days    int      `json:"days"`

	// Turns counts the turns that ended, a subagent's among them.
	Turns int `json:"turns"`
	// Rescued counts the completed turns in which we retried a failure that DSH
	// by default would not have.
	Rescued int `json:"rescued"`
	// Of the turns that ended in an error, Exhausted have our retries in their
	// last step, Unprotected have none though the error is plainly upstream, and
	// OtherErrors are the rest.
	Exhausted   int `json:"exhausted"`
	Unprotected int `json:"unprotected"`
	OtherErrors int `json:"otherErrors"`
	// Unanswered counts the turns that ended with no error and no answer, though
	// their last step was retried.
	Unanswered int `json:"unanswered"`
	// Retries counts ours, but for a summary's, which are in no log. WastedTokens
	// is what providers reported for the attempts that were thrown away in those steps.
	Retries      int   `json:"retries"`
	WastedTokens int64 `json:"wastedTokens"`
	// LastRetry is zero if there was none in these days.
	LastRetry time.Time `json:"lastRetry,omitzero"`
	// Lost holds the latest five turns that ended in an error, the newest first.
	Lost []LostTurn `json:"lost"`
	// UnansweredTurns holds the latest five of Unanswered, the newest first.
	UnansweredTurns []LostTurn `json:"unansweredTurns"`
	// Failures counts the failures that anyone retried or that ended a turn, the commonest first.
	Failures []FailureCount `json:"failures"`

	// Logs counts the logs written in these days. Of them, Unreadable are torn or
	// damaged, and count as far as they could be read. Unknown are of a later
	// format whose events differ, or the SQLite store, and add nothing. Ahead hold
	// events that are dated in the future, and those do not count.
	Logs       int `json:"logs"`
	Unreadable int `json:"unreadable"`
	Unknown    int `json:"unknown"`
	Ahead      int `json:"ahead"`
	// Home is set only if the home holds no log of any age. It is as in [PluginStatus].
	Home string `json:"home,omitzero"`
}

// A FailureCount says how often a provider failed in one way.
type FailureCount struct {
	// Provider and Code are as in [LostTurn].
	Provider string `json:"provider"`
	Code     string `json:"code"`
	// Status is the HTTP status, or 0.
	Status int `json:"status"`
	Count  int `json:"count"`
}

// A LostTurn is a turn that ended in an error, or with no answer.
type LostTurn struct {
	Time time.Time `json:"time"`
	// Kind is "exhausted", "unprotected", "other" or "unanswered".
	Kind string `json:"kind"`
	// Provider and Code are "…" where they look like an address, a path or a key.
	// Provider may hold control characters, and is "" if the log names none.
	Provider string `json:"provider"`
	Code     string `json:"code"`
	// Attempts and Seconds are those of the turn's last step.
	Attempts int `json:"attempts"`
	Seconds  int `json:"seconds"`
	// Advice is a stable name for Next, which says what to do.
	Advice Advice   `json:"advice"`
	Next   msg.Text `json:"next"`
}

// History reads the conversation logs of the last days, from 1 to [MaxDays], in
// the home that the install uses. Of opts it reads Home. It needs no install if
// the home is clear without one.
//
// It writes nothing. A log that cannot be read is no error: the report counts it.
func History(ctx context.Context, root string, days int, opts Options) (*HistoryReport, error) {
	if days < 1 || days > MaxDays {
		return nil, msg.Refuse("usage", msg.T("cannot look back %d days", "无法查看最近 %d 天的记录", days),
			msg.T("give a number from 1 to %d", "请给出 1 到 %d 之间的数", MaxDays))
	}
	at, err := findHome(root, opts)
	if err != nil {
		return nil, explain(err, "")
	}
	sum, err := history.Read(ctx, at.home.Dir, time.Now().AddDate(0, 0, -days))
	if err != nil {
		return nil, explain(err, "")
	}
	report := &HistoryReport{
		Days: days, Turns: sum.Turns, Rescued: sum.Rescued,
		Exhausted: sum.Exhausted, Unprotected: sum.Unprotected, OtherErrors: sum.OtherErrors,
		Retries: sum.Retries, WastedTokens: sum.WastedTokens, LastRetry: sum.LastRetry,
		Logs: sum.Logs, Unreadable: sum.Unreadable, Unknown: sum.Unknown, Ahead: sum.Ahead,
		Unanswered: sum.Unanswered, UnansweredTurns: lostTurns(sum.Mute, sum.LastRetry),
		Lost: lostTurns(sum.Lost, sum.LastRetry), Failures: commonestFirst(sum.Failures),
	}
	if sum.Logs+sum.Older == 0 {
		report.Home = at.home.Label
	}
	report.Summary = report.summary()
	return report, nil
}

func lostTurns(losses []history.Loss, lastRetry time.Time) (turns []LostTurn) {
	for _, loss := range losses {
		advice, next := advise(loss, lastRetry)
		seconds := int(loss.Lasted.Round(time.Second).Seconds())
		turns = append(turns, LostTurn{loss.Time, string(loss.Kind), loss.Provider, loss.Code, loss.Attempts, seconds, advice, next})
	}
	return turns
}

func commonestFirst(failures map[history.Cause]int) (counts []FailureCount) {
	for cause, n := range failures {
		counts = append(counts, FailureCount{cause.Provider, cause.Code, cause.Status, n})
	}
	slices.SortFunc(counts, func(a, b FailureCount) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Code, b.Code), a.Status-b.Status)
	})
	return counts
}

// history adds the totals and the commonest codes. A person chose a provider's name, so that stays out.
func (d *diagnosis) history(ctx context.Context, root string, opts Options) {
	const shown = 20
	r, err := History(ctx, root, DefaultDays, opts)
	if err != nil {
		d.line("history: %s", errorKind(err))
		return
	}
	d.line("history of %d days: logs %d, unreadable %d, unknown %d, ahead %d", r.Days, r.Logs, r.Unreadable, r.Unknown, r.Ahead)
	d.line("  turns %d, rescued %d, exhausted %d, unprotected %d, other errors %d, retries %d, wasted tokens %d, unanswered %d",
		r.Turns, r.Rescued, r.Exhausted, r.Unprotected, r.OtherErrors, r.Retries, r.WastedTokens, r.Unanswered)
	byCode := map[history.Cause]int{}
	for _, f := range r.Failures {
		byCode[history.Cause{Code: f.Code, Status: f.Status}] += f.Count
	}
	for _, f := range commonestFirst(byCode)[:min(len(byCode), shown)] {
		d.line("  failures of %s: %d", withStatus(f.Code, f.Status), f.Count)
	}
}
