package verdict

import (
	"cmp"
	"errors"
	"strconv"

	"dsh-retry-five/patcher/internal/app"
	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/internal/support"
	"dsh-retry-five/patcher/msg"
)

// The steps that several rows share.
var (
	runApply         = msg.T("Run %s.", "请运行%s。", support.Command("apply"))
	addPlugin        = msg.T("Run %s.", "请运行%s。", support.Command("apply --route plugin"))
	restart          = msg.T("Quit DSH completely (also from the tray), and start it again.", "请完全退出 DSH（包括托盘图标）后重新启动。")
	sendDiagnosis    = msg.T("Please %s.", "%s。", support.DiagnoseTest)
	reinstallPackage = msg.T(`In DSH's Plugins page or with "dsh plugin", uninstall the plugin and add its newest version.`,
		"请在 DSH 的“插件”页面（或用“dsh plugin”命令）卸载该插件，再添加它的最新版本。")
	elsewhere = msg.T("That matters only if you use that DSH home: this install uses another.", "不过它在另一个 DSH 数据目录中，此安装不使用该目录。")
)

// steps says how a person gets this release's patch, and its plugin. If Apply
// would refuse, refused is the state that this gives, and obstacle may say why.
type steps struct {
	patch, plugin msg.Text
	refused       State
	obstacle      msg.Text
}

func (s steps) state(otherwise State) State { return cmp.Or(s.refused, otherwise) }

// and adds the obstacle to a cause.
func (s steps) and(cause msg.Text) msg.Text {
	return either(s.obstacle == msg.Text{}, cause, msg.T("%s, and %s", "%s，而且%s", cause, s.obstacle))
}

func (f Facts) steps(lead Copy) steps {
	if f.Applying && f.Test == selftest.Failed {
		return steps{patch: sendDiagnosis, plugin: sendDiagnosis, refused: Blocked}
	}
	s := steps{patch: runApply, plugin: addPlugin}
	if lead != ByPatch || f.App.Patched() || f.App.Held == nil && f.built() {
		return s // It is slow to ask for the obstacle.
	}
	usePlugin := msg.T("Use the plugin, which changes nothing in the app. %s", "可改用插件，它不改动应用本身。%s", addPlugin)
	if f.App.Marked {
		usePlugin = msg.T(`Run "dsh-retry-five restore". %s`, "请先运行“dsh-retry-five restore”。%s", usePlugin)
	}
	switch refusal, pluginSolves := f.Refusal(); {
	case refusal == nil:
	case errors.Is(refusal, app.ErrRunning):
		s.patch = msg.T("Quit DSH completely (also from the tray). %s", "请先完全退出 DSH（包括托盘图标）。%s", runApply)
	case refusal.Code == "no-fit":
		s.refused, s.obstacle = NoFit, msg.T("the rules do not fit this release", "补丁规则与此版本不匹配")
		s.patch = msg.T("%s To have the rules mended, send the output of diagnose to whoever supplied this program.",
			"%s如需补写规则，请把 diagnose 的输出发给向你提供本程序的人。", usePlugin)
	case pluginSolves:
		s.refused, s.obstacle = Blocked, msg.T("this app's files cannot be changed safely", "此应用的文件无法安全改动")
		s.patch = usePlugin
	default:
		s.refused, s.obstacle = Blocked, msg.T("apply would refuse (%s)", "运行 apply 会被拒绝（%s）", refusal.Code)
		s.patch = msg.T("To mend that, %s.", "%s。", refusal.Hint)
	}
	return s
}

func switchedOn(profiles ...home.Profile) msg.Text {
	return msg.T("the plugin dsh-retry-five is switched on in %s", "插件 dsh-retry-five 已在 %s 中启用", named(profiles...))
}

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

func whose(n install.Neighbour) msg.Text {
	switch n.Profile {
	case "":
		return msg.T("%s in the app", "应用自带的 %s", n.Package)
	case "node_modules":
		return msg.T("%s in the profiles' shared node_modules", "各 profile 共用的 node_modules 中的 %s", n.Package)
	}
	return msg.T("%s in profile %q", "profile %[2]q 中的 %[1]s", n.Package, n.Profile)
}
