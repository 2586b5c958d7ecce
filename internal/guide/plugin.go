package guide

import (
	"cmp"
	"slices"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// keep follows a patch, which ended as patched says. It adds the plugin if the
// person agrees, or did so before. Whatever becomes of that, the last words
// tell of the patch.
func (g *guide) keep(t *target, patched ending) ending {
	if patched.failed || t.report == nil || t.pluginCurrent() {
		return patched
	}
	var end ending
	if t.plugged() {
		end = g.addPlugin(t)
	} else {
		g.say(msg.T("The patch is in place, but the next update of DSH will remove it.", "补丁已打好，但 DSH 下次更新时会把它去掉。"))
		end = g.menu(msg.T("Keep retries on after updates, by adding the plugin?", "要加装插件，让重试在更新后依然有效吗？"), g.pluginChoice(t),
			choice{label: msg.T("No, leave DSH's configuration as it is", "不用，不改动 DSH 的配置"), then: func() ending { return patched }})
	}
	if end.unchanged {
		return ending{text: join(end.words(msg.T("The plugin was not installed", "插件没有安装")), patched.text), failed: end.failed}
	}
	return end
}

func (g *guide) offerPlugin(t *target, others ...choice) ending {
	return g.menu(msg.T("Add the plugin? It gives the same retries, and stays when DSH updates.", "要加装插件吗？重试效果相同，且 DSH 更新后依然有效。"),
		slices.Concat([]choice{g.pluginChoice(t)}, others, []choice{g.back(t)})...)
}

func (g *guide) pluginChoice(t *target) choice {
	home := msg.T("DSH's home", "DSH 数据目录")
	if r, err := patcher.StatusWith(t.root, g.by(patcher.Plugin)); err == nil {
		home = msg.T("%s (%s)", "%s（%s）", home, r.Plugin.Home)
	}
	return choice{
		msg.T("Yes, add the plugin", "好，加装插件"),
		[]msg.Text{
			msg.T("Adds a row to DSH's configuration, cordis.patch.yml, and a folder beside it, in %s.",
				"会在 %s中给配置文件 cordis.patch.yml 加一项，并添加一个文件夹。", home),
			msg.T("DSH sends the names of its plugins with its requests to DeepSeek.", "DSH 向 DeepSeek 发请求时会附带各插件的名称。"),
		},
		func() ending { return g.addPlugin(t) },
	}
}

// addPlugin first makes sure of the home: in the wrong one, the plugin would do nothing.
func (g *guide) addPlugin(t *target) ending {
	apply := func() ending {
		report, err := g.work(msg.T("Adding the plugin", "加装插件"), patcher.Apply, t, patcher.Plugin)
		if err != nil {
			return g.failure(t, err)
		}
		return g.turnedOn(t, report)
	}
	switch r, err := patcher.StatusWith(t.root, g.by(patcher.Plugin)); {
	case err != nil && refusal(err).Code == "home-needed":
		return g.askHome(t, g.addPlugin)
	case err == nil && r.Plugin.HomeUnused && (g.options.Home == "" || g.options.Home != g.givenHome):
		home := cmp.Or(visible.Line(g.options.Home), r.Plugin.Home)
		return g.menu(msg.T("DSH has not used %s as its home yet. Is that right?", "%s 还没有被用作 DSH 数据目录，是这样吗？", home),
			choice{label: msg.T("Yes, I have not used DSH yet: go on", "是的，我还没用过 DSH：继续"), then: apply},
			choice{label: msg.T("No, DSH's home is another folder", "不对，DSH 数据目录是别的文件夹"), then: func() ending { return g.askHome(t, g.addPlugin) }})
	}
	return apply()
}

// askHome goes on to then, unless the home holds the plugin already, which
// opens other choices.
func (g *guide) askHome(t *target, then func(*target) ending) ending {
	g.say(msg.T("Which folder is DSH's home, where it keeps settings and conversations? It has a profiles folder in it; the Python SDK calls it dsh_home. Drag it into this window or type its path, then press Enter.",
		"DSH 数据目录（保存设置和会话的文件夹）在哪里？其中应有 profiles 文件夹；Python SDK 称它为 dsh_home。请把它拖进此窗口或输入路径，再按回车。"))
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
