package guide

import (
	"strings"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

func (t *target) undoLabel() msg.Text {
	switch {
	case t.patched() && t.plugged():
		return msg.T("Undo: take out the patch and the plugin", "撤销：去掉补丁和插件")
	case t.patched():
		return msg.T("Undo: take out the patch", "撤销：去掉补丁")
	case t.plugged():
		return msg.T("Undo: take out the plugin", "撤销：去掉插件")
	case t.patient:
		return msg.T("Undo: go back to the default waits", "撤销：恢复默认的等待时间")
	}
	return msg.T("Tell me how to remove the plugin", "告诉我怎样移除插件")
}

func (t *target) whomUndoTouches() (details []msg.Text) {
	if t.plugged() {
		details = append(details, msg.T("The plugin goes for every DSH that shares this home.", "共用这个 DSH 数据目录的所有 DSH 都将不再有此插件。"))
	}
	if t.patient {
		details = append(details, msg.T("The setting for longer waits is removed from this home.", "会从这个 DSH 数据目录中删除耐心等待的设置。"))
	}
	return details
}

// undo takes out the patch, the plugin and the patience. The patch comes first, since
// it may have to wait for DSH, and a person who gives up then has lost nothing.
func (g *guide) undo(t *target) ending {
	if !t.patched() && !t.plugged() && !t.patient {
		return ending{text: uninstall, unchanged: true}
	}
	report := t.report
	var err error
	if t.patched() {
		if report, err = g.work(msg.T("Taking out the patch", "去掉补丁"), patcher.Restore, t, patcher.Auto); err != nil {
			return g.failure(t, err).inApp(err)
		}
		if g.notes(report); report.Patched {
			return ending{text: msg.T("The patch could not be undone wholly: see the note above.", "补丁未能完全撤销，请看上面的说明。"), failed: true}
		}
	}
	if t.plugged() {
		if report, err = g.work(msg.T("Taking out the plugin", "去掉插件"), patcher.Restore, t, patcher.Plugin); err != nil {
			end := g.failure(t, err)
			if t.patched() {
				return ending{text: end.words(msg.T("The patch is undone, but the plugin is still there", "补丁已撤销，但插件仍在")), failed: true}
			}
			return end
		}
		g.notes(report)
	}
	if t.patient {
		if _, err := patcher.SetPatience(g.ctx, t.root, 0, g.options); err != nil {
			return ending{text: g.failure(t, err).words(msg.T("Only the setting for longer waits is left", "只有耐心等待的设置未能删除")), failed: true}
		}
	}
	if on := profilesOn(report); len(on) > 0 {
		return ending{text: msg.T("Undone, but the plugin is still switched on in profile %s: %s.", "已撤销，但插件在 profile %s 中仍处于启用状态：%s。", strings.Join(on, ", "), uninstall)}
	} else if report.Retries != nil && report.Retries.InForce {
		return notYet(report)
	}
	return ending{text: msg.T("Undone: from its next start, DSH works as it did before.", "已撤销：从下次启动起，DSH 恢复原样。")}
}

var uninstall = msg.T(`in DSH's Plugins page, open "Retry Five" and choose Uninstall, or use "dsh plugin"`,
	"请在 DSH 的“插件”页面中打开“上游错误重试”并选择“卸载”，或使用“dsh plugin”命令")
