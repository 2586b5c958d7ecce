package guide

import (
	"cmp"
	"slices"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// turnOn offers the two ways. The plugin touches settings, so it comes first
// only if the person has chosen it before, or the patch cannot serve.
func (g *guide) turnOn(t *target) ending {
	cannot := func(why msg.Text) {
		g.say(msg.T("This DSH cannot be patched: %s.", "此 DSH 无法打补丁：%s。", why))
	}
	switch {
	case t.obstacle != nil:
		cannot(refusal(t.obstacle).Cause)
		return g.offerPlugin(t)
	case t.is(patcher.RetriesNoFit):
		cannot(msg.T("the rules do not fit this release", "补丁规则与此版本不匹配"))
		return g.offerPlugin(t, g.reportChoice(t))
	case t.is(patcher.RetriesBlocked) && t.report.Route == "":
		cannot(t.report.RouteReason)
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

func (g *guide) offerPlugin(t *target, others ...choice) ending {
	return g.menu(msg.T("Add the plugin? It gives the same retries.", "要加装插件吗？重试效果相同。"),
		slices.Concat([]choice{g.pluginChoice(t)}, others, []choice{g.back(t)})...)
}

func (g *guide) patch(t *target) ending {
	apply := func() ending {
		report, err := g.work(patcher.Apply, t, patcher.Auto)
		switch {
		case err == nil:
			return g.turnedOn(report)
		case !patcher.PluginSolves(err):
			return g.failure(t, err)
		}
		g.say(msg.T("The app cannot be patched: %s.", "无法给应用打补丁：%s。", refusal(err).Cause))
		if _, ok := remedies[refusal(err).Code]; !ok {
			return g.offerPlugin(t)
		}
		return g.offerPlugin(t, choice{label: msg.T("Tell me how to patch it all the same", "告诉我怎样才能打补丁"), then: func() ending { return failed(err) }})
	}
	if t.report.Platform != "darwin" || t.report.Running {
		return apply()
	}
	g.say(msg.T("macOS refuses to open an app that was patched before it was ever opened.", "从未打开过的应用如果先打了补丁，macOS 会拒绝打开它。"))
	return g.menu(msg.T("Have you opened DSH since it was installed or updated?", "安装或更新之后，你打开过 DSH 吗？"),
		choice{label: msg.T("Yes, go on", "打开过，继续"), then: apply},
		choice{label: msg.T("Not yet", "还没有"), then: func() ending {
			return ending{text: msg.T("Nothing was changed: open DSH once, quit it, then run this again.", "未做任何改动：请先打开一次 DSH，退出后再运行本程序。")}
		}})
}

// addPlugin first makes sure of the home: in the wrong one, the plugin would do nothing.
func (g *guide) addPlugin(t *target) ending {
	apply := func() ending {
		report, err := g.work(patcher.Apply, t, patcher.Plugin)
		if err != nil {
			return g.failure(t, err)
		}
		return g.turnedOn(report)
	}
	switch r, err := patcher.StatusWith(t.root, g.by(patcher.Plugin)); {
	case err != nil && refusal(err).Code == "home-needed":
		return g.askHome(t, g.addPlugin)
	case err == nil && r.Plugin.HomeUnused && (g.options.Home == "" || g.options.Home != g.givenHome):
		home := cmp.Or(visible.Line(g.options.Home), r.Plugin.Home)
		return g.menu(msg.T("DSH has kept no settings in %s yet. Is that right?", "DSH 还没有在 %s 中保存过设置，是这样吗？", home),
			choice{label: msg.T("Yes, I have not used DSH yet: go on", "是的，我还没用过 DSH：继续"), then: apply},
			choice{label: msg.T("No, my settings are in another folder", "不对，我的设置在别的文件夹里"), then: func() ending { return g.askHome(t, g.addPlugin) }})
	}
	return apply()
}

// askHome goes on to then, unless the home holds the plugin already, which
// opens other choices.
func (g *guide) askHome(t *target, then func(*target) ending) ending {
	g.say(msg.T("Which folder holds this DSH's settings? It has a profiles folder in it; the Python SDK calls it dsh_home. Drag it into this window or type its path, then press Enter.",
		"这个 DSH 的设置在哪个文件夹？其中应有 profiles 文件夹；Python SDK 称它为 dsh_home。请把它拖进此窗口或输入路径，再按回车。"))
	for {
		answer, ok := g.ask(msg.T("Folder:", "文件夹："))
		if !ok {
			return left
		} else if answer == "" {
			return g.home(t)
		}
		g.options.Home = dropped(answer)
		_, err := patcher.StatusWith(t.root, g.by(patcher.Plugin))
		if err == nil {
			if t = g.look(t.root); t.plugged() {
				return g.home(t)
			}
			return then(t)
		}
		g.options.Home = g.givenHome
		g.indent("", msg.T("That will not do: %s.", "不能使用：%s。", refusal(err).Cause))
	}
}

func (g *guide) turnedOn(r *patcher.Report) ending {
	g.tested(r.Test)
	g.notes(r)
	if r.Route != patcher.Plugin && r.DesktopVersion != "" && r.Plugin == nil {
		g.say(msg.T("After each update of DSH, run this again.", "DSH 每次更新后，请再运行一次本程序。"))
	}
	switch {
	case r.Retries == nil:
		return ending{msg.T("The change was made, but could not be checked: run this again to see the state.", "改动已完成，但未能核对：请再运行一次本程序查看状态。"), true}
	case r.Retries.State != patcher.RetriesOn && r.Retries.State != patcher.RetriesRestart:
		return notYet(r)
	case r.Running || r.Route == patcher.Plugin && len(r.Modules) == 0:
		return ending{text: msg.T("Done: retries are on once you quit DSH completely and start it again.", "完成：完全退出 DSH 再重新打开后，重试即可生效。")}
	}
	return ending{text: msg.T("Done: retries are on, and you can use DSH as usual.", "完成：重试已开启，照常使用 DSH 即可。")}
}
