package guide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// remedies replaces the hints on an app that cannot be written, which suit only a person at a command line.
var remedies = map[string]msg.Text{
	"no-permission": map[string]msg.Text{
		"windows": msg.T(`close this window, right-click dsh-retry-five.exe and choose "Run as administrator"`,
			"请关闭此窗口，右键单击 dsh-retry-five.exe，选择“以管理员身份运行”"),
	}[runtime.GOOS],
	"read-only": msg.T("copy or install DSH to a folder that you can write to, then run this again", "请把 DSH 复制或安装到可写的位置，再运行本程序"),
}

// failure says what went wrong. Where only we can mend that, it offers a report to send.
func (g *guide) failure(t *target, err error) ending {
	switch refusal(err).Code {
	case "interrupted":
		return ending{failed: true, unchanged: true}
	case "test-failed", "no-fit", "syntax":
		g.explain(err)
		end := g.menu(msg.T("That did not work on this release of DSH. What now?", "在此版本的 DSH 上未能完成。接下来做什么？"), g.reportChoice(t), g.back(t))
		end.failed = end.failed || end.quit()
		return end
	}
	g.explain(err)
	return failed(err)
}

// failed ends on what to do next.
func failed(err error) ending {
	return ending{text: refusal(err).Hint, failed: true, unchanged: true}
}

// inApp gives an ending the remedy for err, which came of changing the app.
func (e ending) inApp(err error) ending {
	e.text = cmp.Or(remedies[refusal(err).Code], e.text)
	return e
}

func (g *guide) reportChoice(t *target) choice {
	return choice{label: msg.T("Show a report to send to whoever gave you this program", "生成一份报告，发给向你提供本程序的人"), then: func() ending {
		var found *patcher.Diagnosis
		_, err := g.work(msg.T("Writing the report", "生成报告"), func(ctx context.Context, root string, opts patcher.Options) (_ *patcher.Report, err error) {
			found, err = patcher.Diagnose(ctx, root, g.version, opts)
			return nil, err
		}, t, patcher.Auto)
		if err != nil {
			return g.failure(t, err)
		}
		g.indent("", msg.Text{})
		fmt.Print(visible.Code(found.Text)) // unfolded, to be copied
		return ending{text: found.Send, failed: true}
	}}
}

func (g *guide) explain(err error) {
	g.say(msg.T("Problem: %s", "问题：%s", refusal(err).Cause))
}

// refusal returns an error of package patcher as what it is.
func refusal(err error) *msg.Refusal {
	r, _ := errors.AsType[*msg.Refusal](err)
	return r
}
