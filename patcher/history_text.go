package patcher

import (
	"cmp"
	"slices"
	"strconv"

	"dsh-retry-five/patcher/msg"
)

// counted gives a number with its noun in English, and bare in Chinese.
func counted(n int, noun string) msg.Text {
	if n != 1 {
		noun += "s"
	}
	return msg.Text{EN: strconv.Itoa(n) + " " + noun, ZH: strconv.Itoa(n)}
}

func (r *HistoryReport) summary() msg.Text {
	days, whole := counted(r.Days, "day"), r.Unreadable+r.Unknown+r.Ahead == 0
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
	if r.Unanswered > 0 {
		lost = msg.T("%s; %d ended with no answer", "%s；%d 个任务结束时没有回答", lost, r.Unanswered)
	}
	if !whole {
		return msg.T("In what could be read, retries %s in %s; %s.", "就能读出的部分而言，最近 %[2]s 天重试%[1]s；%[3]s。", saved, days, lost)
	}
	return msg.T("Retries %s in %s; %s.", "最近 %[2]s 天，重试%[1]s；%[3]s。", saved, days, lost)
}

const toTheMinute = "2006-01-02 15:04"

// The report for people lists this many failures and lost tasks.
const failuresShown, tasksShown = 5, 3

// Lines returns the report for people, with the five commonest failures and the
// three latest lost tasks. A provider's name in a line may hold control characters.
func (r *HistoryReport) Lines() []msg.Text {
	return slices.Concat([]msg.Text{r.Summary}, r.totalLines(), r.failureLines(), r.lostLines(), r.gapLines())
}

func (r *HistoryReport) totalLines() (lines []msg.Text) {
	if r.Turns > 0 {
		lines = append(lines, msg.T("  Tasks ended   %d", "  结束的任务  %d 个", r.Turns))
	}
	if len(r.Lost) > 0 {
		lines = append(lines, msg.T("  Lost          %d after retries, %d with no retry of ours, %d to other errors",
			"  失败的任务  重试后仍失败 %d 个，重试未介入 %d 个，其他错误 %d 个", r.Exhausted, r.Unprotected, r.OtherErrors))
	}
	if r.Retries > 0 {
		lines = append(lines,
			msg.T("  Retries       %d, the last on %s", "  重试        %d 次，最近一次在 %s", r.Retries, r.LastRetry.Format(toTheMinute)),
			msg.T("  Thrown away   %d tokens, as far as providers reported them", "  作废的用量  %d 个 token（仅计提供方报告的部分）", r.WastedTokens))
	} else if r.Turns > 0 {
		lines = append(lines, msg.T("  Retries       none, so these logs do not show whether they are on", "  重试        0 次，因此从这些日志看不出重试是否已生效"))
	}
	if r.Turns > 0 {
		lines = append(lines, msg.T("  Not counted   the retries of a summary (compaction): DSH does not log them",
			"  未计入      摘要（上下文压缩）的重试，DSH 的日志中没有它们的记录"))
	}
	return lines
}

func (r *HistoryReport) failureLines() []msg.Text {
	if len(r.Failures) == 0 {
		return nil
	}
	lines := []msg.Text{msg.T("Failures, by provider and code:", "失败次数（按提供方和错误码）：")}
	for _, f := range r.Failures[:min(len(r.Failures), failuresShown)] {
		lines = append(lines, msg.T("%7d  %s  %s", "%7d  %s  %s", f.Count, cmp.Or(f.Provider, "-"), withStatus(f.Code, f.Status)))
	}
	if rest := len(r.Failures) - failuresShown; rest > 0 {
		lines = append(lines, msg.T(`  "dsh-retry-five history --json" lists %d more.`, "  另有 %d 项，可用“dsh-retry-five history --json”查看。", rest))
	}
	return lines
}

func withStatus(code string, status int) string {
	if status == 0 {
		return code
	}
	return code + " (HTTP " + strconv.Itoa(status) + ")"
}

func (r *HistoryReport) lostLines() []msg.Text {
	turns := slices.Concat(r.Lost, r.UnansweredTurns)
	if len(turns) == 0 {
		return nil
	}
	slices.SortStableFunc(turns, func(a, b LostTurn) int { return b.Time.Compare(a.Time) })
	turns = turns[:min(len(turns), tasksShown)]
	lines := []msg.Text{msg.T("The latest lost tasks, and what to do in their conversations:", "最近失败的任务，以及在对应会话中该怎么做：")}
	for i, turn := range turns {
		lines = append(lines, msg.T("  %s  %s  %s  %s in %s", "  %s  %s  %s  尝试 %s 次，历时 %s",
			turn.Time.Format(toTheMinute), cmp.Or(turn.Provider, "-"), turn.Code, counted(turn.Attempts, "attempt"), lasting(turn.Seconds)))
		if i == len(turns)-1 || turns[i+1].Next != turn.Next {
			lines = append(lines, msg.T("    %s", "    %s", turn.Next))
		}
	}
	if slices.ContainsFunc(turns, func(turn LostTurn) bool { return turn.Advice == AdviceOutage }) {
		lines = append(lines, msg.T(`To outlast an outage of 10 minutes, type "/retries 10min" in the chat.`,
			"要撑过 10 分钟的故障，请在对话中输入“/retries 10分钟”。"))
	}
	return lines
}

// gapLines says what the counts leave out.
func (r *HistoryReport) gapLines() (lines []msg.Text) {
	logs := counted(r.Logs, "log")
	if r.Unreadable > 0 {
		lines = append(lines, msg.T("Not read in full: %d of %s, damaged or still being written.",
			"%[2]s 份日志中有 %[1]d 份未能读全：已损坏，或仍在写入。", r.Unreadable, logs))
	}
	if r.Unknown > 0 {
		lines = append(lines, msg.T("Unknown: %d of %s, in SQLite or a later format. Look for a newer dsh-retry-five.",
			"%[2]s 份日志中有 %[1]d 份采用 SQLite 或较新的格式，内容未知。请查看本程序有无新版本。", r.Unknown, logs))
	}
	if r.Ahead > 0 {
		lines = append(lines, msg.T("Not counted: events dated in the future, in %d of %s. The clock was ahead then, or is behind now.",
			"未计入：%[2]s 份日志中有 %[1]d 份含有时间在未来的事件。当时的时钟快了，或现在的时钟慢了。", r.Ahead, logs))
	}
	return lines
}

func lasting(seconds int) msg.Text {
	if seconds < 120 {
		return msg.T("%d s", "%d 秒", seconds)
	}
	return msg.T("%d min", "%d 分钟", (seconds+30)/60)
}
