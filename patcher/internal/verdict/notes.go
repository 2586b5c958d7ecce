package verdict

import (
	"slices"

	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/support"
	"dsh-retry-five/patcher/msg"
)

// Seal is the note for whoever patches a macOS app.
var Seal = row{
	code: "macos-seal", about: ByPatch,
	cause: msg.T("any change in the app breaks its signature's seal, and macOS then refuses a first launch",
		"改动应用包内的任何文件都会使其代码签名失效，此后 macOS 会拒绝首次启动"),
	next: msg.T("Open the app once before you patch it. If macOS refuses to open it, run restore.",
		"打补丁之前请先打开一次应用。如果 macOS 拒绝打开应用，请运行 restore。"),
}.note(false)

// remarks has the rows that are never the verdict. One of them says that
// something is in force only by reading r.
func (f Facts) remarks(lead Copy, r *Verdict) []row {
	a, h := f.App, f.Home
	with, _ := f.profiles(home.Profile.Loads)
	aside := h.Loads() && lead == ByPatch && !f.partial()

	return slices.Concat([]row{{
		code: "updates", fits: a.Patched() && !a.Checkout && h.Plugin == plugin.Absent && with == nil, about: ByPatch,
		cause: msg.T("an update of DSH removes the patch", "DSH 更新后补丁会消失"),
		next:  msg.T("The plugin outlives updates: apply --route plugin.", "插件不受更新影响：apply --route plugin。"),
	}, {
		code: "app-running", fits: a.Running, about: ByPatch,
		cause: msg.T("DSH is running, and keeps the code that it started with until it is quit completely", "DSH 正在运行：完全退出之前，它仍在使用启动时的代码"),
	}, {
		code: "plugin-in-force", fits: r.By == ByPlugin && !f.Plugin, about: ByPlugin,
		cause: msg.T("with the plugin in %s, DSH needs no patch", "%s 中已有插件，无需再打补丁", h.Label),
		next:  msg.T("To remove the plugin, run restore --route plugin.", "如需移除插件，请运行 restore --route plugin。"),
	}, {
		code: "plugin-aside-outdated", fits: aside && a.Some(rules.Outdated), about: ByPlugin,
		cause: msg.T("the install holds an older patch, and the plugin stands aside for it", "此安装带有旧版补丁，插件会为它让位"),
		next: msg.T("Without --route, run restore to let the plugin work, or apply to renew the patch.",
			"不加 --route 运行 restore 可让插件接手，运行 apply 可更新补丁。"),
	}, {
		code: "plugin-aside", fits: aside && !a.Some(rules.Outdated), about: ByPlugin,
		cause: msg.T("the plugin stands aside while the install holds a patch, and takes over when an update removes that",
			"此安装带有补丁，插件暂时让位，待更新使补丁消失后再接手"),
	}, {
		// Only a profile that reloads by itself notices a new row, and none loads a module again.
		code: "plugin-restart", fits: f.Plugin && f.Changed && h.Plugin.Whole(), about: ByPlugin,
		cause: msg.T("if DSH is running, quit it completely and start it again. That goes for a headless or SDK run too",
			"如果 DSH 正在运行，请完全退出后重新启动；headless 或 SDK 任务也需要重新启动"),
	}, {
		code: "plugin-listed", fits: f.Plugin && f.Changed && h.Plugin.Whole(), about: ByPlugin,
		cause: msg.T("DSH sends the names of its plugins, now with dsh-retry-five, along with requests to DeepSeek",
			"DSH 向 DeepSeek 发请求时会附带各插件的名称，其中现在有 dsh-retry-five"),
	}, {
		code: "home-unused", fits: f.Plugin && h.Unused, about: ByPlugin,
		cause: msg.T("DSH has not been started with the home %s yet", "DSH 还没有用 %s 启动过", h.Label),
		next:  msg.T("If you have used DSH, give its home with --home.", "如果你已经用过 DSH，请用 --home 给出 DSH 数据目录。"),
	}}, each(h.Profiles, func(p home.Profile) row {
		cause := msg.T("%s, in version %s", "%s，版本为 %s", switchedOn(p), p.Version)
		if lead != ByPackage && (a.LoopPatched || h.Loads()) {
			cause = msg.T("%s, which stands aside for the patch or the home's plugin", "%s，目前为补丁或 DSH 数据目录中的插件让位", cause)
		}
		return row{
			code: "package", fits: p.On && p.Package == plugin.Installed, about: ByPackage, cause: cause,
			next: msg.T(`To remove it, use DSH's Plugins page or "dsh plugin".`, "如需移除，请使用 DSH 的“插件”页面或“dsh plugin”命令。"),
		}
	}), each(h.Neighbours, func(n install.Neighbour) row {
		does, fits := retriers[n.Kind]
		return row{
			code: does.code, fits: fits, cause: msg.T("%s %s", "%s %s", whose(n), does.what),
			next: either(n.Elsewhere, elsewhere, either(r.InForce, does.limit, msg.Text{})),
		}
	}))
}

// retriers says what each kind of plugin that also retries does, and what becomes of our cap.
var retriers = map[install.Kind]struct {
	code        string
	what, limit msg.Text
}{
	install.NewTurn: {
		"plugin-new-turn", msg.T("starts a new turn after a failure", "会在失败后开始新回合"),
		msg.T("Each turn gets 6 requests of its own.", "每个回合各有 6 次请求的额度。"),
	},
	install.NewSummary: {
		"plugin-summary", msg.T("asks again for a summary that has failed", "会在摘要失败后重新生成"),
		msg.T("Each time gets 6 requests of its own.", "每次重新生成各有 6 次请求的额度。"),
	},
	install.Capped: {
		"plugin-capped", msg.T("also retries", "也会重试"),
		msg.T("The cap of 6 requests overrides it.", "它同样受 6 次请求的上限约束。"),
	},
}

// lost is the row for a task that failed with no retry, though retries are in force.
func (f Facts) lost(lead Copy, inForce bool) row {
	if !inForce {
		return row{} // Reading the logs would add nothing.
	}
	when := f.lastLost(lead)
	next := msg.T("Then run %s.", "然后运行%s。", support.Command("test"))
	if f.hasCommand() {
		next = msg.T("Then type /retries in a conversation that already has a message.", "然后在已有消息的会话中输入 /retries。")
	} else if f.Test != "" {
		next = msg.T("If it happens again, %s.", "如果再次发生，%s。", support.Diagnose)
	}
	return row{
		code: "lost-unprotected", fits: !when.IsZero(),
		cause: msg.T("a task failed at %s with no retry of ours", "有一个任务在 %s 失败，且未经本程序重试", when.Local().Format("2006-01-02 15:04")),
		next:  sentences(restart, next),
	}
}
