package cli

import (
	"fmt"
	"os"
	"path/filepath"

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
	options.OnPlan = p.preflight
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

// holdWindow keeps the window of a double click open until a key is pressed.
func holdWindow(p *printer) {
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return // nobody is there to press one
	}
	defer func() { _ = term.Restore(fd, state) }()
	p.page(msg.T(`
This program runs in a terminal. In the folder that holds it, type cmd in the
address bar and press Enter. Then type:

  %s apply

Press any key to close this window.`, `
本程序需要在终端中运行。请打开它所在的文件夹，在地址栏输入 cmd 并按回车，
然后输入：

  %s apply

按任意键关闭此窗口。`, `"`+filepath.Base(os.Args[0])+`"`))
	_, _ = os.Stdin.Read(make([]byte, 1))
}
