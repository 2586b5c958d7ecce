package app

import (
	"maps"
	"path"

	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/hook"
	"dsh-retry-five/patcher/internal/plan"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// hookRoute adds a block to the app's host file, which swaps the modules as they load.
type hookRoute struct{}

func (hookRoute) name() string { return Hook }

func (hookRoute) holds(a *App) bool { return hook.HasBlock(a.host) }

func (hookRoute) allows(a *App) error {
	switch {
	case a.Install.Host == "":
		return errUnavailable(Hook, msg.T("this install has no host-module-fallback.mjs", "此安装没有 host-module-fallback.mjs"))
	case !hook.Suits(a.Install.BundledNode()):
		return errUnavailable(Hook, msg.T("in the app's own Node, a load hook would change how other modules load", "在应用自带的 Node 中，load 钩子会改变其他模块的加载方式"))
	}
	return nil
}

// describeHook puts in the state what the hook serves, in place of the modules' own files.
func (a *App) describeHook(st *State) {
	var modules []hook.Module
	for _, module := range a.Modules {
		modules = append(modules, hook.Module{Path: module.Path, Original: module.Source})
	}
	copies, current := hook.Served(a.backup.FS(), modules)
	st.Backup, st.HookInactive = a.backup.State(true, nil), copies == nil
	if !st.HookInactive {
		st.describeCode(a.Modules, func(i int) []byte { return copies[i] })
	}
	for i, served := range copies {
		st.Modules[i] = rules.Outdated
		if current {
			st.Modules[i] = rules.Inspect(served)
		}
	}
}

// hookTargets is [plan.Route.Targets] for the hook.
func (a *App) hookTargets(pending bool) (subject, control selftest.Target, err error) {
	// Only the hook may bring the edits in.
	subject, control = moduleTargets(a, nil)
	if !pending && !hook.HasBlock(a.host) {
		return subject, control, nil
	}
	subject.Host = a.Install.Path(a.Install.Host)
	control.Host, control.HostSource = subject.Host, hook.RemoveBlock(a.host)
	if pending {
		edits, _ := a.Edits() // Choose has reported the error.
		subject.HostSource = hook.AddBlock(a.host)
		subject.HookFiles, err = hookFiles(edits)
	}
	return subject, control, err
}

func hookFiles(edits []Edit) (map[string][]byte, error) {
	var modules []hook.Module
	for _, e := range edits {
		modules = append(modules, hook.Module{Path: e.Path, Original: e.Source, Patched: e.Patched})
	}
	return hook.Files(modules)
}

func (hookRoute) apply(a *App, edits []Edit, notDriven []string) (*plan.Plan, error) {
	name, host := a.Install.Host, hook.AddBlock(a.host)
	if err := jscheck.Check(name, host); err != nil {
		return nil, errSyntax(name, err)
	}
	files, err := hookFiles(edits)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, testFiles(a, name, notDriven))
	replacement := backup.Loose(name, path.Base(name), hook.RemoveBlock(a.host), a.host, host)
	changes, err := a.backup.Store(backup.Patch{Route: Hook, Files: []backup.Replacement{replacement}, Extras: files})
	return &plan.Plan{Changes: changes, Shown: []plan.Edit{{Name: name, Old: a.host, New: host}}}, err
}

// restore takes out only the block, so later edits to the file stay.
func (hookRoute) restore(a *App) (*plan.Plan, error) {
	p := &plan.Plan{}
	p.Put(a.Install.Host, hook.RemoveBlock(a.host))
	return p, nil
}
