package cli

import (
	"fmt"
	"os"
	"runtime"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// headlines are the first lines of the reports.
type headlines struct{ applied, already, restored, nothing msg.Text }

func headlinesOf(in *invocation) headlines {
	if in.options.Route == patcher.Plugin {
		return headlines{
			applied:  msg.T("The plugin is installed, and stays when DSH updates.", "插件已安装，DSH 更新后依然保留。"),
			already:  msg.T("The plugin is installed already; nothing was changed.", "插件已经装好，未做任何改动。"),
			restored: msg.T("The plugin is removed.", "插件已移除。"),
			nothing:  msg.T("The plugin is not installed; there is nothing to remove.", "未安装插件，无需移除。"),
		}
	}
	restart := msg.T("This takes effect only after you quit DSH completely and start it again.", "需完全退出 DSH 再重启后才会生效。")
	return headlines{
		applied:  msg.T("Patched. %s", "补丁已写入。%s", restart),
		already:  msg.T("Already patched; nothing was changed.", "已打过补丁，未做任何改动。"),
		restored: msg.T("Restored. %s", "已回滚。%s", restart),
		nothing:  msg.T("Not patched; there is nothing to restore.", "未打补丁，无需回滚。"),
	}
}

func (p *printer) applied(in *invocation, r result) {
	switch {
	case in.options.DryRun:
		// Only the diff goes to standard output, so that it can be saved.
		diff := r.Diff
		if isTerminal(os.Stdout) {
			diff = visible.Code(diff)
		}
		fmt.Fprint(p.w, diff)
		p.flush()
		p = in.log
		p.line(msg.T("Dry run: nothing was written.", "试运行：未写入任何文件。"))
		p.install(r)
		p.notes(r, false)
		return
	case r.Changed:
		p.line(headlinesOf(in).applied)
	case r.Test != nil && r.Test.Outcome == "passed":
		p.line(msg.T("The plugin is installed already, and has now passed the test on this version.", "插件已经装好，现已在此版本上通过测试。"))
	default:
		p.line(headlinesOf(in).already)
	}
	p.install(r)
	// A restart or a rebuild is the usual next step, and other lines ask for it.
	v := r.Retries
	hindered := v != nil && !v.InForce && v.State != patcher.RetriesRebuild && (v.State != patcher.RetriesRestart || !r.Changed)
	if !hindered {
		p.field(msg.T("Retries", "重试"), msg.T("first request + 5 retries; never for cancels, local faults or tools", "首次 + 5 次重试；用户取消、本地错误、工具失败不重试"))
		p.field(msg.T("Covers", "覆盖"), join(patcher.Covers[:5]))
		p.field(msg.Text{}, join(patcher.Covers[5:]))
		p.waits(r)
	}
	p.test(r)
	p.rollback(r)
	unverified := r.NotVerified(runtime.GOOS)
	p.field(msg.T("Not verified", "未验证"), join(unverified[:2]))
	for _, text := range unverified[2:] {
		p.field(msg.Text{}, text)
	}
	p.notes(r, hindered)
	if hindered {
		p.line(r.Retries.Summary)
		p.next(r)
	}
}

func (p *printer) status(_ *invocation, r result) {
	p.line(r.Retries.Summary)
	if r.Retries.InForce {
		p.waits(r)
	}
	others := msg.T("Other plugins", "其他插件")
	if (r.Plugin != nil || r.Packages != nil) && r.Retries.By != patcher.ByPatch && !r.HoldsPatch && r.Route != patcher.Plugin {
		// Nobody has asked for a patch, so it is no news that there is none.
		p.field(msg.T("Versions", "版本"), r.Versions())
		p.field(others, r.Retries.Checked)
	} else {
		p.install(r)
		p.field(others, r.Retries.Checked)
		p.rollback(r)
	}
	p.notes(r, true)
	p.next(r)
}

func (p *printer) tested(_ *invocation, r result) {
	p.line(msg.T("The test passed.", "测试通过。"))
	p.install(r)
	p.test(r)
	p.notes(r, false)
}

func (p *printer) restored(in *invocation, r result) {
	switch {
	case r.Changed && r.Patched:
		p.line(msg.T("Only partly restored: the files are still patched.", "只回滚了一部分：文件中仍有补丁。"))
	case r.Changed:
		p.line(headlinesOf(in).restored)
	default:
		p.line(headlinesOf(in).nothing)
	}
	if r.Backup != nil && r.Backup.State != patcher.BackupGit {
		p.rollback(r)
	}
	p.notes(r, false)
}

func (p *printer) diagnosed(in *invocation, r result) {
	fmt.Fprint(p.w, visible.Code(r.Text))
	p.flush()
	in.log.line(r.Send)
}

func (p *printer) repacked(_ *invocation, r result) {
	if r.Changed {
		p.line(msg.T("Repacked.", "已重新打包。"))
	} else {
		p.line(msg.T("Already patched, so nothing was changed.", "已打过补丁，未做任何改动。"))
	}
	p.install(r)
	p.line(msg.T("Header SHA-256: %s", "asar 头部 SHA-256：%s", r.HeaderHash))
}

// preflight says what apply found, before it writes.
func (p *printer) preflight(r result) {
	if r.Route == patcher.Plugin {
		// The notes would advise on what is about to be mended. The report has those that still hold.
		p.line(msg.T("The plugin goes into DSH's home, %s.", "插件将装入 DSH 数据目录 %s。", r.Plugin.Home))
		return
	}
	p.line(msg.T("Found %s. Route: %s.", "找到 %s。方式：%s。", r.Versions(), route(r)))
	var states []msg.Text
	for _, module := range r.Modules {
		states = append(states, msg.T("%s %s", "%s %s", module.Package, moduleStates[module.State]))
	}
	p.line(msg.T("Now: %s.", "当前：%s。", join(states)))
	p.notes(r, false)
}
