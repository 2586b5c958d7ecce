package guide

import (
	"context"
	"errors"
	"runtime"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// turnOn offers the two ways. The plugin touches settings, so it comes first
// only if the person has chosen it before, or the patch cannot serve.
func (g *guide) turnOn(t *target) ending {
	if t.obstacle != nil {
		g.say(msg.T("This DSH cannot be patched: %s.", "此 DSH 无法打补丁：%s。", refusal(t.obstacle).Cause))
		return g.offerPlugin(t)
	}
	ways := []choice{{
		msg.T("Patch the app", "给应用打补丁"),
		[]msg.Text{
			msg.T("Changes three parts of DSH's own code, and keeps a backup. Your settings and conversations are left alone.",
				"修改 DSH 自身的三处代码，并保留备份。不会改动你的设置和会话。"),
			msg.T("Each update of DSH removes the patch, and you run this again.", "DSH 每次更新都会去掉补丁，届时需再运行一次本程序。"),
		},
		func() ending { return g.patch(t) },
	}, g.pluginChoice(t)}
	if t.plugged() {
		ways[0], ways[1] = ways[1], ways[0]
	}
	return g.menu(msg.T("There are two ways. They give the same retries, and either can be undone here.", "有两种方式，重试效果相同，都可以在这里撤销。"),
		append(ways, g.back(t))...)
}

func (g *guide) pluginChoice(t *target) choice {
	home := msg.T("DSH's settings folder", "DSH 的设置文件夹")
	if r, err := patcher.StatusWith(t.root, g.by(patcher.Plugin)); err == nil {
		home = msg.T("%s (%s)", "%s（%s）", home, r.Plugin.Home)
	}
	return choice{
		msg.T("Add a plugin", "加装插件"),
		[]msg.Text{
			msg.T("Leaves the app as it is. Adds one folder, and one entry in cordis.patch.yml, to %s.",
				"不改动应用，只在 %s中添加一个文件夹，并在 cordis.patch.yml 中加一项。", home),
			msg.T("It stays when DSH updates. DSH sends the names of its plugins with its requests to DeepSeek.",
				"DSH 更新后依然有效。DSH 向 DeepSeek 发请求时会附带各插件的名称。"),
		},
		func() ending { return g.addPlugin(t) },
	}
}

func (g *guide) back(t *target) choice {
	return choice{label: msg.T("Go back", "返回"), then: func() ending { return g.home(t) }}
}

func (g *guide) offerPlugin(t *target) ending {
	return g.menu(msg.T("Add the plugin?", "要加装插件吗？"), g.pluginChoice(t), g.back(t))
}

func (g *guide) patch(t *target) ending {
	apply := func() ending {
		report, err := g.work(patcher.Apply, t, patcher.Auto)
		switch {
		case err == nil:
			return g.turnedOn(t, report)
		case !patcher.PluginSolves(err):
			return g.failure(err)
		}
		g.say(msg.T("The app cannot be patched: %s.", "无法给应用打补丁：%s。", refusal(err).Cause))
		return g.menu(msg.T("Nothing was changed. The plugin can give the same retries.", "未做任何改动。插件可以实现同样的重试。"), g.pluginChoice(t),
			choice{label: msg.T("See what the patch would need", "查看怎样才能打补丁"), then: func() ending { return g.failure(err) }})
	}
	if !t.noted("macos-seal") || t.report.Running {
		return apply()
	}
	g.say(msg.T("macOS refuses to open an app that was patched before it was ever opened.", "从未打开过的应用如果先打了补丁，macOS 会拒绝打开它。"))
	return g.menu(msg.T("Have you opened DSH since it was installed or updated?", "安装或更新之后，你打开过 DSH 吗？"),
		choice{label: msg.T("Yes, go on", "打开过，继续"), then: apply},
		choice{label: msg.T("Not yet", "还没有"), then: func() ending {
			return ending{text: msg.T("Nothing was changed: open DSH once, quit it, then run this again.", "未做任何改动：请先打开一次 DSH，退出后再运行本程序。")}
		}})
}

func (g *guide) addPlugin(t *target) ending {
	report, err := g.work(patcher.Apply, t, patcher.Plugin)
	switch {
	case err == nil:
		return g.turnedOn(t, report)
	case refusal(err).Code == "home-needed":
		return g.askHome(t)
	}
	return g.failure(err)
}

// askHome is for the Python SDK, which has no default home.
func (g *guide) askHome(t *target) ending {
	g.say(msg.T("Which folder holds this DSH's settings? It is the one that your program gives as dsh_home or DSH_HOME. Drag it into this window or type its path, then press Enter.",
		"这个 DSH 的设置放在哪个文件夹？也就是你的程序通过 dsh_home 或 DSH_HOME 指定的那个。请把它拖进此窗口或输入路径，再按回车。"))
	for {
		answer, ok := g.ask(msg.T("Folder:", "文件夹："))
		if !ok {
			return left
		}
		g.options.Home = dropped(answer)
		_, err := patcher.StatusWith(t.root, g.by(patcher.Plugin))
		if err == nil {
			return g.home(g.look(t.root))
		}
		g.options.Home = ""
		g.indent("", msg.T("That will not do: %s.", "不能使用：%s。", refusal(err).Cause))
	}
}

func (g *guide) turnedOn(t *target, r *patcher.Report) ending {
	g.tested(r.Test)
	g.notes(r)
	if r.Running || r.Route == patcher.Plugin {
		return ending{text: msg.T("Done: retries are on from the next time that DSH starts, so quit it completely if it is open.", "完成：重试将从 DSH 下次启动起生效，如果它正开着，请完全退出后再打开。")}
	}
	return ending{text: msg.T("Done: retries are on, and you can start DSH now.", "完成：重试已开启，现在可以启动 DSH 了。")}
}

func (g *guide) check(t *target) ending {
	if !t.on() {
		g.notes(t.report)
		g.say(msg.T("Retries are off in this DSH.", "此 DSH 的重试未开启。"))
		return g.home(t)
	}
	route := patcher.Auto
	if !t.patched() {
		route = patcher.Plugin
	}
	report, err := g.work(patcher.Test, t, route)
	switch {
	case err == nil:
		g.tested(report.Test)
		g.notes(report)
		return ending{text: msg.T("Retries are on, and they work.", "重试已开启，并且工作正常。")}
	case report != nil && report.Test != nil && report.Test.Outcome == "not-run":
		g.tested(report.Test)
		g.notes(report)
		return ending{text: msg.T("Retries are on, but they could not be tested on this computer.", "重试已开启，但无法在这台电脑上测试。")}
	}
	return g.failure(err)
}

func (g *guide) undoPatch(t *target) ending    { return g.undo(t, patcher.Auto) }
func (g *guide) removePlugin(t *target) ending { return g.undo(t, patcher.Plugin) }

func (g *guide) undo(t *target, route patcher.Route) ending {
	report, err := g.work(patcher.Restore, t, route)
	if err != nil {
		return g.failure(err)
	}
	g.notes(report)
	switch now := g.look(t.root); {
	case now.report == nil || !now.on():
		return ending{text: msg.T("Undone: from its next start, DSH works as it did before.", "已撤销：从下次启动起，DSH 恢复原样。")}
	case route == patcher.Plugin:
		return ending{text: msg.T("The plugin is removed, and the patch keeps retries on.", "插件已移除；补丁仍在，因此重试依然开启。")}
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
	opts.OnTest = func(done, total int) {
		g.progress(msg.T("Testing on this computer, with no network: %d/%d", "正在本机测试（不联网）：%d/%d", done, total))
	}
	g.say(msg.T("Working, which takes a few seconds...", "正在处理，需要几秒钟……"))
	return do(g.ctx, t.root, opts)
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

func (g *guide) notes(r *patcher.Report) {
	for _, note := range r.Notes {
		g.say(msg.T("Note: %s", "注意：%s", note.Text))
	}
}

// failure ends on what to do next.
func (g *guide) failure(err error) ending {
	r := refusal(err)
	if r.Code == "interrupted" {
		return ending{left.text, true}
	}
	hint := r.Hint
	if r.Code == "no-permission" && runtime.GOOS == "windows" {
		hint = msg.T(`close this window, right-click dsh-retry-five.exe and choose "Run as administrator"`,
			"请关闭此窗口，右键单击 dsh-retry-five.exe，选择“以管理员身份运行”")
	}
	g.say(msg.T("Problem: %s", "问题：%s", r.Cause))
	return ending{msg.T("That did not work, and nothing was changed: %s.", "未能完成，也未做任何改动：%s。", hint), true}
}

func (g *guide) explain(err error) {
	g.say(msg.T("Problem: %s", "问题：%s", refusal(err).Cause))
}

// refusal returns an error of package patcher as what it is.
func refusal(err error) *msg.Refusal {
	r, _ := errors.AsType[*msg.Refusal](err)
	return r
}
