package patcher

import (
	"cmp"
	"errors"
	"time"

	"dsh-retry-five/patcher/internal/app"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// byPatch judges an install by its own files.
func byPatch(a app.State) Retries {
	switch built := a.Built == len(a.Modules); {
	case a.Held == nil && built:
		return inForce(ByPatch, RetriesRebuild, msg.T("the sources are not patched, but the build still is", "源码未打补丁，但构建产物中仍有补丁"), app.Rebuild)
	case a.Checkout && a.Patched() && !built:
		return notInForce(RetriesRebuild, msg.T("the sources are patched, but not yet rebuilt", "源码已打补丁，但尚未重新构建"), app.Rebuild)
	case a.Patched() && a.Behind:
		return unsure(RetriesRebuild, msg.T("the build is older than the patched sources", "构建产物比已打补丁的源码旧"), app.Rebuild)
	case a.Patched():
		return loaded(a, inForce(ByPatch, RetriesOn, msg.T("the files are patched", "文件已打补丁"), msg.Text{}))
	}

	state, obstacle, next := nextStep(a)
	if state == RetriesOff && a.Held != nil {
		state = RetriesStale
	}
	why := msg.T("the files are not patched", "文件未打补丁")
	switch {
	case a.Held == nil && a.Running && a.Started.Before(a.Written):
		why = msg.T("%s (a DSH that is running keeps the code that it started with)", "%s（正在运行的 DSH 仍在使用启动时的代码）", why)
	case a.Held == nil:
	case a.Whole() && a.Some(rules.Outdated) && (!a.Checkout || a.Built == len(a.Modules)):
		return loaded(a, inForce(ByPatch, RetriesStale, msg.T("another version of the rules patched the files", "文件已打补丁，但来自另一版规则"), next))
	case a.Some(rules.Altered):
		why = msg.T("the patch was edited", "补丁被改动过")
	case a.Some(rules.Outdated) && a.Checkout:
		why = msg.T("the sources hold another version's patch, which is not built", "源码中是另一版规则的补丁，且尚未构建")
	case a.Whole():
		return unsure(state, msg.T("the last step of the patch was not finished", "补丁的最后一步没有完成"), next)
	case a.Some(rules.Patched, rules.Outdated, rules.Built) || !a.HookInactive:
		why = msg.T("only part of the patch is in place", "补丁只打了一部分")
	default:
		why = msg.T("the hook no longer applies to these packages", "钩子已不适用于现在的三个包")
	}
	if obstacle != (msg.Text{}) {
		why = msg.T("%s, and %s", "%s，而且%s", why, obstacle)
	}
	return notInForce(state, why, next)
}

// loaded returns r, unless a running DSH has other code than the files hold.
func loaded(a app.State, r Retries) Retries {
	next := cmp.Or(r.Next, restart)
	switch {
	case !a.Running:
	case a.Started.IsZero() || a.Written.After(time.Now()):
		return unsure(RetriesUnsure, msg.T("the files are patched, but DSH is running, and may have been started before that", "文件已打补丁，但正在运行的 DSH 可能启动于打补丁之前"), next)
	case a.Started.Before(a.Written):
		return notInForce(RetriesRestart, msg.T("the files are patched, but DSH has been running since before that", "文件已打补丁，但正在运行的 DSH 启动于打补丁之前"), next)
	}
	return r
}

// nextStep says what a person can do about an install that lacks this patch,
// and what Apply would refuse it for, if anything.
func nextStep(a app.State) (state RetryState, obstacle, next msg.Text) {
	err := a.Obstacle()
	usePlugin := msg.T("Use the plugin, which changes nothing in the app. %s", "可改用插件，它不改动应用本身。%s", addPlugin)
	if a.Marked {
		usePlugin = msg.T(`Run "dsh-retry-five restore". %s`, "请先运行“dsh-retry-five restore”。%s", usePlugin)
	}
	switch refusal, _ := errors.AsType[*msg.Refusal](explain(err, "")); {
	case err == nil:
		return RetriesOff, obstacle, runApply
	case errors.Is(err, app.ErrRunning):
		return RetriesOff, obstacle, msg.T("Quit DSH completely (also from the tray). %s", "请先完全退出 DSH（包括托盘图标）。%s", runApply)
	case refusal.Code == "no-fit":
		return RetriesNoFit, msg.T("the rules do not fit this release", "补丁规则与此版本不匹配"),
			msg.T("%s To have the rules mended, send the output of diagnose to whoever supplied this program.",
				"%s如需补写规则，请把 diagnose 的输出发给向你提供本程序的人。", usePlugin)
	case PluginSolves(refusal):
		return RetriesBlocked, msg.T("this app's files cannot be changed safely", "此应用的文件无法安全改动"), usePlugin
	default:
		return RetriesBlocked, msg.T("apply would refuse (%s)", "apply 会拒绝执行（%s）", refusal.Code), msg.T("To mend that, %s.", "%s。", refusal.Hint)
	}
}
