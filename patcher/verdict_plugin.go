package patcher

import (
	"path"
	"slices"
	"strconv"

	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// byPlugin judges the plugin of the home's row.
func (f facts) byPlugin() Retries {
	h := f.home
	switch {
	case h.Plugin == plugin.Absent:
		return notInForce(RetriesOff, msg.T("%s holds no plugin", "%s 中没有安装插件", h.Label), addPlugin)
	case h.Plugin == plugin.Incomplete:
		return notInForce(RetriesStale, msg.T("only part of the plugin is in %s", "%s 中的插件不完整", h.Label), addPlugin)
	case h.TurnedOff:
		return turnedOff(msg.T("the plugin", "插件"), path.Join(h.Label, plugin.PatchFile))
	case f.app.Running && f.app.Started.Before(h.Written):
		return unsure(RetriesRestart, msg.T("the plugin is installed in %s, but a DSH that was started before that may not have loaded it",
			"插件已安装在 %s 中，但在此之前启动的 DSH 可能没有加载它", h.Label), restart)
	}
	state, how, next := RetriesOn, msg.T("the plugin is installed in %s", "插件已安装在 %s 中", h.Label), msg.Text{}
	if h.Plugin == plugin.Outdated {
		state, how, next = RetriesStale, msg.T("%s holds another version of the plugin", "%s 中装有另一个版本的插件", h.Label), addPlugin
	}
	untested := h.Untested && (!f.plugin || !f.test.is(selftest.Passed))
	if untested {
		how, next = msg.T("%s, but it is not yet tested on this version", "%s，但尚未在此版本上测试", how), addPlugin
	}
	r := inForce(ByPlugin, state, how, next)
	r.Untested = untested
	return r
}

// profiles divides those that the install may start.
func (f facts) profiles(test func(home.Profile) bool) (yes, no []home.Profile) {
	for _, p := range f.home.Profiles {
		switch {
		case !p.Used:
		case test(p):
			yes = append(yes, p)
		default:
			no = append(no, p)
		}
	}
	return yes, no
}

// byPackage judges the package, given the profiles that load it and those that do not.
func byPackage(with, without []home.Profile) Retries {
	how := msg.T("the package dsh-retry-five is switched on in %s", "插件包 dsh-retry-five 已在 %s 中启用", named(with...))
	if without != nil {
		return notEverywhere(RetriesOff, msg.T("%s, but not in %s", "%s，但在 %s 中没有", how, named(without...)),
			msg.T("Add it there too, or add the plugin for all profiles: %s", "请在那里也添加并启用它，或为所有 profile 安装插件：%s", addPlugin))
	}
	if i := slices.IndexFunc(with, func(p home.Profile) bool { return p.Package == plugin.Outdated }); i >= 0 {
		return inForce(ByPackage, RetriesStale, msg.T("an older version of the package dsh-retry-five is at work in %s", "%s 中起作用的是旧版的插件包 dsh-retry-five", named(with[i])), reinstallPackage)
	}
	return inForce(ByPackage, RetriesOn, how, msg.Text{})
}

// byIdlePackage judges a profile that lists the package, and does not load it.
func byIdlePackage(p home.Profile) Retries {
	if p.Package == plugin.Incomplete {
		return notInForce(RetriesStale, msg.T("the files of the package dsh-retry-five in %s are missing or cut short", "%s 中插件包 dsh-retry-five 的文件缺失或不完整", named(p)), reinstallPackage)
	}
	return notInForce(RetriesDisabled, msg.T("the package dsh-retry-five is switched off in %s", "插件包 dsh-retry-five 在 %s 中已停用", named(p)),
		msg.T("Switch it on in DSH's Plugins page, or take out the row of cordis.patch.yml that disables it.", "请在 DSH 的“插件”页面中启用它，或删去 cordis.patch.yml 中禁用它的条目。"))
}

var reinstallPackage = msg.T(`In DSH's Plugins page or with "dsh plugin", uninstall the package and add its newest version.`,
	"请在 DSH 的“插件”页面（或用“dsh plugin”命令）卸载该插件包，再添加它的最新版本。")

func named(profiles ...home.Profile) msg.Text {
	var names []string
	for _, p := range profiles {
		names = append(names, strconv.Quote(p.Name))
	}
	if len(names) > 1 {
		return msg.T("profiles %s", "profile %s", list(names))
	}
	return msg.T("profile %s", "profile %s", list(names))
}
