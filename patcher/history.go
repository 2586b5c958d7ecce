package patcher

import (
	"context"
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
	// Retries counts ours, and WastedTokens what providers reported for the
	// attempts that were thrown away in those steps.
	Retries      int   `json:"retries"`
	WastedTokens int64 `json:"wastedTokens"`
	// LastRetry is zero if there was none in these days.
	LastRetry time.Time `json:"lastRetry,omitzero"`
	// Lost holds the latest five turns that ended in an error, the newest first.
	Lost []LostTurn `json:"lost"`

	// Logs counts the logs written in these days. Of them, Unreadable are torn or
	// damaged, and count as far as they could be read. Unknown are of a later
	// format whose events differ, and add nothing.
	Logs       int `json:"logs"`
	Unreadable int `json:"unreadable"`
	Unknown    int `json:"unknown"`
	// Home is set only if the home holds no log of any age. It is as in [PluginStatus].
	Home string `json:"home,omitzero"`
}

// A LostTurn is a turn that ended in an error.
type LostTurn struct {
	Time time.Time `json:"time"`
	// Kind is "exhausted", "unprotected" or "other".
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
		Logs: sum.Logs, Unreadable: sum.Unreadable, Unknown: sum.Unknown,
	}
	if sum.Logs+sum.Older == 0 {
		report.Home = at.home.Label
	}
	for _, loss := range sum.Lost {
		advice := advise(loss, sum.LastRetry)
		report.Lost = append(report.Lost, LostTurn{
			loss.Time, string(loss.Kind), loss.Provider, loss.Code,
			loss.Attempts, int(loss.Lasted.Round(time.Second).Seconds()), advice, nextSteps[advice],
		})
	}
	report.Summary = report.summary()
	return report, nil
}

// history adds the totals, which are all numbers.
func (d *diagnosis) history(ctx context.Context, root string, opts Options) {
	r, err := History(ctx, root, DefaultDays, opts)
	if err != nil {
		d.line("history: %s", errorKind(err))
		return
	}
	d.line("history of %d days: logs %d, unreadable %d, unknown %d", r.Days, r.Logs, r.Unreadable, r.Unknown)
	d.line("  turns %d, rescued %d, exhausted %d, unprotected %d, other errors %d, retries %d, wasted tokens %d",
		r.Turns, r.Rescued, r.Exhausted, r.Unprotected, r.OtherErrors, r.Retries, r.WastedTokens)
}
