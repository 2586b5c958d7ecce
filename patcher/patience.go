package patcher

import (
	"context"
	"path"
	"slices"
	"time"

	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/patience"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/internal/verdict"
	"dsh-retry-five/patcher/msg"
)

// MaxPatience is the longest patience in minutes, and SuggestedPatience what
// suits most people who want some.
const (
	MaxPatience       = patience.Max
	SuggestedPatience = patience.Suggested
)

// ParseMinutes reads a patience from 0 to [MaxPatience] as /retries does in the chat: "10",
// "10m", "10min", "10分" or "10分钟", also in the full-width forms of a Chinese keyboard.
func ParseMinutes(typed string) (minutes int, ok bool) { return patience.ParseMinutes(typed) }

// A PatienceReport says how long the five retries wait, as DSH's home sets it.
type PatienceReport struct {
	// Summary is the report in one sentence.
	Summary msg.Text `json:"summary"`
	// Minutes is 0 for the default waits.
	Minutes int `json:"minutes"`
	// Seconds holds the wait before each retry, without its jitter of up to 10%.
	Seconds []float64 `json:"seconds"`
	// File names the file that holds the setting, without an absolute path. Exists
	// reports whether it is there, usable or not.
	File   string `json:"file"`
	Exists bool   `json:"exists"`
	// Changed reports whether the command wrote or removed the file.
	Changed bool `json:"changed"`
	// Notes say why the setting may have no effect, or less than it seems to.
	Notes []Note `json:"notes"`
}

// Patience reads the setting in the home that the install uses. Of opts it reads
// Home. It needs no install if the home is clear without one.
func Patience(root string, opts Options) (*PatienceReport, error) {
	at, err := findHome(root, opts)
	if err != nil {
		return nil, explain(err, "")
	}
	return reportPatience(at, root, opts), nil
}

// SetPatience spreads the five retries over so many minutes, from 1 to
// [MaxPatience], for every provider. 0 removes the setting. A running DSH obeys
// it from its next failure on. The rest is as for [Patience].
func SetPatience(ctx context.Context, root string, minutes int, opts Options) (*PatienceReport, error) {
	if minutes < 0 || minutes > MaxPatience {
		return nil, msg.Refuse("usage", msg.T("cannot wait %d minutes", "无法等待 %d 分钟", minutes),
			msg.T("give a number from 1 to %d, or 0 for the default waits", "请给出 1 到 %d 之间的数；0 表示恢复默认", MaxPatience))
	}
	at, err := findHome(root, opts)
	if err != nil {
		return nil, explain(err, "")
	}
	changes := patience.Read(at.home.Dir) != patience.State{Minutes: minutes}
	if changes {
		if err := writePatience(ctx, at, minutes); err != nil {
			return nil, at.explain(err)
		}
	}
	report := reportPatience(at, root, opts)
	report.Changed = changes
	return report, nil
}

// writePatience needs no survey: whatever else is wrong in the home, the file can be set.
func writePatience(ctx context.Context, at *site, minutes int) error {
	lock, err := txn.Lock(at.path(at.lock))
	if err != nil {
		return err
	}
	defer lock.Close()
	return txn.Commit(at.root, []txn.Change{patience.Set(path.Dir(at.folder), minutes)}, ctx.Err)
}

func reportPatience(at *site, root string, opts Options) *PatienceReport {
	state := patience.Read(at.home.Dir)
	r := &PatienceReport{Minutes: state.Minutes, File: path.Join(at.home.Label, patience.File), Exists: state.Present()}
	for _, wait := range patience.Waits(state.Minutes) {
		r.Seconds = append(r.Seconds, wait.Seconds())
	}
	switch outlast := patience.Outlast(state.Minutes); {
	case state.Minutes > 0:
		r.Summary = msg.T("Patience is set to %s, for every provider: the five retries are spread over that time.",
			"耐心等待已设为 %s：5 次重试会分散在这段时间内，对所有提供方都适用。", patience.Outage(state.Minutes))
		r.Notes = obstaclesToPatience(root, opts)
	case state.Present():
		r.Summary = msg.T("The patience file cannot be used, so %s.", "耐心等待的设置文件无法使用，因此 %s。", outlast)
		r.Notes = []Note{noteOf(verdict.PatienceUnusable(at.home.Label, state))}
	default:
		r.Summary = msg.T("No patience is set: %s.", "未设置耐心等待：%s。", outlast)
	}
	if slower := home.Slower(at.home.Dir); slower != nil {
		r.Notes = append(r.Notes, noteOf(verdict.ProviderSlower(slower)))
	}
	return r
}

// obstaclesToPatience says why a usable file may not be obeyed.
func obstaclesToPatience(root string, opts Options) []Note {
	status, err := StatusWith(root, Options{Route: Plugin, Home: opts.Home})
	if err == nil && status.Retries.PatienceIgnored {
		return slices.DeleteFunc(status.Notes, func(n Note) bool { return n.Code != "patience-ignored" })
	}
	if err != nil || !status.Retries.InForce {
		return []Note{{Code: "not-in-force", Text: msg.T(`Patience works only while retries are on, and they may not be. Run "dsh-retry-five status".`,
			"耐心等待只在重试生效时起作用，而目前重试可能并未生效。请运行“dsh-retry-five status”。")}}
	}
	return nil
}

// Lines returns the report for people, without its notes.
func (r *PatienceReport) Lines() []msg.Text {
	waits := waitText(r.Seconds[0])
	for _, seconds := range r.Seconds[1:] {
		waits = msg.T("%s, %s", "%s、%s", waits, waitText(seconds))
	}
	lines := []msg.Text{r.Summary, msg.T("  Waits         %s", "  每次等待  %s", waits)}
	if r.Minutes == 0 {
		return lines
	}
	return append(lines, msg.T("  File          %s", "  文件      %s", r.File),
		msg.T("A wrong key (HTTP 401) still fails within seconds. Most other errors that last take the whole time to fail, unless you stop the task.",
			"密钥有误（HTTP 401）时仍会很快报错。其他持续存在的错误大多要等满这段时间才报错，你可以随时停止任务。"))
}

func waitText(seconds float64) msg.Text {
	wait := time.Duration(seconds * float64(time.Second))
	switch minutes, rest := int(wait/time.Minute), (wait % time.Minute).Seconds(); {
	case minutes == 0:
		return msg.T("%g s", "%g 秒", rest)
	case rest == 0:
		return msg.T("%d min", "%d 分钟", minutes)
	default:
		return msg.T("%d min %g s", "%d 分 %g 秒", minutes, rest)
	}
}
