// Package guide takes a person from nothing to done, mostly by Enter. It only
// asks and tells: package patcher decides and does everything.
//
// Each screen is a method that goes on to the next, and returns how the guide
// ended.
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

// An ending is the last words.
type ending struct {
	text   msg.Text
	failed bool
	// unchanged says that the screen changed nothing. text is then what to do
	// next, as part of a sentence, or empty if the person has quit.
	unchanged bool
}

// left is the ending of a person who quits, and so needs no window.
var left = ending{unchanged: true}

func (e ending) quit() bool { return e.unchanged && e.text == left.text }

// words returns the ending as sentences. If it changed nothing, they start with undone.
func (e ending) words(undone msg.Text) msg.Text {
	switch {
	case e.quit():
		return msg.T("%s.", "%s。", undone)
	case e.unchanged:
		return msg.T("%s: %s.", "%s：%s。", undone, e.text)
	}
	return e.text
}

func join(first, second msg.Text) msg.Text { return msg.T("%s %s", "%s%s", first, second) }

type guide struct {
	*dialog
	// options is what every call of patcher starts from.
	options patcher.Options
	// givenHome is the one from [Options]. A typed one serves only its install.
	givenHome, version string
	// told holds the notes that were shown, since two commands in a row share some.
	told []patcher.Note
	// closing is nil unless the latest commands have left retries on.
	closing *closing
}

// Run holds the conversation on standard input and output, which must be a
// terminal. It reports whether the person got what they asked for.
func Run(ctx context.Context, opts Options) bool {
	g := &guide{dialog: newDialog(ctx, opts.Lang), givenHome: opts.Home, version: opts.Version}
	g.options = patcher.Options{Node: opts.Node, Home: opts.Home}
	g.say(msg.T("dsh-retry-five %s", "dsh-retry-five %s", opts.Version))
	g.indent("", msg.T("This makes DSH try again, up to 5 times, when a request to the model fails.", "模型请求失败时，让 DSH 自动重试，最多 5 次。"))

	end := g.start(opts.Root)
	if g.closing != nil {
		end = g.makeUpForCap(end)
	}
	rule := strings.Repeat("-", 38)
	g.say(msg.Text{EN: rule, ZH: rule})
	if g.closing != nil {
		g.closingReport()
	}
	g.indent("", end.words(msg.T("Nothing was changed", "未做任何改动")))
	if opts.OwnWindow && !end.quit() && ctx.Err() == nil {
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
	g.closing = nil
	g.say(t.name())
	g.indent("  ", t.place())
	g.indent("  ", t.state())
	for _, line := range t.copies() {
		g.indent("  ", line)
	}

	var choices []choice
	offer := func(when bool, label msg.Text, then func(*target) ending, details ...msg.Text) {
		if when {
			choices = append(choices, choice{label, details, func() ending { return then(t) }})
		}
	}
	if t.report == nil {
		g.explain(t.obstacle)
	} else {
		offer(t.off(), msg.T("Turn retries on", "开启重试"), g.turnOn, t.whatTurnOnDoes()...)
		offer(!t.off() && t.is(patcher.RetriesStale), msg.T("Bring retries up to date", "更新重试功能"), g.turnOn)
		offer(true, msg.T("Check whether retries work", "检查重试是否有效"), g.check)
		offer(t.is(patcher.RetriesOn) && t.patched() && !t.pluginCurrent(), msg.T("Keep retries on after updates, with the plugin", "加装插件，让重试在更新后依然有效"),
			func(t *target) ending { return g.offerPlugin(t) })
		offer(t.patched() || t.plugged() || t.patient || len(t.report.Packages) > 0, t.undoLabel(), g.undo, t.whomUndoTouches()...)
		offer(true, msg.T("See what retries did in the last %d days", "查看最近 %d 天重试的效果", patcher.DefaultDays), g.history)
		offer(!t.off(), waitLonger, g.patience)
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
