package guide

import (
	"context"
	"runtime"
	"slices"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// notYet ends on what still stands between an install and its retries.
func notYet(r *patcher.Report) ending {
	return ending{text: msg.T("%s %s", "%s%s", r.Retries.Summary, r.Retries.Next), failed: true}
}

func (g *guide) check(t *target) ending {
	if t.report.Retries == nil {
		return g.askHome(t, g.check)
	} else if t.off() || t.is(patcher.RetriesStale) {
		g.notes(t.report)
		g.say(t.report.Retries.Summary)
		return g.home(t)
	}
	route := patcher.Auto
	if !t.patched() {
		route = patcher.Plugin
	}
	report, err := g.work(patcher.Test, t, route)
	if err != nil && (report == nil || refusal(err).Code != "test-not-run") {
		return g.failure(t, err)
	}
	g.tested(report.Test)
	g.notes(report)
	switch {
	case report.Retries.State != patcher.RetriesOn:
		return notYet(report)
	case err != nil:
		return ending{text: msg.T("Retries are on, but they could not be tested on this computer.", "重试已开启，但无法在这台电脑上测试。")}
	}
	return ending{text: msg.T("Retries are on, and they work.", "重试已开启，并且工作正常。")}
}

func (g *guide) undoPatch(t *target) ending    { return g.undo(t, patcher.Auto) }
func (g *guide) removePlugin(t *target) ending { return g.undo(t, patcher.Plugin) }

func (g *guide) undo(t *target, route patcher.Route) ending {
	report, err := g.work(patcher.Restore, t, route)
	if err != nil {
		return g.failure(t, err)
	}
	g.notes(report)
	switch inForce := report.Retries != nil && report.Retries.InForce; {
	case report.Patched:
		return ending{msg.T("The patch could not be undone wholly: see the note above.", "补丁未能完全撤销，请看上面的说明。"), true}
	case route == patcher.Plugin && t.patched() && !inForce:
		return ending{text: msg.T("The plugin is removed. The patch is still there: to undo it too, run this again.", "插件已移除。补丁仍在；如需一并撤销，请再运行一次本程序。")}
	case route != patcher.Plugin && t.plugged() && !inForce:
		return ending{text: msg.T("The patch is undone. The plugin is still there: to remove it too, run this again.", "补丁已撤销。插件仍在；如需一并移除，请再运行一次本程序。")}
	case !inForce:
		return ending{text: msg.T("Undone: from its next start, DSH works as it did before.", "已撤销：从下次启动起，DSH 恢复原样。")}
	case route == patcher.Plugin:
		return ending{text: msg.T("The plugin is removed, and the patch keeps retries on.", "插件已移除；补丁仍在，因此重试依然开启。")}
	case report.Plugin == nil:
		return notYet(report)
	}
	return ending{text: msg.T("The patch is undone, and the plugin keeps retries on.", "补丁已撤销；插件仍在，因此重试依然开启。")}
}

// work runs one of patcher's commands, and shows how it goes.
func (g *guide) work(do func(context.Context, string, patcher.Options) (*patcher.Report, error), t *target, route patcher.Route) (*patcher.Report, error) {
	defer g.forget()
	opts := g.by(route)
	opts.Wait = true
	opts.OnWait = func() {
		g.say(msg.T("DSH is running. Please quit it completely%s. This goes on by itself once you have; Ctrl-C gives up.",
			"DSH 正在运行，请完全退出它%s。退出后会自动继续；按 Ctrl-C 可放弃。", howToQuit[runtime.GOOS]))
	}
	opts.OnTest = g.testing
	g.say(msg.T("Working, which takes a few seconds...", "正在处理，需要几秒钟……"))
	return do(g.ctx, t.root, opts)
}

func (g *guide) testing(done, total int) {
	g.progress(msg.T("Testing on this computer, with no network: %d/%d", "正在本机测试（不联网）：%d/%d", done, total))
}

var howToQuit = map[string]msg.Text{
	"windows": msg.T(": right-click its icon by the clock, too, and quit there", "：如果右下角托盘里还有它的图标，请右键退出"),
	"darwin":  msg.T(", with Command-Q", "（按 Command-Q）"),
}

func (g *guide) tested(t *patcher.Tested) {
	switch {
	case t == nil:
	case t.Outcome == "passed":
		g.indent("", msg.T("All %d tests passed.", "%d 项测试全部通过。", len(t.Cases)))
	default:
		g.indent("", msg.T("Not tested: %s.", "未测试：%s。", t.Reason))
	}
}

// toldOtherwise lists the notes whose facts the guide gives in its own words,
// where the note would name a command or a flag.
var toldOtherwise = []string{
	"updates", "retry-disabled", "app-running", "macos-seal", "home-unused", "outdated", "incomplete", "hook-inactive",
	"plugin-in-force", "plugin-listed", "plugin-restart", "plugin-unproven", "plugin-outdated", "plugin-incomplete",
}

func (g *guide) notes(r *patcher.Report) {
	for _, note := range r.Notes {
		if !slices.Contains(toldOtherwise, note.Code) {
			g.say(msg.T("Note: %s", "注意：%s", note.Text))
		}
	}
}
