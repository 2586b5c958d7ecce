package guide

import (
	"cmp"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// withoutCommands replaces the advice that names a command.
var withoutCommands = map[patcher.Advice]msg.Text{
	patcher.AdviceMayBeOff: msg.T(`Our retries did not step in, and may be off. Check here whether they work. To go on with the task, type "continue".`,
		"本程序的重试没有介入，可能并未生效。请在这里检查重试是否有效。要接着做该任务，请输入“继续”。"),
	patcher.AdviceOutage: msg.T(`The outage outlasted the waits. Type "continue". For next time, choose "%s" here.`,
		"故障时间超过了重试的总等待时间。请输入“继续”。为防再次发生，可在这里选择“%s”。", waitLonger),
	patcher.AdviceUnclear: msg.T(`Read the error in DSH, and type "continue". If it was an outage, choose "%s" here.`,
		"请在 DSH 中查看错误，再输入“继续”。若是上游故障，可在这里选择“%s”。", waitLonger),
}

// history shows what retries did, and goes back to the install's choices.
func (g *guide) history(t *target) ending {
	report, err := patcher.History(g.ctx, t.root, patcher.DefaultDays, g.options)
	if err != nil && refusal(err).Code == "home-needed" {
		return g.askHome(t, g.history)
	} else if err != nil {
		return g.failure(t, err)
	}
	for i, turn := range report.Lost {
		report.Lost[i].Next = cmp.Or(withoutCommands[turn.Advice], turn.Next)
	}
	g.lines(report.Lines())
	// The menu would push the report off the screen.
	if _, ok := g.ask(msg.T("Press Enter to go back.", "按回车键返回。")); !ok {
		return left
	}
	return g.home(t)
}
