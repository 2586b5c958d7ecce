package home

import (
	"path"
	"slices"

	"dsh-retry-five/patcher/internal/plan"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// Choose is [Home.Current]: there is nothing to choose from, or to wait for.
func (h *Home) Choose(string, bool) (plan.Route, error) { return h.Current() }

// Current returns the plugin, the only route into a home.
func (h *Home) Current() (plan.Route, error) {
	route := plan.Route{Name: "plugin", Why: msg.T("asked for with --route", "由 --route 指定"), Targets: h.Targets, Plan: h.install}
	if h.State.Plugin != plugin.Absent {
		route.InUse, route.Why = true, msg.T("the home holds the plugin", "DSH 数据目录中装有插件")
	}
	return route, h.files.Err()
}

// Targets leaves out any patch in the install. The plugin would stand aside for
// it, and the test would say nothing of what is left after an update. As things
// stand, it takes the package where DSH loads that and not the home's row.
func (h *Home) Targets(pending bool) (subject, control selftest.Target, err error) {
	code := h.present()
	switch {
	case pending:
		if code, err = pluginCode(); err != nil {
			return subject, control, err
		}
	case code == nil && slices.ContainsFunc(h.State.Profiles, func(p Profile) bool { return p.Used && p.Package != plugin.Absent }):
		return subject, control, msg.Refuse("test-not-run", msg.T("the plugin in DSH's Plugins page is switched off or damaged", "DSH“插件”页面中的插件已停用或已损坏"),
			msg.T("run status, which says what to do", "请运行 status，它会给出下一步"))
	case code == nil:
		return subject, control, msg.Refuse("test-not-run", msg.T("the plugin is not installed in %s", "%s 中没有安装插件", h.State.Label),
			msg.T("run apply --route plugin", "请运行 apply --route plugin"))
	}
	if len(h.app.Modules) == 0 {
		return subject, control, msg.Refuse("test-not-run", msg.T("there is no install whose packages can be read", "没有可读取其中各包的 DSH 安装"),
			msg.T("give an install to test it on, or watch DSH retry a request that fails", "请给出一处可供测试的安装，或在请求失败时观察 DSH 是否重试"))
	}
	control, err = h.app.Unpatched()
	subject = control
	subject.Plugin = code
	return subject, control, err
}

func (h *Home) install(found plan.Findings) (*plan.Plan, error) {
	code, err := pluginCode()
	if err != nil {
		return nil, err
	}
	edits, err := h.files.Install(code, h.app.Harness, found.Passed)
	p := h.plan(edits)
	for _, e := range edits {
		// The rest of the patch file may hold credentials, and our row an absolute path.
		if e.Name == plugin.PatchFile {
			e.Old, e.New = nil, plugin.SampleRow()
		}
		p.Shown = append(p.Shown, plan.Edit(e))
	}
	// With the plugin in place, all that is left to write is that it was tested.
	p.OnlyTidy = h.State.Plugin == plugin.Installed
	return p, err
}

// present returns the module that the test takes as things stand, or nil.
func (h *Home) present() []byte {
	if h.State.Loads() || h.State.Plugin.Whole() && h.packaged == nil {
		return h.files.Module()
	}
	return h.packaged
}

// Record plans to store that the plugin or the package, whichever the test takes as
// things stand, has failed it, or has passed it after a failure. It returns nil if that is no news.
func (h *Home) Record(passed bool) *plan.Plan {
	edits := h.files.Record(h.present(), h.app.Harness, passed)
	if edits == nil {
		return nil
	}
	return h.plan(edits)
}

// Undo plans the removal of the plugin. The package is DSH's to remove.
func (h *Home) Undo() (*plan.Plan, error) {
	edits, err := h.files.Remove()
	return h.plan(edits), err
}

func (h *Home) plan(edits []plugin.Edit) *plan.Plan {
	p := &plan.Plan{OnlyTidy: edits == nil}
	for _, e := range edits {
		if name := path.Join(h.inside, e.Name); e.New == nil {
			p.Changes = append(p.Changes, txn.Change{Path: name})
		} else {
			p.Put(name, e.New)
		}
	}
	return p
}
