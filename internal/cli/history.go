package cli

import (
	"context"
	"fmt"
	"strconv"

	"dsh-retry-five/internal/fold"
	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

func checkHistory(in *invocation) error {
	if days, err := strconv.Atoi(in.days); err != nil || days < 1 || days > patcher.MaxDays {
		return usage(msg.T("--days takes a whole number from 1 to %d, not %q", "--days 只能是 1 到 %d 的整数，不能是 %q", patcher.MaxDays, in.days))
	}
	return nil
}

func runHistory(ctx context.Context, in *invocation) (result, error) {
	days, _ := strconv.Atoi(in.days) // checkHistory has passed it.
	report, err := patcher.History(ctx, in.path, days, in.options)
	return result{History: report}, err
}

func (p *printer) history(_ *invocation, r result) {
	for _, line := range r.History.Lines() {
		for _, part := range fold.Indented(visible.Line(line.In(p.lang)), 80) {
			fmt.Fprintln(p.w, part)
		}
	}
	if r.History.Home != "" {
		p.line(msg.T("If you have used DSH, give its home with --home.", "如果你用过 DSH，请用 --home 给出 DSH 数据目录。"))
	}
}
