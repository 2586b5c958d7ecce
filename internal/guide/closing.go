package guide

import (
	"runtime"
	"slices"
	"strings"

	"dsh-retry-five/internal/fold"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// A closing is what the closing report tells of. That report is made of
// patcher's reports alone, so it is as safe to pass on as they are.
type closing struct {
	target *target
	// reports are those of the commands that left retries on: the patch's comes first.
	reports []*patcher.Report
	waits   msg.Text
}

// record adds a command that has left retries on to the closing report.
func (g *guide) record(t *target, r *patcher.Report) {
	if g.closing == nil {
		g.closing = &closing{target: t}
	}
	g.closing.reports, g.closing.waits = append(g.closing.reports, r), r.Retries.Waits
}

func (c *closing) last() *patcher.Report { return c.reports[len(c.reports)-1] }

func (g *guide) closingReport() {
	c, first := g.closing, g.closing.reports[0]
	g.indent("", msg.T("Closing report", "收尾汇报"))
	g.field(msg.T("Versions", "版本"), msg.T("%s, dsh-retry-five %s", "%s，dsh-retry-five %s", first.Versions(), g.version))
	g.field(msg.T("Modules", "模块"), c.modules()...)
	g.field(msg.T("Retries", "重试"),
		msg.T("first request + 5 retries; never for cancels, local faults or tools", "首次 + 5 次重试；用户取消、本地错误、工具失败不重试"))
	g.field(msg.T("Covers", "覆盖"), list(patcher.Covers))
	g.field(msg.T("Not covered", "未覆盖"), c.notCovered()...)
	g.field(msg.T("Waits", "等待"), c.waits,
		msg.T(`to change that, run this again and choose "%s"`, "如需更改，请再运行本程序并选择“%s”", waitLonger))
	g.field(msg.T("Test", "测试"), c.tests()...)
	g.field(msg.T("Rollback", "回滚"), c.rollback()...)
	g.field(msg.T("Restart", "重启"), c.restart())
	g.field(msg.T("Not verified", "未验证"), list(first.NotVerified(runtime.GOOS)))
	g.indent("", msg.Text{})
}

// field writes each value on a line of its own, with the label before the first.
func (d *dialog) field(label msg.Text, values ...msg.Text) {
	name := label.In(d.lang)
	for _, value := range values {
		d.indent("  "+name+strings.Repeat(" ", 14-fold.Columns(name)), value)
		name = ""
	}
}

func list(items []msg.Text) msg.Text {
	text := items[0]
	for _, item := range items[1:] {
		text = msg.T("%s, %s", "%s、%s", text, item)
	}
	return text
}

func (c *closing) modules() (lines []msg.Text) {
	r := c.last()
	for _, module := range r.Modules {
		lines = append(lines, msg.T("%s", "%s", module.Path))
	}
	switch {
	case r.HoldsPatch:
		lines = append(lines, msg.T("these are patched", "以上模块已打补丁"))
	case lines == nil:
		lines = append(lines, msg.T("DSH's own files were not read or changed", "未读取也未改动 DSH 自身的文件"))
	default:
		lines = append(lines, msg.T("these are unchanged", "以上模块未改动"))
	}
	if hasPlugin(r) {
		lines = append(lines, msg.T("the plugin is in DSH's home, %s", "插件位于 DSH 数据目录 %s", r.Plugin.Home))
	}
	if r.Retries.By == patcher.ByPackage {
		lines = append(lines, msg.T("the plugin in DSH's Plugins page does the retrying", "重试由 DSH“插件”页面中的插件完成"))
	}
	return lines
}

// subject names what a command worked on.
func subject(r *patcher.Report) msg.Text {
	if r.Route != patcher.Plugin {
		return msg.T("the patch", "补丁")
	}
	return msg.T("the plugin", "插件")
}

func (c *closing) tests() (lines []msg.Text) {
	for _, r := range c.reports {
		what := subject(r)
		switch t := r.Test; {
		case t == nil:
			lines = append(lines, msg.T("%s: not tested this time", "%s：本次未测试", what))
		case t.Outcome == "passed":
			lines = append(lines, msg.T("%s: all %d cases passed, offline", "%s：%d 个离线用例全部通过", what, len(t.Cases)))
		default:
			lines = append(lines, msg.T("%s: not tested: %s", "%s：未测试：%s", what, t.Reason))
		}
		if r.Test != nil && len(r.Test.NotDriven) > 0 {
			lines = append(lines, msg.T("%d more cannot run on this release", "另有 %d 个在此版本上无法运行", len(r.Test.NotDriven)))
		}
	}
	return lines
}

func (c *closing) notCovered() (lines []msg.Text) {
	for _, r := range c.reports {
		if r.Test == nil {
			continue
		}
		for _, layer := range r.Test.NotCovered {
			lines = append(lines, msg.T("%s: on this release, %s", "%s：在此版本上，%s", subject(r), layer.Without))
		}
	}
	return lines
}

func (c *closing) rollback() []msg.Text {
	if r := c.last(); !r.HoldsPatch && !hasPlugin(r) {
		return []msg.Text{uninstall}
	}
	lines := []msg.Text{msg.T(`run this again and choose "Undo"`, "再运行本程序并选择“撤销”")}
	switch b := c.reports[0].Backup; {
	case b == nil:
	case b.State == patcher.BackupOK:
		lines = append(lines, msg.T("the backup is in DSH's install folder, under %s", "备份位于 DSH 安装文件夹中的 %s", b.Path))
	case b.State == patcher.BackupGit:
		lines = append(lines, msg.T("Git holds the original files", "原文件保存在 Git 中"))
	}
	return lines
}

func (c *closing) restart() msg.Text {
	changed := slices.ContainsFunc(c.reports, func(r *patcher.Report) bool { return r.Changed })
	switch {
	case !changed && c.last().Retries.Next == msg.Text{}:
		return msg.T("not needed, since nothing was changed", "不需要，本次未做改动")
	case c.last().Running:
		return msg.T("needed: quit DSH completely and start it again", "需要：请完全退出 DSH 再重启")
	}
	return msg.T("if DSH is running, quit it completely and start it again", "如果 DSH 正在运行，请完全退出再重启")
}
