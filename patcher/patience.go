package patcher

import (
	"context"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/patience"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// MaxPatience is the longest patience in minutes, and SuggestedPatience what
// suits most people who want some.
const (
	MaxPatience       = patience.Max
	SuggestedPatience = patience.Suggested
)

var inMinutes = regexp.MustCompile(`^(\d+) ?([mM]|分钟)?$`)

// ParseMinutes reads a patience from 0 to [MaxPatience] as a person types it:
// "10", "10m" or "10分钟", also in the full-width forms of a Chinese keyboard.
func ParseMinutes(typed string) (minutes int, ok bool) {
	match := inMinutes.FindStringSubmatch(width.Fold.String(typed))
	if match == nil {
		return 0, false
	}
	minutes, err := strconv.Atoi(match[1])
	return minutes, err == nil && minutes <= MaxPatience
}

// A PatienceReport says how long the five retries wait, as DSH's home sets it.
type PatienceReport struct {
	// Summary is the report in one sentence.
	Summary msg.Text `json:"summary"`
	// Minutes is 0 for the default waits.
	Minutes int `json:"minutes"`
	// Seconds holds the wait before each retry, without jitter.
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
			return nil, explain(err, at.root)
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
	outage := patience.Outage(state.Minutes)
	r.Summary = msg.T("Patience is set to %s, for every provider.", "耐心等待已设为 %s，对所有提供方都适用。", outage)
	if state.Minutes == 0 {
		r.Summary = msg.T("No patience is set: the five retries outlast an outage of about %s.", "未设置耐心等待：5 次重试能撑过约 %s的上游故障。", outage)
	}
	if state.Unusable != (msg.Text{}) {
		r.Summary = msg.T("The patience file cannot be used, so the five retries outlast an outage of only about %s.",
			"耐心等待的设置文件无法使用，因此 5 次重试只能撑过约 %s的上游故障。", outage)
		r.Notes = append(r.Notes, Note{Code: "patience-unusable", Text: msg.T("%s has no effect: %s. Setting the patience writes it anew.",
			"%s 不起作用：%s。重新设置耐心等待即可重写该文件。", r.File, state.Unusable)})
	}
	if state.Minutes > 0 {
		r.Notes = obstaclesToPatience(root, opts)
	}
	if slower := home.Slower(at.home.Dir); slower != nil {
		r.Notes = append(r.Notes, Note{Code: "provider-slower", Text: msg.T("A wait can be longer than this for a provider that you gave a longer backoff: %s.",
			"以下提供方自设了更长的“backoff”，等待可能比上面列出的更久：%s。", msg.Text{EN: strings.Join(slower, ", "), ZH: strings.Join(slower, "、")})})
	}
	return r
}

// obstaclesToPatience says why a usable file may not be obeyed.
func obstaclesToPatience(root string, opts Options) []Note {
	status, err := StatusWith(root, Options{Route: Plugin, Home: opts.Home})
	if err == nil && status.Retries.PatienceIgnored {
		return []Note{{Code: "patience-ignored", Text: msg.T(
			`This has no effect yet: the patch or plugin at work is too old to read it. "dsh-retry-five status" says how to bring it up to date.`,
			"该设置暂时不起作用：正在使用的补丁或插件版本太旧，不会读取它。“dsh-retry-five status”会说明如何更新。")}}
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
		msg.T("What waiting cannot mend, such as a wrong key, still fails within seconds.", "等待解决不了的错误（例如密钥有误）仍会很快报错。"))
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
