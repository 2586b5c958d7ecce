package guide

import (
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// mayBeOff replaces the one advice that names a command.
var mayBeOff = msg.T(`Our retries did not step in, and may be off. Check here whether they work. To go on with the task, type "continue".`,
	"本程序的重试没有介入，可能并未生效。请在这里检查重试是否有效。要接着做该任务，请输入“继续”。")

// history shows what retries did, and goes back to the install's choices.
func (g *guide) history(t *target) ending {
	report, err := patcher.History(g.ctx, t.root, patcher.DefaultDays, g.options)
	if err != nil && refusal(err).Code == "home-needed" {
		return g.askHome(t, g.history)
	} else if err != nil {
		return g.failure(t, err)
	}
	for i, turn := range report.Lost {
		if turn.Advice == patcher.AdviceMayBeOff {
			report.Lost[i].Next = mayBeOff
		}
	}
	g.lines(report.Lines())
	// The menu would push the report off the screen.
	if _, ok := g.ask(msg.T("Press Enter to go back.", "按回车键返回。")); !ok {
		return left
	}
	return g.home(t)
}
