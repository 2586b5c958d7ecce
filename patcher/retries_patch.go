package patcher

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"
	"time"

	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// An appState is what the install's own files hold of the patch.
type appState struct {
	*survey         // as a command that does not name the plugin sees it
	report  *Report // by the route in use
	held    bool
	// In a checkout, built counts the modules whose build holds a patch, and
	// behind reports whether a build is older than its source.
	built  int
	behind bool
}

func readApp(s *survey) appState {
	app := appState{survey: new(*s), report: newReport(s.Contents)}
	if len(s.Modules) == 0 {
		return app
	}
	app.site = &site{root: s.install.Root, folder: backup.In(s.install.Resources), install: s.install}
	if held := holding(app.survey); len(held) > 0 {
		app.held = true
		held[0].describe(app.survey, app.report)
	}
	for _, module := range s.Modules {
		if !s.install.Checkout {
			break
		}
		output := path.Join(module.Dir, "lib/index.js")
		if code, _ := os.ReadFile(app.path(output)); rules.Inspect(code) != rules.Unpatched {
			app.built++
		}
		app.behind = app.behind || app.written(output).Before(app.written(module.File))
	}
	return app
}

// whole reports whether every module holds a patch, by whichever rules.
func (app appState) whole() bool { return app.held && !app.report.some(rules.Unpatched, rules.Altered) }

// takesOver reports whether the agent loop loads patched, so that the plugin stands aside.
func (app appState) takesOver() bool {
	if app.install != nil && app.install.Checkout {
		return app.built > 0
	}
	return slices.ContainsFunc(app.report.Modules, func(m Module) bool {
		return m.Package == "dsh-agent-loop" && rules.State(m.State) != rules.Unpatched
	})
}

// written returns when the newest of the named files was written.
func (app appState) written(names ...string) (latest time.Time) {
	for _, name := range names {
		if info, err := os.Stat(app.path(name)); name != "" && err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// patchedAt returns when the code that the app loads last changed.
func (app appState) patchedAt() time.Time {
	names := []string{app.install.Archive, app.install.Host}
	if (hookRoute{}).holds(app.survey) {
		// Renewing the hook may change only the copies that it serves.
		names = append(names, path.Join(app.folder, "manifest.json"))
	}
	for _, module := range app.Modules {
		names = append(names, module.File, path.Join(module.Dir, "lib/index.js"))
	}
	return app.written(names...)
}

// byPatch judges an install by its own files.
func byPatch(app appState) Retries {
	switch built := app.built == len(app.Modules); {
	case !app.held && built:
		return inForce(RetriesRebuild, msg.T("the sources are not patched, but the build still is", "源码未打补丁，但构建产物中仍有补丁"), rebuild)
	case app.install.Checkout && app.report.Patched && !built:
		return notInForce(RetriesRebuild, msg.T("the sources are patched, but not yet rebuilt", "源码已打补丁，但尚未重新构建"), rebuild)
	case app.report.Patched && app.behind:
		r := unsure(msg.T("the build is older than the patched sources", "构建产物比已打补丁的源码旧"), rebuild)
		r.State = RetriesRebuild
		return r
	case app.report.Patched:
		return app.loaded(inForce(RetriesOn, msg.T("the files are patched", "文件已打补丁"), msg.Text{}))
	}

	state, obstacle, next := nextStep(app.survey)
	if state == RetriesOff && app.held {
		state = RetriesStale
	}
	why := msg.T("the files are not patched", "文件未打补丁")
	switch {
	case !app.held && app.running && app.install.Started().Before(app.patchedAt()):
		why = msg.T("%s (a DSH that is running keeps the code that it started with)", "%s（正在运行的 DSH 仍在使用启动时的代码）", why)
	case !app.held:
	case app.whole() && app.report.some(rules.Outdated) && (!app.install.Checkout || app.built == len(app.Modules)):
		return app.loaded(inForce(RetriesStale, msg.T("another version of the rules patched the files", "文件已打补丁，但来自另一版规则"), next))
	case app.report.some(rules.Altered):
		why = msg.T("the patch was edited", "补丁被改动过")
	case app.report.some(rules.Outdated) && app.install.Checkout:
		why = msg.T("the sources hold another version's patch, which is not built", "源码中是另一版规则的补丁，且尚未构建")
	case app.whole():
		r := unsure(msg.T("the last step of the patch was not finished", "补丁的最后一步没有完成"), next)
		r.State = state
		return r
	case app.report.some(rules.Patched, rules.Outdated, rules.Built) || !(hookRoute{}).holds(app.survey):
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
func (app appState) loaded(r Retries) Retries {
	if !app.running {
		return r
	}
	next := cmp.Or(r.Next, restart)
	switch started, patched := app.install.Started(), app.patchedAt(); {
	case started.IsZero() || patched.After(time.Now()):
		return unsure(msg.T("the files are patched, but DSH is running, and may have been started before that", "文件已打补丁，但正在运行的 DSH 可能启动于打补丁之前"), next)
	case started.Before(patched):
		return notInForce(RetriesRestart, msg.T("the files are patched, but DSH has been running since before that", "文件已打补丁，但正在运行的 DSH 启动于打补丁之前"), next)
	}
	return r
}

// nextStep says what a person can do about an install that lacks this patch,
// and what Apply would refuse it for, if anything.
func nextStep(s *survey) (state RetryState, obstacle, next msg.Text) {
	edits, err := s.edits()
	var c choice
	if err == nil {
		c, err = choose(s, Options{})
	}
	if err == nil {
		var draft *plan
		draft, err = c.apply(s, edits, nil)
		draft.close()
	}
	usePlugin := msg.T("Use the plugin, which changes nothing in the app. %s", "可改用插件，它不改动应用本身。%s", addPlugin)
	if s.marked() {
		usePlugin = msg.T(`Run "dsh-retry-five restore". %s`, "请先运行“dsh-retry-five restore”。%s", usePlugin)
	}
	switch refusal, _ := errors.AsType[*msg.Refusal](explain(err, s.root)); {
	case err == nil:
		return RetriesOff, obstacle, runApply
	case errors.Is(err, errRunning):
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
