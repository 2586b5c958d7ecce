package guide

import (
	"strings"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

var waitLonger = msg.T("Wait longer during an outage", "上游故障时等得更久")

// aboutPatience goes with each offer of it.
var aboutPatience = []msg.Text{msg.T("This applies to every provider. There are still 5 retries, and the first two come within seconds.",
	"对所有提供方都适用。仍然最多重试 5 次，前两次依然很快。")}

// patience shows the waits, and offers others.
func (g *guide) patience(t *target) ending {
	now, err := patcher.Patience(t.root, g.options)
	if err != nil && refusal(err).Code == "home-needed" {
		return g.askHome(t, g.patience)
	} else if err != nil {
		return g.failure(t, err)
	}
	g.lines(now.Lines())
	g.patienceNotes(now)
	choices := []choice{{
		msg.T("%d minutes (suggested)", "%d 分钟（推荐）", patcher.SuggestedPatience), aboutPatience,
		func() ending { return g.setPatience(t, patcher.SuggestedPatience) },
	}, {
		label: msg.T("Another number of minutes", "其他分钟数"), then: func() ending { return g.askMinutes(t) },
	}}
	if now.Exists {
		choices = append(choices, choice{label: msg.T("The default waits", "恢复默认的等待时间"), then: func() ending { return g.setPatience(t, 0) }})
	}
	return g.menu(msg.T("How long an outage should a task outlast?", "希望任务能撑过多久的上游故障？"), append(choices, g.back(t))...)
}

func (g *guide) askMinutes(t *target) ending {
	for {
		answer, ok := g.ask(msg.T("Minutes, from 1 to %d:", "分钟数（1 到 %d）：", patcher.MaxPatience))
		if !ok {
			return left
		} else if answer == "" {
			return g.patience(t)
		} else if minutes, ok := patcher.ParseMinutes(answer); ok {
			return g.setPatience(t, minutes)
		}
		g.indent("", msg.T("Type a whole number, such as %d. Enter alone goes back.", "请输入一个整数，例如 %d。直接按回车可返回。", patcher.SuggestedPatience))
	}
}

func (g *guide) setPatience(t *target, minutes int) ending {
	report, err := patcher.SetPatience(g.ctx, t.root, minutes, g.options)
	if err != nil {
		return g.failure(t, err)
	}
	g.lines(report.Lines()[1:]) // The first is among the last words.
	g.patienceNotes(report)
	return ending{text: report.Summary}
}

func (g *guide) patienceNotes(r *patcher.PatienceReport) {
	for _, note := range r.Notes {
		g.say(msg.T("Note: %s", "注意：%s", note.Text))
	}
}

// makeUpForCap follows an ending with retries on. Our cap of 5 has shortened the
// outage that a provider with a larger count outlasts, and patience gives that back.
func (g *guide) makeUpForCap(on ending) ending {
	retries := g.closing.last().Retries
	if len(retries.CappedProviders) == 0 {
		return on
	}
	g.say(msg.T("You gave these providers more than 5 retries: %s. They now get 5.",
		"你为以下提供方设置了多于 5 次的重试：%s。现在它们最多重试 5 次。",
		visible.Line(strings.Join(retries.CappedProviders, ", "))))
	if retries.PatienceMinutes > 0 || g.gone {
		return on
	}
	g.indent("", msg.T("So a task gives up sooner in an outage.", "因此上游故障时，任务会更早放弃。"))
	end := g.menu(msg.T("Spread the 5 retries over %d minutes?", "要把这 5 次重试分散到 %d 分钟内吗？", patcher.SuggestedPatience), choice{
		msg.T("Yes, outlast an outage of %d minutes", "好，撑过 %d 分钟的上游故障", patcher.SuggestedPatience), aboutPatience,
		func() ending { return g.setPatience(g.closing.target, patcher.SuggestedPatience) },
	}, choice{label: msg.T("No, keep the default waits", "不用，保持默认的等待时间"), then: func() ending { return left }})
	if end.failed {
		return ending{text: join(end.words(msg.T("The waits were not changed", "等待时间没有改动")), on.text), failed: true}
	}
	if !end.unchanged {
		if now := g.look(g.closing.target.root).report; now != nil && now.Retries != nil {
			g.closing.waits = now.Retries.Waits
		}
	}
	return on
}
