package cli

import (
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

var moduleStates = map[string]msg.Text{
	"unpatched": msg.T("not patched", "未打补丁"),
	"patched":   msg.T("patched", "已打补丁"),
	"outdated":  msg.T("patched by another version of this program", "补丁是本程序的另一个版本打的"),
	"altered":   msg.T("patched, then edited", "补丁被改动过"),
	"built":     msg.T("built from patched sources", "由已打补丁的源码构建"),
}

// again says how to run another command on the same install, without its path.
func again(command string, r result) msg.Text {
	if r.Route == patcher.Plugin {
		return msg.T(`run "dsh-retry-five %s --route plugin", with the same path and --home if you gave them`,
			"运行“dsh-retry-five %s --route plugin”（这次如果给了路径或 --home，请照样加上）", command)
	}
	return msg.T(`run "dsh-retry-five %s", with the same path if you gave one`, "运行“dsh-retry-five %s”（这次如果给了路径，请加上同一个路径）", command)
}

func (p *printer) install(r result) {
	if len(r.Modules) > 0 {
		p.field(msg.T("Versions", "版本"), r.Versions())
	}
	if r.Route == patcher.Plugin && r.Plugin != nil {
		p.field(msg.T("Home", "数据目录"), msg.T("%s", "%s", r.Plugin.Home))
		return
	}
	if r.RouteReason != (msg.Text{}) {
		p.field(msg.T("Route", "方式"), route(r))
	}
	label := msg.T("Modules", "模块")
	for _, module := range r.Modules {
		p.field(label, msg.T("%s (%s)", "%s（%s）", module.Path, moduleStates[module.State]))
		label = msg.Text{}
	}
}

func route(r result) msg.Text {
	if r.Route == "" {
		return msg.T("none (%s)", "无（%s）", r.RouteReason)
	}
	return msg.T("%s (%s)", "%s（%s）", r.Route, r.RouteReason)
}

func (p *printer) test(r result) {
	label, t := msg.T("Test", "测试"), r.Test
	switch {
	case t == nil:
		p.field(label, msg.T("not tested this time; to test, %s", "本次未测试；如需测试，%s", again("test", r)))
	case t.Outcome != "passed":
		p.field(label, msg.T("not tested: %s", "未测试：%s", t.Reason))
	default:
		p.field(label, msg.T("all %d cases passed offline, on %s", "%d 个离线用例全部通过（%s）", len(t.Cases), t.Runtime))
		p.field(msg.Text{}, msg.T("what was tested is %s", "测试对象为 %s", t.Subject))
		if len(t.NotDriven) > 0 {
			p.field(msg.Text{}, msg.T("%d more could not be tested on this release; --json lists them", "另有 %d 个在此版本上无法测试，可用 --json 查看", len(t.NotDriven)))
			for _, name := range t.Missing {
				p.field(msg.Text{}, msg.T("the install lacks %s", "此安装缺少 %s", name))
			}
		}
		label = msg.T("Not covered", "未覆盖")
		for _, layer := range t.NotCovered {
			p.field(label, msg.T("on this release, %s", "在此版本上，%s", layer.Without))
			label = msg.Text{}
		}
	}
}

func (p *printer) waits(r result) {
	if r.Retries != nil {
		p.field(msg.T("Waits", "等待"), r.Retries.Waits)
	}
}

func (p *printer) rollback(r result) {
	label, b := msg.T("Rollback", "回滚"), r.Backup
	if b == nil { // the plugin needs none
		if r.Plugin.State != patcher.PluginAbsent {
			p.field(label, again("restore", r))
		}
		return
	}
	if text, ok := map[patcher.BackupState]msg.Text{
		patcher.BackupOK:      again("restore", r),
		patcher.BackupGit:     msg.T("%s, or use Git", "%s，或使用 Git", again("restore", r)),
		patcher.BackupMissing: again("restore", r),
		patcher.BackupDamaged: msg.T("the backup in %s is damaged", "%s 中的备份已损坏", b.Path),
		patcher.BackupStale: msg.T("the backup in %s is stale: the app was updated or put back since, and apply makes a new one",
			"%s 中的备份已过期：应用此后更新或还原过，apply 会重新备份", b.Path),
		patcher.BackupBehind: msg.T("something else changed the install after the patch, so the backup in %s will not be restored",
			"打补丁之后此安装又被其他工具改动过，因此不会用 %s 中的备份回滚", b.Path),
	}[b.State]; ok {
		p.field(label, text)
	}
	if b.State == patcher.BackupMissing {
		p.field(msg.Text{}, msg.T("there is no backup in %s (repack makes none)", "%s 中没有备份（repack 不做备份）", b.Path))
	}
	if r.Patched && (b.State == patcher.BackupMissing || b.State == patcher.BackupDamaged || b.State == patcher.BackupBehind) {
		p.field(msg.Text{}, msg.T("restore needs no backup, if the patch's marks are whole", "只要补丁的标记完整，restore 没有备份也能回滚"))
	}
	if b.State == patcher.BackupOK {
		p.field(msg.Text{}, msg.T("the backup is in %s", "备份位于 %s", b.Path))
	}
}

// notes leaves out the verdict's own note if the verdict is printed too.
func (p *printer) notes(r result, withVerdict bool) {
	for _, note := range r.Notes {
		if !withVerdict || !note.IsVerdict {
			p.line(msg.T("Note: %s", "注意：%s", note.Text))
		}
	}
}

func (p *printer) next(r result) {
	if r.Retries.Next != (msg.Text{}) {
		p.line(msg.T("Next: %s", "下一步：%s", r.Retries.Next))
	}
}
