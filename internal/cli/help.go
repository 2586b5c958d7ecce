package cli

import (
	"fmt"

	"dsh-retry-five/patcher/msg"
)

func (p *printer) help() {
	p.page(msg.T("dsh-retry-five makes DSH Desktop retry every upstream failure, at most 5 times.\n\nUsage:",
		"dsh-retry-five 让 DSH Desktop 对上游错误统一重试，最多 5 次。\n\n用法："))
	for _, c := range commands {
		fmt.Fprintf(p.w, "  dsh-retry-five %-8s %s  %s\n", c.name, c.operands, c.summary.In(p.lang))
	}
	p.page(msg.T(`
ROOT is the install folder, its app.asar, a macOS .app, the dsh command, a
folder that holds node_modules, or a Git checkout of the harness. Left out, it
is the current folder, or else the install found on this computer.

MINUTES is how long an outage the five retries are to outlast, from 1 to 120.
0 goes back to the default, which is about 16 seconds.

Flags:
  --route NAME   apply: auto (the default), archive, files, hook or source
  --route plugin apply, status, test, restore: a plugin that outlives updates
  --home DIR     DSH's home, with its settings (default: the one DSH uses)
  --dry-run      apply: print a diff and write nothing
  --no-test      apply, diagnose: skip the behaviour test
  --wait         apply, restore: wait for a running app to be quit
  --days N       history: how many days to look back (default: 30)
  --node PATH    the Node that runs the behaviour test
  --json         print the result as JSON
  --lang en|zh   the language (default: the system's)
  --help, --version

Exit codes: 0 done, 1 refused or failed (nothing was changed), 2 wrong usage,
3 not patched (status).`, `
ROOT 可以是安装目录、其中的 app.asar、macOS 的 .app、dsh 命令、
含 node_modules 的文件夹，或 Harness 的 Git 源码仓库。
省略时先看当前文件夹，再在这台电脑上查找。

MINUTES 是 5 次重试要撑过多少分钟的上游故障，可以是 1 到 120。
0 表示恢复默认（约 16 秒）。

选项：
  --route 方式   apply：auto（默认）、archive、files、hook 或 source
  --route plugin apply、status、test、restore：改用插件，DSH 更新后依然有效
  --home 目录    DSH 数据目录，插件和设置都在这里（默认与 DSH 所用的相同）
  --dry-run      apply：只显示差异，不写入任何文件
  --no-test      apply、diagnose：跳过行为测试
  --wait         apply、restore：等待正在运行的 DSH 退出
  --days 天数    history：查看最近多少天（默认 30）
  --node 路径    指定运行行为测试的 Node
  --json         以 JSON 输出结果
  --lang en|zh   语言（默认跟随系统）
  --help, --version

退出码：0 完成；1 被拒绝或失败（未做任何改动）；2 用法有误；
3 未打补丁（status）。`))
}
