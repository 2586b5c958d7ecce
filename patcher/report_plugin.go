package patcher

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// PluginStatus describes the plugin in one DSH home.
type PluginStatus struct {
	State PluginState `json:"state"`
	// InForce reports whether DSH will load the plugin, and the home leaves
	// llm-retry on for it. In a patched install it then stands aside.
	InForce bool `json:"inForce"`
	// Home names the home without an absolute path, such as "~/.dsh" or "$DSH_HOME".
	Home string `json:"home"`
}

// A PluginState says how much of the plugin a home holds.
type PluginState string

// The states of the plugin.
const (
	PluginAbsent     PluginState = "absent"
	PluginInstalled  PluginState = "installed"
	PluginOutdated   PluginState = "outdated"   // another release's, which works on until Apply replaces it
	PluginIncomplete PluginState = "incomplete" // a file or its row is missing, or the row was changed
)

var (
	pluginRestart = Note{"plugin-restart", msg.T(
		"A DSH that is running loads the new plugin only after you quit it completely and start it again.",
		"正在运行的 DSH 需完全退出再重启后，才会加载新的插件。")}
	pluginListed = Note{"plugin-listed", msg.T(
		"DSH lists the plugin in its settings, and sends the names of its plugins, now with dsh-retry-five, along with requests to DeepSeek.",
		"DSH 会在设置中列出此插件，并在向 DeepSeek 发请求时附带各插件的名称，其中现在有 dsh-retry-five。")}
)

func (pluginRoute) describe(s *survey, report *Report) {
	if (hookRoute{}).holds(s) {
		hooked := newReport(s.Contents)
		hookRoute{}.describe(s, hooked)
		report.Modules = hooked.Modules
	}
	describePlugin(s, report)
	report.Patched = report.Plugin.State == PluginInstalled
	if _, err := os.Stat(filepath.Join(s.plugin.Dir, "profiles")); err != nil {
		report.note("home-unused", msg.T("DSH has not been started with the home %s yet. If you have used DSH, give its home with --home.",
			"DSH 还没有用主目录 %s 启动过。如果你已经用过 DSH，请用 --home 给出它的主目录。", s.plugin.label))
	}
	for _, neighbour := range s.neighbours() {
		if neighbour.Kind != install.Shadow { // the plugin works with any copy
			report.note(describeNeighbour(neighbour))
		}
	}
}

func (r pluginRoute) mention(s *survey, report *Report) {
	if s.plugin == nil || !r.holds(s) {
		if report.Patched && !s.install.Checkout {
			report.note("updates", msg.T("An update of DSH removes the patch. The plugin outlives updates: apply --route plugin.",
				"DSH 更新后补丁会消失；插件不受更新影响：apply --route plugin。"))
		}
		return
	}
	if describePlugin(s, report); report.Plugin.InForce {
		report.note("plugin-in-force", msg.T(
			"The plugin in %s is in force, whether or not the app's files are patched. To remove it, run restore --route plugin.",
			"%s 中的插件已生效，与应用文件是否打过补丁无关。如需移除，请运行 restore --route plugin。", s.plugin.label))
	}
}

// describePlugin fills in report.Plugin, and says what keeps the plugin from working.
func describePlugin(s *survey, report *Report) {
	facts := s.plugin
	status := &PluginStatus{State: facts.state(), Home: facts.label}
	report.Plugin = status
	switch status.State {
	case PluginAbsent:
		return
	case PluginIncomplete:
		report.note("plugin-incomplete", msg.T(
			"Only part of the plugin is in place in %s. Run apply --route plugin to finish it, or restore --route plugin to remove it.",
			"%s 中的插件不完整：运行 apply --route plugin 可补全，运行 restore --route plugin 可移除。", facts.label))
		return
	case PluginOutdated:
		report.note("plugin-outdated", msg.T("The plugin in %s is another version. Run apply --route plugin to replace it.",
			"%s 中的插件是另一个版本，运行 apply --route plugin 即可替换。", facts.label))
	}

	status.InForce = !facts.TurnedOff() && !slices.Contains(plugin.RetryDisabled(facts.Dir), plugin.PatchFile)
	if facts.TurnedOff() {
		report.note("plugin-off", msg.T("A later row of %s/%s disables the plugin. Take that row out to turn it on.",
			"%s/%s 中靠后的条目禁用了此插件，删去该条目即可启用。", facts.label, plugin.PatchFile))
	}

	// The plugin goes by the loop alone.
	i := slices.IndexFunc(report.Modules, func(m Module) bool { return m.Package == "dsh-agent-loop" })
	switch {
	case i < 0:
	case rules.State(report.Modules[i].State) == rules.Outdated:
		report.note("plugin-aside-outdated", msg.T(
			"The install holds an older patch, and the plugin stands aside for it. Without --route, run restore to let the plugin work, or apply to renew the patch.",
			"此安装带有旧版补丁，插件会为它让位。不加 --route 运行 restore 可让插件接手，运行 apply 可更新补丁。"))
	case rules.State(report.Modules[i].State) != rules.Unpatched:
		report.note("plugin-aside", msg.T("The install is patched, so the plugin stands aside until an update removes the patch.",
			"此安装已打补丁，插件暂时让位，待更新使补丁消失后再接手。"))
	case facts.InstalledOn() != s.Harness:
		report.note(pluginUnproven, msg.T("The plugin is still installed. Harness %s came after it: test --route plugin will prove it on this version.",
			"插件仍在。安装它时还不是 Harness %s：运行 test --route plugin 可在此版本上验证。", s.Harness))
	}
}

const pluginUnproven = "plugin-unproven"

// PluginSolves reports whether err refuses to patch an install for a reason
// that would not stop the [Plugin] route.
func PluginSolves(err error) bool {
	return errors.Is(err, install.ErrSDK) ||
		hasCode(err, "archive-pinned", "unknown-fuses", "app-running", "appimage", "outside-install", "no-permission", "read-only", "no-fit")
}

// offerPlugin names the plugin in the hint of a refusal that it would solve.
// An install that only the plugin can serve may have it already, so there the
// other commands point to it too.
func offerPlugin(err error, command string, opts Options) error {
	if opts.Route == Plugin || errors.Is(err, install.ErrSDK) || !PluginSolves(err) ||
		command != "apply" && !hasCode(err, "appimage", "outside-install") {
		return err
	}
	refusal, _ := errors.AsType[*msg.Refusal](err)
	return msg.Refuse(refusal.Code, refusal.Cause, msg.T("%s; or use the plugin, which changes nothing in the app: %s --route plugin",
		"%s；或改用插件，它不改动应用本身：%s --route plugin", refusal.Hint, command))
}

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*msg.Refusal](err)
	return ok && slices.Contains(codes, refusal.Code)
}
