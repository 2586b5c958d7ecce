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
	return ending{text: join(r.Retries.Summary, r.Retries.Next), failed: true}
}

// billed is among the last words whenever they say that retries are on.
var billed = msg.T("Retries can be billed, like any other request.", "重试和其他请求一样，可能产生费用。")

func (g *guide) check(t *target) ending {
	if t.report.Retries == nil {
		return g.askHome(t, g.check)
	} else if t.off() || t.is(patcher.RetriesStale) {
		g.notes(t.report)
		g.say(t.report.Retries.Summary)
		return g.home(t)
	}
	route := patcher.Auto
	if by := t.report.Retries.By; by == patcher.ByPlugin || by == patcher.ByPackage || !t.patched() {
		route = patcher.Plugin
	}
	report, err := g.work(msg.T("Checking", "检查"), patcher.Test, t, route)
	if err != nil && (report == nil || refusal(err).Code != "test-not-run") {
		return g.failure(t, err)
	}
	g.tested(report.Test)
	g.notes(report)
	if report.Retries.State != patcher.RetriesOn {
		return notYet(report)
	}
	g.record(t, report)
	switch r := report.Retries; {
	case r.Next != msg.Text{}: // as when DSH's logs speak against the files
		return ending{text: join(r.Summary, r.Next)}
	case err != nil:
		return ending{text: join(msg.T("Retries are on, but they could not be tested on this computer.", "重试已开启，但无法在这台电脑上测试。"), billed)}
	}
	return ending{text: join(msg.T("Retries are on, and they work.", "重试已开启，并且工作正常。"), billed)}
}

// work runs one of patcher's commands, and shows what it is doing and how it goes.
func (g *guide) work(doing msg.Text, do func(context.Context, string, patcher.Options) (*patcher.Report, error), t *target, route patcher.Route) (*patcher.Report, error) {
	defer g.forget()
	opts := g.by(route)
	opts.Wait = true
	opts.OnWait = func() {
		g.say(msg.T("DSH is running. Please quit it completely%s. This goes on by itself once you have; Ctrl-C gives up.",
			"DSH 正在运行，请完全退出它%s。退出后会自动继续；按 Ctrl-C 可放弃。", howToQuit[runtime.GOOS]))
	}
	opts.OnTest = g.testing
	g.say(msg.T("%s, which may take a few seconds...", "正在%s，可能需要几秒钟……", doing))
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
		g.indent("", msg.T("All %d tests passed, on %s.", "%d 项测试全部通过，测试对象：%s。", len(t.Cases), t.Subject))
	default:
		g.indent("", msg.T("Not tested: %s.", "未测试：%s。", t.Reason))
	}
}

// notes shows those that neither the verdict nor the guide's own screens deal
// with. The screens offer what is to be done about a copy of our code.
func (g *guide) notes(r *patcher.Report) {
	for _, note := range r.Notes {
		toldLater := note.Code == "provider-capped" // by makeUpForCap
		if !note.IsVerdict && note.About == "" && !toldLater && !slices.Contains(g.told, note) {
			g.told = append(g.told, note)
			g.say(msg.T("Note: %s", "注意：%s", note.Text))
		}
	}
}
