package guide

import (
	"strings"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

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
			report.Lost[i].Next = msg.T("Our retries did not step in, and may be off. Check whether they work.", "本程序的重试没有介入，可能并未生效。请检查重试是否有效。")
		}
	}
	g.indent("", msg.Text{})
	for _, line := range report.Lines() {
		text := visible.Line(line.In(g.lang))
		words := strings.TrimLeft(text, " ")
		g.indent(strings.TrimSuffix(text, words), msg.Text{EN: words, ZH: words})
	}
	// The menu would push the report off the screen.
	if _, ok := g.ask(msg.T("Press Enter to go back.", "按回车键返回。")); !ok {
		return left
	}
	return g.home(t)
}
