package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

var (
	covers = []msg.Text{
		msg.T("HTTP 4xx and 5xx", "HTTP 4xx/5xx"),
		msg.T("auth and quota", "鉴权/配额"),
		msg.T("timeouts", "超时"),
		msg.T("HTTP/2 and SSE cuts", "HTTP2/SSE 中断"),
		msg.T("network loss", "网络断开"),
		msg.T("early closes", "上游提前关流"),
		msg.T("sticky and continuation routing errors", "sticky/continuation 路由错误"),
		msg.T("SDK throws", "SDK 抛错"),
		msg.T("unknown codes", "未知错误码"),
		msg.T("empty responses", "无有效响应"),
	}

	restart = msg.T("This takes effect only after you quit DSH completely and start it again.", "需完全退出 DSH 再重启后才会生效。")

	moduleStates = map[string]msg.Text{
		"unpatched": msg.T("not patched", "未打补丁"),
		"patched":   msg.T("patched", "已打补丁"),
		"outdated":  msg.T("patched by other rules", "补丁来自另一版规则"),
		"altered":   msg.T("patched, then edited", "补丁被改动过"),
		"built":     msg.T("built from patched sources", "由已打补丁的源码构建"),
	}
)

// notVerified lists what no test has shown of this patch, on the system goos.
func notVerified(r *patcher.Report, goos string) []msg.Text {
	list := []msg.Text{msg.T("a real provider", "真实上游"), msg.T("the app's UI", "应用界面")}
	if r.DesktopVersion != "" {
		list = append(list, msg.T("a start in real Electron", "在真实的 Electron 中启动"))
	}
	if slices.ContainsFunc(r.Notes, func(note patcher.Note) bool { return note.Code == "macos-seal" }) {
		list = append(list, msg.T("whether macOS opens the patched app", "macOS 是否允许打开打过补丁的应用"))
	}
	switch goos {
	case "windows":
		list = append(list, msg.T("real Windows (this program was tried only under Wine)", "真实的 Windows（本程序只在 Wine 下测试过）"))
	case "darwin":
		list = append(list, msg.T("macOS (this program was not tried on it)", "macOS（本程序未在其上测试过）"))
	}
	return list
}

// again says how to run another command on the same install, without its path.
func again(command string) msg.Text {
	return msg.T(`run "dsh-retry-five %s", with the same path if you gave one`, "运行“dsh-retry-five %s”（这次如果给了路径，请加上同一个路径）", command)
}

func (p *printer) applied(in *invocation, r *patcher.Report) {
	switch {
	case in.options.DryRun:
		// Only the diff goes to standard output, so that it can be saved.
		if isTerminal(os.Stdout) {
			fmt.Fprint(os.Stdout, visible.Code(r.Diff))
		} else {
			fmt.Fprint(p.w, r.Diff)
		}
		p = in.log
		p.line(msg.T("Dry run: nothing was written.", "试运行：未写入任何文件。"))
		p.install(r)
		p.notes(r)
		return
	case r.Changed:
		p.line(msg.T("Patched. %s", "补丁已写入。%s", restart))
	default:
		p.line(msg.T("Already patched; nothing was changed.", "已打过补丁，未做任何改动。"))
	}
	p.install(r)
	p.field(msg.T("Retries", "重试"), msg.T("first request + 5 retries; never for cancels, local faults or tools", "首次 + 5 次重试；用户取消、本地错误、工具失败不重试"))
	p.field(msg.T("Covers", "覆盖"), join(covers[:5]))
	p.field(msg.Text{}, join(covers[5:]))
	p.test(r.Test)
	p.backup(r.Backup)
	unverified := notVerified(r, runtime.GOOS)
	p.field(msg.T("Not verified", "未验证"), join(unverified[:2]))
	if len(unverified) > 2 {
		p.field(msg.Text{}, join(unverified[2:]))
	}
	p.notes(r)
}

func (p *printer) status(_ *invocation, r *patcher.Report) {
	if r.Patched {
		p.line(msg.T("The files are patched.", "文件已打补丁。"))
	} else {
		p.line(msg.T("Not patched.", "未打补丁。"))
	}
	p.install(r)
	p.backup(r.Backup)
	p.notes(r)
}

func (p *printer) tested(_ *invocation, r *patcher.Report) {
	p.line(msg.T("The test passed.", "测试通过。"))
	p.install(r)
	p.test(r.Test)
	p.notes(r)
}

func (p *printer) restored(_ *invocation, r *patcher.Report) {
	switch {
	case r.Changed && r.Patched:
		p.line(msg.T("Only partly restored: the files are still patched.", "只回滚了一部分：文件中仍有补丁。"))
	case r.Changed:
		p.line(msg.T("Restored. %s", "已回滚。%s", restart))
	default:
		p.line(msg.T("Not patched; there is nothing to restore.", "未打补丁，无需回滚。"))
	}
	if state := r.Backup.State; state != patcher.BackupNone && state != patcher.BackupGit {
		p.backup(r.Backup)
	}
	p.notes(r)
}

func (p *printer) repacked(_ *invocation, r *patcher.Report) {
	p.line(msg.T("Repacked.", "已重新打包。"))
	p.install(r)
	p.line(msg.T("Header SHA-256: %s", "asar 头部 SHA-256：%s", r.HeaderHash))
}

// preflight says what apply found, before it writes.
func (p *printer) preflight(r *patcher.Report) {
	p.line(msg.T("Found %s. Route: %s.", "找到 %s。方式：%s。", versions(r), route(r)))
	var states []msg.Text
	for _, module := range r.Modules {
		states = append(states, msg.T("%s %s", "%s %s", module.Package, moduleStates[module.State]))
	}
	p.line(msg.T("Now: %s.", "当前：%s。", join(states)))
	p.notes(r)
}

func (p *printer) install(r *patcher.Report) {
	p.field(msg.T("Versions", "版本"), versions(r))
	if r.RouteReason != (msg.Text{}) {
		p.field(msg.T("Route", "方式"), route(r))
	}
	label := msg.T("Modules", "模块")
	for _, module := range r.Modules {
		p.field(label, msg.T("%s (%s)", "%s（%s）", module.Path, moduleStates[module.State]))
		label = msg.Text{}
	}
}

func versions(r *patcher.Report) msg.Text {
	known := func(version string) msg.Text {
		return msg.Text{EN: cmp.Or(version, "(version unknown)"), ZH: cmp.Or(version, "（版本未知）")}
	}
	if r.DesktopVersion == "" {
		return msg.T("harness %s", "Harness %s", known(r.HarnessVersion))
	}
	return msg.T("Desktop %s, harness %s", "Desktop %s，Harness %s", r.DesktopVersion, known(r.HarnessVersion))
}

func route(r *patcher.Report) msg.Text {
	if r.Route == "" {
		return msg.T("none (%s)", "无（%s）", r.RouteReason)
	}
	return msg.T("%s (%s)", "%s（%s）", r.Route, r.RouteReason)
}

func (p *printer) test(t *patcher.Tested) {
	label := msg.T("Test", "测试")
	switch {
	case t == nil:
		p.field(label, msg.T("not tested this time; to test, %s", "本次未测试；如需测试，%s", again("test")))
	case t.Outcome != "passed":
		p.field(label, msg.T("not tested: %s", "未测试：%s", t.Reason))
	default:
		p.field(label, msg.T("all %d cases passed offline, on %s", "%d 个离线用例全部通过（%s）", len(t.Cases), t.Runtime))
		if len(t.NotDriven) > 0 {
			p.field(msg.Text{}, msg.T("%d more cannot run on this build; --json lists them", "另有 %d 个在此版本上无法运行，可用 --json 查看", len(t.NotDriven)))
		}
	}
}

func (p *printer) backup(b *patcher.Backup) {
	if text, ok := map[patcher.BackupState]msg.Text{
		patcher.BackupOK:      again("restore"),
		patcher.BackupGit:     msg.T("%s, or use Git", "%s，或使用 Git", again("restore")),
		patcher.BackupMissing: msg.T("the backup in %s is missing", "%s 中的备份缺失", b.Path),
		patcher.BackupDamaged: msg.T("the backup in %s is damaged", "%s 中的备份已损坏", b.Path),
		patcher.BackupStale: msg.T("the backup in %s is stale: the app was updated or put back since, and apply makes a new one",
			"%s 中的备份已过期：应用此后更新或还原过，apply 会重新备份", b.Path),
		patcher.BackupBehind: msg.T("something else changed the install after the patch, so the backup in %s will not be restored",
			"打补丁之后此安装又被其他工具改动过，因此不会用 %s 中的备份回滚", b.Path),
	}[b.State]; ok {
		p.field(msg.T("Rollback", "回滚"), text)
	}
	if b.State == patcher.BackupOK {
		p.field(msg.Text{}, msg.T("the backup is in %s", "备份位于 %s", b.Path))
	}
}

func (p *printer) notes(r *patcher.Report) {
	for _, note := range r.Notes {
		p.line(msg.T("Note: %s", "注意：%s", note.Text))
	}
}
