package patcher

import (
	"path"
	"slices"
	"strings"

	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/internal/support"
	"dsh-retry-five/patcher/msg"
)

// Retries says whether DSH will retry as this program makes it. It weighs the
// patch, the plugin and the home together, whichever route a command named.
type Retries struct {
	// InForce is true only if nothing was found that stands in the way.
	InForce bool       `json:"inForce"`
	State   RetryState `json:"state"`
	// Summary and Next are whole sentences. Next is empty if there is nothing to do.
	Summary msg.Text `json:"summary"`
	Next    msg.Text `json:"next"`
	// OtherPlugins names the known retry plugins that this install would load,
	// and Checked says so in words, also if there is none.
	OtherPlugins []string `json:"otherPlugins"`
	Checked      msg.Text `json:"checked"`
}

// A RetryState says what stands between an install and its retries.
type RetryState string

// The states. Retries are in force with RetriesOn, and may be with RetriesStale and RetriesRebuild.
const (
	RetriesOn         RetryState = "on"         // nothing
	RetriesUnsure     RetryState = "unsure"     // all is in place, but something casts doubt on it
	RetriesRestart    RetryState = "restart"    // DSH was started before it was patched
	RetriesRebuild    RetryState = "rebuild"    // a checkout's build is behind its sources
	RetriesDisabled   RetryState = "disabled"   // the home turns llm-retry or the plugin off
	RetriesOverridden RetryState = "overridden" // another package loads in place of one of the three
	RetriesStale      RetryState = "stale"      // the patch or plugin is outdated, partial or inactive
	RetriesOff        RetryState = "off"        // Apply has not been run
	RetriesNoFit      RetryState = "no-fit"     // the rules do not fit this release
	RetriesBlocked    RetryState = "blocked"    // Apply would refuse for another reason
)

var (
	runApply  = msg.T("Run %s.", "请运行%s。", support.Command("apply"))
	addPlugin = msg.T(`Run "dsh-retry-five apply --route plugin" (with the same path and --home, if you gave them).`,
		"请运行“dsh-retry-five apply --route plugin”（这次如果给了路径或 --home，请照样加上）。")
	restart = msg.T("Quit DSH completely (also from the tray), and start it again.", "请完全退出 DSH（包括托盘图标）后重新启动。")
)

func inForce(state RetryState, how, next msg.Text) Retries {
	return Retries{InForce: true, State: state, Summary: msg.T("Retries are in force: %s.", "重试已生效：%s。", how), Next: next}
}

func notInForce(state RetryState, why, next msg.Text) Retries {
	return Retries{State: state, Summary: msg.T("Retries are not in force: %s.", "重试未生效：%s。", why), Next: next}
}

func unsure(why, next msg.Text) Retries {
	return Retries{State: RetriesUnsure, Summary: msg.T("Retries may not be in force: %s.", "重试可能未生效：%s。", why), Next: next}
}

// judgeRetries weighs all that a survey knows. status is nil where the home holds no plugin.
func judgeRetries(s *survey, status *PluginStatus) *Retries {
	neighbours := slices.DeleteFunc(s.neighbours(), func(n install.Neighbour) bool { return n.Elsewhere })
	app := readApp(s)
	var r Retries
	switch {
	case app.takesOver() || s.home == nil && (status == nil || app.held && !status.InForce):
		r = byPatch(app)
		if (r.State == RetriesRestart || r.State == RetriesUnsure) && status != nil && status.InForce {
			r = byPlugin(s, status) // which serves a DSH that started unpatched
		}
		if i := slices.IndexFunc(neighbours, func(n install.Neighbour) bool { return n.Kind == install.Shadow }); i >= 0 && app.whole() {
			r = notInForce(RetriesOverridden, msg.T("%s loads in place of the patched copy", "%s 会取代已打补丁的副本被加载", whose(neighbours[i])),
				msg.T("Remove that copy from the profile, then restart DSH.", "请把该副本从 profile 中移除，然后重启 DSH。"))
		}
	default:
		r = byPlugin(s, status)
	}
	r = byHome(s, r, r.InForce || app.whole(), neighbours)

	for _, n := range neighbours {
		if n.Kind != install.Shadow && !slices.Contains(r.OtherPlugins, n.Package) {
			r.OtherPlugins = append(r.OtherPlugins, n.Package)
		}
	}
	r.Checked = list(r.OtherPlugins)
	if len(r.OtherPlugins) == 0 {
		r.Checked = msg.T("none found, of the %d known retry plugins", "未发现（已检查 %d 个已知的重试插件）", install.KnownPlugins())
	}
	return &r
}

// byPlugin judges an install that leaves retries to the plugin.
func byPlugin(s *survey, status *PluginStatus) Retries {
	switch {
	case status.State == PluginAbsent:
		return notInForce(RetriesOff, msg.T("%s holds no plugin", "%s 中没有安装插件", status.Home), addPlugin)
	case status.State == PluginIncomplete:
		return notInForce(RetriesStale, msg.T("only part of the plugin is in %s", "%s 中的插件不完整", status.Home), addPlugin)
	case s.plugin.TurnedOff():
		return turnedOff(msg.T("the plugin", "插件"), path.Join(status.Home, plugin.PatchFile))
	case status.State == PluginOutdated:
		return inForce(RetriesStale, msg.T("%s holds another version of the plugin", "%s 中装有另一个版本的插件", status.Home), addPlugin)
	}
	return inForce(RetriesOn, msg.T("the plugin is installed in %s", "插件已安装在 %s 中", status.Home), msg.Text{})
}

// byHome corrects r for what takes llm-retry away, without which no route
// retries. ready reports whether the patch or the plugin is all there.
func byHome(s *survey, r Retries, ready bool, neighbours []install.Neighbour) Retries {
	if i := slices.IndexFunc(neighbours, func(n install.Neighbour) bool { return n.Kind == install.Replaces }); i >= 0 {
		if !ready {
			return r
		}
		return notInForce(RetriesOverridden, msg.T("%s replaces llm-retry, and decides what is retried", "%s 取代了 llm-retry，重试哪些错误由它决定", whose(neighbours[i])),
			msg.T("Remove that plugin, then restart DSH.", "请移除该插件，然后重启 DSH。"))
	}
	files, everywhere := retryDisabled(s)
	if len(files) == 0 {
		return r
	}
	off := turnedOff(msg.T("DSH's llm-retry", "自带的 llm-retry"), files...)
	if !everywhere {
		off.Summary = msg.T("Retries are not in force in every profile: llm-retry is disabled in %s.", "重试并非在所有 profile 中都生效：%s 禁用了 llm-retry。", list(files))
	}
	if !ready {
		r.Next = msg.T("%s %s", "%s%s", r.Next, off.Next)
		return r
	}
	return off
}

func turnedOff(what msg.Text, files ...string) Retries {
	return notInForce(RetriesDisabled, msg.T("%[2]s disables %[1]s", "%[2]s 禁用了%[1]s", what, list(files)),
		msg.T("In %[2]s, remove the row that disables %[1]s.", "请在 %[2]s 中取消禁用%[1]s（删去相应条目）。", what, list(files)))
}

// retryDisabled names the files in the install's home that disable llm-retry,
// and reports whether they do so for every profile.
func retryDisabled(s *survey) (files []string, everywhere bool) {
	for _, home := range s.homes() {
		for _, name := range plugin.RetryDisabled(home.Dir) {
			files, everywhere = append(files, path.Join(home.Label, name)), everywhere || name == plugin.PatchFile
		}
	}
	return files, everywhere
}

var afterFailedTest = msg.T("Please %s.", "%s。", support.DiagnoseTest)

// testRefused corrects the next step, which is not to run Apply again.
func (r *Retries) testRefused() {
	if r.Next = afterFailedTest; !r.InForce {
		r.State = RetriesBlocked
	}
}

// weighTest lets a failed behaviour test overrule what the files suggest.
func (r *Report) weighTest() {
	if r == nil || r.Retries == nil || r.Test == nil || selftest.Outcome(r.Test.Outcome) != selftest.Failed || r.Retries.State != RetriesOn {
		return
	}
	if r.Route != Plugin && !r.Patched {
		return // Retries are the plugin's, which was not tested.
	}
	doubt := unsure(msg.T("the behaviour test failed", "行为测试未通过"), afterFailedTest)
	r.Retries.InForce, r.Retries.State, r.Retries.Summary, r.Retries.Next = false, doubt.State, doubt.Summary, doubt.Next
}

func list(names []string) msg.Text {
	return msg.Text{EN: strings.Join(names, ", "), ZH: strings.Join(names, "、")}
}

// some reports whether any module is in one of the states.
func (r *Report) some(states ...rules.State) bool {
	return slices.ContainsFunc(r.Modules, func(m Module) bool { return slices.Contains(states, rules.State(m.State)) })
}
