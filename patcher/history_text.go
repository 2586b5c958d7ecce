package patcher

import (
	"cmp"
	"strconv"
	"time"

	"dsh-retry-five/patcher/internal/history"
	"dsh-retry-five/patcher/msg"
)

// An Advice names the next step after a lost turn.
type Advice string

// The next steps.
const (
	AdviceMayBeOff  Advice = "may-be-off" // not retried, and no retry was seen since
	AdviceWasOff    Advice = "was-off"    // not retried, but a retry was seen since
	AdviceKey       Advice = "key"
	AdviceForbidden Advice = "forbidden"
	AdviceSignIn    Advice = "sign-in"
	AdviceBalance   Advice = "balance"
	AdviceOutage    Advice = "outage"
	AdviceUnclear   Advice = "unclear" // upstream, and an outage or not
	AdviceRefused   Advice = "refused"
	AdviceOverflow  Advice = "overflow"
	AdviceOpen      Advice = "open" // only the conversation can say more
)

// Each of nextSteps fits a line of 80 columns, with its indent.
var nextSteps = map[Advice]msg.Text{
	AdviceMayBeOff:  msg.T(`Our retries did not step in, and may be off. Run "dsh-retry-five status".`, "本程序的重试没有介入，可能并未生效。请运行“dsh-retry-five status”。"),
	AdviceWasOff:    msg.T("Our retries did not step in then. They have been seen working since.", "当时本程序的重试没有介入；此后已有它正常工作的记录。"),
	AdviceKey:       msg.T("The key is missing or was refused. Check it in DSH's settings.", "密钥缺失或被拒绝。请在 DSH 的设置中检查密钥。"),
	AdviceForbidden: msg.T("Access was denied. Check the key, what it may use, and any proxy or VPN.", "访问被拒绝。请检查密钥及其权限，以及代理或 VPN 设置。"),
	AdviceSignIn:    msg.T("The DeepSeek account is signed out. Sign in again in DSH.", "DeepSeek 账号已退出登录。请在 DSH 中重新登录。"),
	AdviceBalance:   msg.T("The quota is used up. Check your balance with the provider.", "配额已用完。请到提供方处查看余额。"),
	AdviceOutage:    msg.T(`The outage outlasted the waits. See "Longer outages" in the README.`, "故障时间超过了重试的总等待时间。请看 README 中的“长时间故障”。"),
	AdviceUnclear:   msg.T(`Read the error in DSH. For an outage, see "Longer outages" in the README.`, "请在 DSH 中查看错误；若是上游故障，请看 README 中的“长时间故障”。"),
	AdviceRefused:   msg.T("The provider kept refusing the request. Check the model and its settings.", "提供方始终拒绝该请求。请检查模型及其设置。"),
	AdviceOverflow:  msg.T("The conversation is too long for the model. Start a new one.", "会话对该模型来说太长了。请新建一个会话。"),
	AdviceOpen:      msg.T("Open the conversation in DSH to read the error.", "请在 DSH 中打开该会话，查看具体错误。"),
}

func advise(loss history.Loss, lastRetry time.Time) Advice {
	if loss.Kind == history.Unprotected {
		if lastRetry.After(loss.Time) {
			return AdviceWasOff
		}
		return AdviceMayBeOff
	}
	if loss.Code == "FORBIDDEN" || loss.Code == "AUTH" && loss.Status == 403 {
		return AdviceForbidden
	}
	switch loss.Code {
	case "AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL":
		return AdviceKey
	case "ACCOUNT_TOKEN_INVALID", "ACCOUNT_SIGN_IN_REQUIRED":
		return AdviceSignIn
	case "QUOTA", "ACCOUNT_QUOTA":
		return AdviceBalance
	case "CONTEXT_WINDOW_EXCEEDED":
		return AdviceOverflow
	case "SERVER", "RATE_LIMIT", "TIMEOUT", "TRANSPORT", "STREAM_CLOSED":
		return AdviceOutage
	}
	// The other codes say less than the status does.
	switch {
	case loss.Status == 402:
		return AdviceBalance
	case loss.Status == 408:
		return AdviceOutage
	case loss.Status/100 == 4 || loss.Code == "INVALID_REQUEST":
		return AdviceRefused
	case loss.Code == "PI_AI_ERROR" || loss.Code == "UPSTREAM_ERROR" || loss.Code == "EMPTY_RESPONSE":
		return AdviceUnclear
	}
	return AdviceOpen
}

// counted gives a number with its noun in English, and bare in Chinese.
func counted(n int, noun string) msg.Text {
	if n != 1 {
		noun += "s"
	}
	return msg.Text{EN: strconv.Itoa(n) + " " + noun, ZH: strconv.Itoa(n)}
}

func (r *HistoryReport) summary() msg.Text {
	days, whole := counted(r.Days, "day"), r.Unreadable+r.Unknown == 0
	switch {
	case r.Home != "":
		return msg.T("There are no conversation logs in the home %s.", "DSH 数据目录 %s 中没有会话日志。", r.Home)
	case r.Turns == 0 && whole:
		return msg.T("No task has ended in %s.", "最近 %s 天没有已结束的任务。", days)
	case r.Turns == 0:
		return msg.T("What happened in %s is unknown: no task could be read.", "读不出任何任务，无法得知最近 %s 天的情况。", days)
	}
	saved := msg.T("saved %s", "挽救了 %s 个任务", counted(r.Rescued, "task"))
	if r.Rescued == 0 {
		saved = msg.T("saved no task", "没有挽救过任务")
	}
	var lost msg.Text
	switch n := r.Exhausted + r.Unprotected + r.OtherErrors; n {
	case 0:
		lost = msg.T("none was lost", "没有任务失败")
	case 1:
		lost = msg.T("1 was lost", "1 个任务失败")
	default:
		lost = msg.T("%d were lost", "%d 个任务失败", n)
	}
	if !whole {
		return msg.T("In what could be read, retries %s in %s; %s.", "就能读出的部分而言，最近 %[2]s 天重试%[1]s；%[3]s。", saved, days, lost)
	}
	return msg.T("Retries %s in %s; %s.", "最近 %[2]s 天，重试%[1]s；%[3]s。", saved, days, lost)
}

// Lines returns the report for people, in at most 20 lines. A provider's name
// in them may hold control characters.
func (r *HistoryReport) Lines() []msg.Text {
	const minute = "2006-01-02 15:04"
	lines := []msg.Text{r.Summary}
	add := func(when bool, more ...msg.Text) {
		if when {
			lines = append(lines, more...)
		}
	}
	add(r.Turns > 0, msg.T("  Tasks ended   %d", "  结束的任务  %d 个", r.Turns))
	add(len(r.Lost) > 0, msg.T("  Lost          %d after retries, %d with no retry of ours, %d to other errors",
		"  失败的任务  重试后仍失败 %d 个，重试未介入 %d 个，其他错误 %d 个", r.Exhausted, r.Unprotected, r.OtherErrors))
	add(r.Turns > 0 && r.Retries == 0, msg.T("  Retries       none, so these logs do not show whether they are on",
		"  重试        0 次，因此从这些日志看不出重试是否已生效"))
	add(r.Retries > 0,
		msg.T("  Retries       %d, the last on %s", "  重试        %d 次，最近一次在 %s", r.Retries, r.LastRetry.Format(minute)),
		msg.T("  Thrown away   %d tokens, as far as providers reported them", "  作废的用量  %d 个 token（仅计提供方报告的部分）", r.WastedTokens))

	add(len(r.Lost) > 0, msg.Text{}, msg.T("The latest lost tasks:", "最近失败的任务："))
	for _, turn := range r.Lost {
		add(true, msg.T("  %s  %s  %s  %s in %s", "  %s  %s  %s  尝试 %s 次，历时 %s",
			turn.Time.Format(minute), cmp.Or(turn.Provider, "-"), turn.Code, counted(turn.Attempts, "attempt"), lasting(turn.Seconds)),
			msg.T("    %s", "    %s", turn.Next))
	}

	logs := counted(r.Logs, "log")
	add(r.Unreadable+r.Unknown > 0, msg.Text{})
	add(r.Unreadable > 0, msg.T("Not read in full: %d of %s, damaged or still being written.",
		"%[2]s 份日志中有 %[1]d 份未能读全：已损坏，或仍在写入。", r.Unreadable, logs))
	add(r.Unknown > 0, msg.T("Unknown: %d of %s, in a later format. Look for a newer dsh-retry-five.",
		"%[2]s 份日志中有 %[1]d 份采用较新的格式，内容未知。请查看本程序有无新版本。", r.Unknown, logs))
	return lines
}

func lasting(seconds int) msg.Text {
	if seconds < 120 {
		return msg.T("%d s", "%d 秒", seconds)
	}
	return msg.T("%d min", "%d 分钟", (seconds+30)/60)
}
