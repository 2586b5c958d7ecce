package cli

import (
	"fmt"
	"os"

	"golang.org/x/term"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// showProgress makes a command say on p what it is doing. Call the result
// before printing anything else.
func showProgress(p *printer, options *patcher.Options) (end func()) {
	testing := msg.T("Testing offline, which takes a few seconds...", "正在离线测试，需要几秒钟……")
	terminal := isTerminal(os.Stderr)
	started := false
	options.OnPlan = func(found *patcher.Report) { p.preflight(result{Report: found}) }
	options.OnWait = func() {
		p.line(msg.T("Waiting for you to quit DSH. Press Ctrl-C to give up.", "正在等待你退出 DSH，按 Ctrl-C 可放弃。"))
	}
	options.OnTest = func(done, total int) {
		if terminal {
			fmt.Fprintf(p.w, "\r%s %d/%d ", testing.In(p.lang), done, total)
		} else if !started {
			p.line(testing)
		}
		started = true
	}
	return func() {
		if started && terminal {
			fmt.Fprintln(p.w)
		}
	}
}
