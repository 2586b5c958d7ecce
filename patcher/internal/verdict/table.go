package verdict

import (
	"path"
	"slices"

	"dsh-retry-five/patcher/internal/app"
	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// table lists the states that can be the verdict, in order. For each copy, some row fits.
func (f Facts) table(lead Copy) []row {
	s := f.steps(lead)
	return slices.Concat(f.notStarting(), f.notThere(s), f.inTheWay(), f.notLoaded(lead, s), f.atWork(lead, s))
}

// notStarting has a row for each file with which DSH does not start. What such a file holds of ours may be hidden.
func (f Facts) notStarting() []row {
	return each(f.Home.Broken, func(b plugin.Fault) row {
		return row{
			code: "config-broken", fits: true, answer: no, state: Disabled,
			cause: msg.T("DSH does not start with %s, since %s", "%s 会使 DSH 无法启动，因为%s", b.File, b.Why),
			next:  msg.T("Correct that file in a text editor.", "请用文本编辑器改正该文件。"),
		}
	})
}

// notThere has the rows in which a copy is absent, partial or switched off.
func (f Facts) notThere(s steps) []row {
	a, h := f.App, f.Home
	partial := f.partial() && !f.patchLoads()
	unpatched := msg.T("the files are not patched", "文件未打补丁")
	if f.startedBefore(a.Written) {
		unpatched = msg.T("%s (a DSH that is running keeps the code that it started with)", "%s（正在运行的 DSH 仍在使用启动时的代码）", unpatched)
	}
	with, without := f.profiles(home.Profile.Loads)
	// A patch file that we cannot read may hold a row of ours that we do not see.
	seen := h.Unread == nil

	return slices.Concat([]row{{
		fits: a.Held == nil && !f.built(), about: ByPatch, answer: no, state: s.state(Off),
		cause: s.and(unpatched), next: s.patch,
	}, {
		code: "hook-inactive", fits: partial && a.HookInactive, about: ByPatch, answer: no, state: s.state(Stale),
		cause: s.and(msg.T("the hook no longer applies to these packages, so the app starts unpatched",
			"钩子已不适用于现在的三个包，应用会以未打补丁的状态启动")),
		next: s.patch,
	}, {
		fits: partial && a.Some(rules.Altered), about: ByPatch, answer: either(a.LoopPatched, maybe, no), state: s.state(Stale),
		cause: s.and(msg.T("the patch was edited", "补丁被改动过")), next: s.patch,
	}, {
		code: either(a.Some(rules.Outdated), "outdated", "incomplete"),
		fits: partial && !a.HookInactive && !a.Some(rules.Altered), about: ByPatch, answer: no, state: s.state(Stale),
		cause: s.and(msg.T("only part of the patch is in place", "补丁只打了一部分")), next: s.patch,
	}, {
		fits: h.Plugin == plugin.Absent, about: ByPlugin, answer: no, state: s.state(Off),
		cause: msg.T("%s holds no plugin", "%s 中没有安装插件", h.Label), next: s.plugin,
	}, {
		code: "plugin-incomplete", fits: h.Plugin == plugin.Incomplete, about: ByPlugin, answer: no.when(seen), state: s.state(Stale),
		cause: msg.T("only part of the plugin is in %s", "%s 中的插件不完整", h.Label), next: s.plugin,
	}, {
		code: "plugin-off", fits: h.Plugin.Whole() && h.TurnedOff, about: ByPlugin, answer: no.when(seen), state: Disabled,
		cause: msg.T("%s disables the plugin", "%s 禁用了插件", path.Join(h.Label, plugin.PatchFile)),
		next:  msg.T("In that file, remove the row that disables the plugin.", "请在该文件中删去禁用插件的条目。"),
	}, {
		fits: with != nil && without != nil, about: ByPackage, answer: notEverywhere, state: s.state(Off),
		cause: msg.T("%s, but not in %s", "%s，但在 %s 中没有", switchedOn(with...), named(without...)),
		next:  msg.T("Add it there too, or add the plugin for all profiles: %s", "请在那里也添加并启用它，或为所有 profile 安装插件：%s", s.plugin),
	}}, each(h.Profiles, func(p home.Profile) row {
		return row{
			code: "package-incomplete", fits: p.Package == plugin.Incomplete, about: ByPackage, answer: no.when(p.Used), state: Stale,
			cause: msg.T("the files of the plugin dsh-retry-five in %s are missing or damaged", "%s 中插件 dsh-retry-five 的文件缺失或已损坏", named(p)),
			next:  reinstallPackage,
		}
	}), each(h.Profiles, func(p home.Profile) row {
		return row{
			code: "package-off", fits: p.Package.Whole() && !p.On, about: ByPackage, answer: no.when(p.Used), state: Disabled,
			cause: msg.T("the plugin dsh-retry-five is switched off in %s", "插件 dsh-retry-five 在 %s 中已停用", named(p)),
			next: msg.T("Switch it on in DSH's Plugins page, or take out the row of cordis.patch.yml that disables it.",
				"请在 DSH 的“插件”页面中启用它，或删去 cordis.patch.yml 中禁用它的条目。"),
		}
	}))
}

// inTheWay has the rows in which the home keeps DSH from starting, or takes
// away llm-retry, without which no copy retries.
func (f Facts) inTheWay() []row {
	h := f.Home
	return slices.Concat([]row{{
		code: "config-empty", fits: h.Listless != nil, answer: no, state: Disabled,
		cause: msg.T("DSH does not start with %s, which holds no list", "%s 中没有列表，DSH 会因此无法启动", list(h.Listless)),
		next:  msg.T("Add a line that holds only [] to %s.", "请在 %s 中添加一行，内容只有 []。", list(h.Listless)),
	}}, each(h.Neighbours, func(n install.Neighbour) row {
		return row{
			code: "plugin-replaces", fits: n.Kind == install.Replaces, answer: no.when(!n.Elsewhere), state: Overridden,
			cause: msg.T("%s replaces llm-retry, and decides what is retried", "%s 取代了 llm-retry，重试哪些错误由它决定", whose(n)),
			next:  either(n.Elsewhere, elsewhere, msg.T("Remove that plugin, then restart DSH.", "请移除该插件，然后重启 DSH。")),
		}
	}), []row{{
		code: "retry-disabled", fits: h.Disabled != nil, answer: either(h.Everywhere, no, notEverywhere), state: Disabled,
		cause: msg.T("%s disables DSH's llm-retry, and without it nothing is retried", "%s 禁用了 DSH 自带的 llm-retry，没有它就不会有任何重试", list(h.Disabled)),
		next:  msg.T("In %s, remove the row that disables llm-retry.", "请在 %s 中删去禁用 llm-retry 的条目。", list(h.Disabled)),
	}, {
		code: "retry-misconfigured", fits: h.Misconfigured != nil, answer: no, state: Disabled,
		cause: msg.T("%s gives DSH's llm-retry a setting, so it does not start, and nothing is retried",
			"%s 给 DSH 自带的 llm-retry 加了设置，它会因此无法启动，也就不会有任何重试", list(h.Misconfigured)),
		next: msg.T(`In %s, remove "config" and what is under it from the row llm-retry.`,
			"请在 %s 的 llm-retry 条目中删去“config”及其下的内容。", list(h.Misconfigured)),
	}})
}

// notLoaded has the rows in which a copy is whole, but DSH does not run it, or may not.
func (f Facts) notLoaded(lead Copy, s steps) []row {
	a, h := f.App, f.Home
	older := a.Some(rules.Outdated)
	reload := either(older || f.partial(), s.patch, restart)

	return slices.Concat(each(h.Neighbours, func(n install.Neighbour) row {
		// The plugin works with any copy, and so does a loop that suffices.
		harms := shadowsLoop(n) || n.Kind == install.Shadow && a.LoopPatched && !f.loopSuffices()
		defeats := harms && f.mayLoad(n) && a.LoopPatched && (lead == ByPatch || !shadowsLoop(n))
		return row{
			code: "shadowed", fits: defeats || harms && !f.Plugin && (n.Elsewhere || lead == ByPatch && f.mayLoad(n)),
			answer: no.when(defeats), state: Overridden,
			cause: msg.T("%s loads in place of the app's copy, and is not patched with it", "%s 会取代应用内的同名包被加载，且不会随应用一起打补丁", whose(n)),
			next:  either(n.Elsewhere, elsewhere, msg.T("Remove that copy from the profile, then restart DSH.", "请把该副本从 profile 中移除，然后重启 DSH。")),
		}
	}), []row{{
		fits: a.Patched() && a.Checkout && !f.built(), about: ByPatch, answer: no, state: Rebuild,
		cause: msg.T("the sources are patched, but not yet rebuilt", "源码已打补丁，但尚未重新构建"), next: app.Rebuild,
	}, {
		fits: a.Patched() && a.Behind, about: ByPatch, answer: maybe, state: Rebuild,
		cause: msg.T("the build is older than the patched sources", "构建产物比已打补丁的源码旧"), next: app.Rebuild,
	}, {
		code: "outdated", fits: a.Checkout && a.Whole() && older && !f.patchLoads(), about: ByPatch, answer: no, state: s.state(Stale),
		cause: s.and(msg.T("the sources hold another version's patch, which is not built", "源码中的补丁是本程序的另一个版本打的，且尚未构建")), next: s.patch,
	}, {
		code: "incomplete", fits: (a.Whole() || f.patchLoads()) && !older && a.Unfinished, about: ByPatch, answer: maybe, state: s.state(Stale),
		cause: msg.T("the last step of the patch was not finished", "补丁的最后一步没有完成"), next: s.patch,
	}, {
		fits: f.patchLoads() && f.startUnknown(), about: ByPatch, answer: maybe, state: Unsure,
		cause: msg.T("the files are patched, but DSH is running, and may have been started before that", "文件已打补丁，但正在运行的 DSH 可能启动于打补丁之前"),
		next:  reload,
	}, {
		fits: f.patchLoads() && f.startedBefore(a.Written), about: ByPatch, answer: no, state: Restart,
		cause: msg.T("the files are patched, but DSH has been running since before that", "文件已打补丁，但正在运行的 DSH 启动于打补丁之前"),
		next:  reload,
	}, {
		fits: h.Loads() && f.startedBefore(h.Written), about: ByPlugin, answer: maybe, state: Restart,
		cause: msg.T("the plugin is installed in %s, but a DSH that was started before that may not have loaded it",
			"插件已安装在 %s 中，但在此之前启动的 DSH 可能没有加载它", h.Label),
		next: restart,
	}}, each(h.Unread, func(u plugin.Fault) row {
		return row{
			code: "config-unread", fits: true, answer: maybe, state: Unsure,
			cause: msg.T("%s cannot be read (%s), so what it says about retries is not known", "无法读取 %s（%s），因此不知道其中是否有影响重试的设置", u.File, u.Why),
			next: msg.T("Make that file a plain YAML list of at most 1 MiB, with each emoji written as itself.",
				"请把该文件改成不超过 1 MiB 的普通 YAML 列表，表情符号不要写成转义形式。"),
		}
	}), []row{{
		fits: f.failedNow(lead), answer: maybe, state: Unsure,
		cause: msg.T("the behaviour test failed", "行为测试未通过"), next: sendDiagnosis,
	}, {
		code: "plugin-failed", fits: h.Failed && f.untested(), about: ByPlugin, answer: maybe, state: Unsure,
		cause: msg.T("the plugin has failed the behaviour test on this version (harness %s)", "插件在此版本（Harness %s）上未通过行为测试", a.Harness),
		next:  msg.T("Get the newest dsh-retry-five. %s", "请先获取最新的 dsh-retry-five。%s", s.plugin),
	}}, each(h.Profiles, func(p home.Profile) row {
		return row{
			code: "package-failed", fits: p.Used && p.On && p.Failed && !f.passedNow(), about: ByPackage, answer: maybe, state: Unsure,
			cause: msg.T("the plugin dsh-retry-five in %s has failed the behaviour test on this version (harness %s)",
				"%s 中的插件 dsh-retry-five 在此版本（Harness %s）上未通过行为测试", named(p), a.Harness),
			next: reinstallPackage,
		}
	}))
}

// atWork has the rows in which retries are in force, if no earlier row fits.
func (f Facts) atWork(lead Copy, s steps) []row {
	a, h := f.App, f.Home
	installed := msg.T("the plugin is installed in %s", "插件已安装在 %s 中", h.Label)
	another := msg.T("%s holds another version of the plugin", "%s 中装有另一个版本的插件", h.Label)
	older := h.Plugin == plugin.Outdated
	with, _ := f.profiles(home.Profile.Loads)

	return slices.Concat([]row{{
		fits: a.Held == nil && f.built(), about: ByPatch, answer: yes, state: Rebuild,
		cause: msg.T("the sources are not patched, but the build still is", "源码未打补丁，但构建产物中仍有补丁"), next: app.Rebuild,
	}, {
		code: either(a.Some(rules.Outdated), "outdated", "incomplete"),
		fits: f.patchLoads() && f.partial() && (!a.Unfinished || a.Some(rules.Outdated)), about: ByPatch, answer: yes, state: Stale,
		cause: msg.T("enough of the patch is in place, though not all of it", "补丁只打了一部分，但已足以重试"), next: s.patch,
	}, {
		code: "outdated", fits: f.patchLoads() && !f.partial() && a.Some(rules.Outdated), about: ByPatch, answer: yes, state: Stale,
		cause: msg.T("another version of this program patched the files", "文件已由本程序的另一个版本打过补丁"), next: s.patch,
	}, {
		fits: a.Patched(), about: ByPatch, answer: yes, state: On,
		cause: msg.T("the files are patched", "文件已打补丁"),
	}, {
		code: "plugin-unproven", fits: lead == ByPlugin && h.Loads() && f.untested() && !h.Failed, about: ByPlugin,
		answer: yes, state: either(older, Stale, On),
		cause: msg.T("%s, but it is not yet tested on this version (harness %s)", "%s，但尚未在此版本（Harness %s）上测试", either(older, another, installed), a.Harness),
		next:  s.plugin,
	}, {
		code: "plugin-outdated", fits: older, about: ByPlugin, answer: yes, state: Stale,
		cause: another, next: s.plugin,
	}, {
		fits: h.Loads(), about: ByPlugin, answer: yes, state: On,
		cause: installed,
	}}, each(h.Profiles, func(p home.Profile) row {
		return row{
			code: "package-outdated", fits: p.On && p.Package == plugin.Outdated, about: ByPackage, answer: yes.when(p.Used), state: Stale,
			cause: msg.T("an older version of the plugin dsh-retry-five is switched on in %s", "%s 中启用的是旧版的插件 dsh-retry-five", named(p)),
			next:  reinstallPackage,
		}
	}), []row{{
		fits: with != nil, about: ByPackage, answer: yes, state: On,
		cause: switchedOn(with...),
	}})
}
