package guide

import (
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// whatTurnOnDoes describes the patch, if that is where [guide.turnOn] will
// start, and the shorter way for whoever has the package.
func (t *target) whatTurnOnDoes() (details []msg.Text) {
	if _, cannot := t.cannotPatch(); !cannot && !t.plugged() {
		details = append(details, msg.T("Patches three parts of DSH's own code, and keeps a backup.", "给 DSH 自身的三处代码打补丁，并保留备份。"))
	}
	if t.onlyIdlePackage() {
		details = append(details, msg.T("Or quit, and switch the plugin on in DSH's Plugins page.", "也可以退出本程序，改在 DSH 的“插件”页面中启用插件。"))
	}
	return details
}

func (t *target) cannotPatch() (why msg.Text, cannot bool) {
	switch {
	case t.obstacle != nil:
		return refusal(t.obstacle).Cause, true
	case t.is(patcher.RetriesNoFit):
		return msg.T("the rules do not fit this release", "补丁规则与此版本不匹配"), true
	case t.is(patcher.RetriesBlocked) && t.report.Route == "":
		return t.report.RouteReason, true
	}
	return msg.Text{}, false
}

// turnOn patches, unless the person has chosen another way before, or the
// patch cannot serve. The package is for DSH to replace.
func (g *guide) turnOn(t *target) ending {
	why, cannot := t.cannotPatch()
	switch {
	case t.is(patcher.RetriesStale) && !t.patched() && t.plugged():
		return g.addPlugin(t)
	case t.is(patcher.RetriesStale) && t.report.Retries.By == patcher.ByPackage:
		return notYet(t.report)
	case !cannot:
		return g.patch(t)
	}
	g.say(msg.T("This DSH cannot be patched: %s.", "此 DSH 无法打补丁：%s。", why))
	if t.is(patcher.RetriesNoFit) {
		return g.offerPlugin(t, g.reportChoice(t))
	}
	return g.offerPlugin(t)
}

func (g *guide) back(t *target) choice {
	return choice{label: msg.T("Go back", "返回"), then: func() ending { return g.home(t) }}
}

func (g *guide) patch(t *target) ending {
	apply := func() ending {
		report, err := g.work(msg.T("Patching", "打补丁"), patcher.Apply, t, patcher.Auto)
		switch {
		case err == nil:
			return g.keep(g.look(t.root), g.turnedOn(t, report))
		case !patcher.PluginSolves(err):
			return g.failure(t, err)
		}
		g.say(msg.T("The app cannot be patched: %s.", "无法给应用打补丁：%s。", refusal(err).Cause))
		if code := refusal(err).Code; code != "no-permission" && code != "read-only" {
			return g.offerPlugin(t)
		}
		return g.offerPlugin(t, choice{label: msg.T("Tell me how to patch it all the same", "告诉我怎样才能打补丁"), then: func() ending { return failed(err).inApp(err) }})
	}
	if t.report.Platform != "darwin" || t.report.Running {
		return apply()
	}
	g.say(msg.T("macOS refuses to open an app that was patched before it was ever opened.", "从未打开过的应用如果先打了补丁，macOS 会拒绝打开它。"))
	return g.menu(msg.T("Have you opened DSH since it was installed or updated?", "安装或更新之后，你打开过 DSH 吗？"),
		choice{label: msg.T("Yes, go on", "打开过，继续"), then: apply},
		choice{label: msg.T("Not yet", "还没有"), then: func() ending {
			return ending{text: msg.T("open DSH once, quit it, then run this again", "请先打开一次 DSH，退出后再运行本程序"), unchanged: true}
		}})
}

func (g *guide) turnedOn(t *target, r *patcher.Report) ending {
	g.tested(r.Test)
	g.notes(r)
	done := msg.T("Done: retries are on, and you can use DSH as usual.", "完成：重试已开启，照常使用 DSH 即可。")
	switch {
	case r.Retries == nil:
		return ending{text: msg.T("The change was made, but could not be checked: run this again to see the state.", "改动已完成，但未能核对：请再运行一次本程序查看状态。"), failed: true}
	case r.Retries.State != patcher.RetriesOn && r.Retries.State != patcher.RetriesRestart:
		return notYet(r)
	case r.Running || r.Route == patcher.Plugin && len(r.Modules) == 0:
		done = msg.T("Done: retries are on once you quit DSH completely and start it again.", "完成：完全退出 DSH 再重新打开后，重试即可生效。")
	}
	g.record(t, r)
	// No plugin counts as in force until DSH has been restarted.
	if p := r.Plugin; p != nil && (p.InForce || p.State == patcher.PluginInstalled && r.Retries.State == patcher.RetriesRestart) {
		done = join(done, msg.T("They stay on when DSH updates.", "DSH 更新后依然有效。"))
	} else {
		done = join(done, msg.T("After each update of DSH, run this again.", "DSH 每次更新后，请再运行一次本程序。"))
	}
	return ending{text: join(done, billed)}
}
