// Package guide takes a person from nothing to done, mostly by Enter. It only
// asks and tells: package patcher decides and does everything.
//
// Each screen is a method that goes on to the next, and returns how the guide
// ended. Whatever changes anything is the last screen.
package guide

import (
	"context"
	"strings"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// Options adjust [Run].
type Options struct {
	// Root names the install to start with, if any.
	Root string
	// Node and Home are as in [patcher.Options].
	Node, Home string
	// Version is this program's.
	Version string
	Lang    msg.Lang
	// OwnWindow says that the window closes with the program, which therefore
	// waits for Enter at the end.
	OwnWindow bool
}

// An ending is the last sentence.
type ending struct {
	text   msg.Text
	failed bool
}

// left is the ending of a person who quits, and so needs no window.
var left = ending{text: msg.T("Nothing was changed.", "未做任何改动。")}

type guide struct {
	*dialog
	// options is what every call of patcher starts from.
	options patcher.Options
	// givenHome is the one from [Options]. A typed one serves only its install.
	givenHome, version string
}

// Run holds the conversation on standard input and output, which must be a
// terminal. It reports whether the person got what they asked for.
func Run(ctx context.Context, opts Options) bool {
	g := &guide{newDialog(ctx, opts.Lang), patcher.Options{Node: opts.Node, Home: opts.Home}, opts.Home, opts.Version}
	g.say(msg.T("dsh-retry-five %s", "dsh-retry-five %s", opts.Version))
	g.indent("", msg.T("This makes DSH try again, up to 5 times, when a request to the model fails.", "模型请求失败时，让 DSH 自动重试，最多 5 次。"))

	end := g.start(opts.Root)
	rule := strings.Repeat("-", 38)
	g.say(msg.Text{EN: rule, ZH: rule})
	g.indent("", end.text)
	if opts.OwnWindow && end.text != left.text && ctx.Err() == nil {
		g.forget()
		g.ask(msg.T("Press Enter to close this window.", "按回车键关闭此窗口。"))
	}
	return !end.failed
}

// start opens the install that was named, else the only one, else the list.
func (g *guide) start(root string) ending {
	if root != "" {
		if t, ok := g.named(root); ok {
			return g.home(t)
		}
	}
	found := g.search()
	if len(found) == 1 {
		return g.home(found[0])
	}
	return g.pick(found)
}

// installs is replaced in tests, which must never meet a real install.
var installs = patcher.Installs

func (g *guide) search() (found []*target) {
	g.options.Home = g.givenHome
	g.say(msg.T("Looking for DSH on this computer...", "正在这台电脑上查找 DSH……"))
	for _, install := range installs() {
		found = append(found, g.look(install.Root))
	}
	return found
}

func (g *guide) pick(found []*target) ending {
	if len(found) == 0 {
		g.indent("", msg.T("None was found. If you start DSH first, it is easier to find.", "没有找到。先启动 DSH 再找，会更容易找到。"))
		return g.askFolder()
	}
	var choices []choice
	for _, t := range found {
		choices = append(choices, choice{
			msg.T("%s: %s", "%s：%s", t.name(), t.state()), []msg.Text{t.place()}, func() ending { return g.home(t) },
		})
	}
	return g.menu(msg.T("Which DSH do you use?", "你用的是哪一个 DSH？"), append(choices,
		choice{label: msg.T("One in another folder", "在其他文件夹中"), then: g.askFolder},
		g.otherLanguage(func() ending { return g.pick(found) }))...)
}

func (g *guide) askFolder() ending {
	g.say(msg.T("Drag DSH's install folder into this window, or type its path, then press Enter. Enter alone looks again, and q quits.",
		"请把 DSH 的安装文件夹拖进此窗口，或输入它的路径，再按回车。直接按回车会重新查找，输入 q 退出。"))
	for {
		answer, ok := g.ask(msg.T("Folder:", "文件夹："))
		if !ok {
			return left
		} else if answer == "" {
			return g.pick(g.search())
		} else if t, ok := g.named(dropped(answer)); ok {
			return g.home(t)
		}
	}
}

// named looks at the install that a person gave, or says why it is none.
func (g *guide) named(root string) (t *target, ok bool) {
	t = g.look(root)
	if t.report == nil {
		g.explain(t.obstacle)
	}
	return t, t.report != nil
}

// home shows an install, and offers what suits its state.
func (g *guide) home(t *target) ending {
	g.say(t.name())
	g.indent("  ", t.place())
	g.indent("  ", t.state())

	var choices []choice
	offer := func(when bool, label msg.Text, then func(*target) ending) {
		if when {
			choices = append(choices, choice{label: label, then: func() ending { return then(t) }})
		}
	}
	if t.report == nil {
		g.explain(t.obstacle)
	} else {
		offer(t.off(), msg.T("Turn retries on", "开启重试"), g.turnOn)
		offer(t.is(patcher.RetriesStale), msg.T("Bring retries up to date", "更新重试功能"), g.turnOn)
		offer(true, msg.T("Check whether retries work", "检查重试是否有效"), g.check)
		offer(t.is(patcher.RetriesOn) && (!t.plugged() || t.report.Plugin.State != patcher.PluginInstalled), msg.T("Keep retries after updates too, with the plugin", "加装插件，让重试在更新后依然有效"),
			func(t *target) ending { return g.offerPlugin(t) })
		offer(t.patched(), msg.T("Undo the patch", "撤销补丁"), g.undoPatch)
		offer(t.plugged(), msg.T("Remove the plugin, for every DSH that shares its settings", "移除插件（对共用这份设置的所有 DSH 生效）"), g.removePlugin)
		offer(true, msg.T("See what retries did in the last %d days", "查看最近 %d 天重试的效果", patcher.DefaultDays), g.history)
	}
	offer(true, msg.T("Choose another DSH", "选择另一个 DSH"), func(*target) ending { return g.pick(g.search()) })
	return g.menu(msg.T("What would you like to do?", "你想做什么？"), append(choices, g.otherLanguage(func() ending { return g.home(t) }))...)
}

// otherLanguage is a choice that a person can read who cannot read the rest.
func (g *guide) otherLanguage(again func() ending) choice {
	return choice{label: msg.T("中文", "English"), then: func() ending {
		g.lang = map[msg.Lang]msg.Lang{msg.English: msg.Chinese, msg.Chinese: msg.English}[g.lang]
		return again()
	}}
}
