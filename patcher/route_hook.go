package patcher

import (
	"errors"
	"maps"
	"path"

	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/hook"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// hookRoute adds a block to the app's host file, which swaps the modules as they load.
type hookRoute struct{}

func (hookRoute) name() Route { return Hook }

func (hookRoute) holds(s *survey) bool { return hook.HasBlock(s.host) }

func (hookRoute) suits(_ *survey, obstacle error) (msg.Text, bool) {
	if errors.Is(obstacle, errRunning) {
		return running, true
	}
	return msg.T("app.asar is pinned, so it cannot be replaced", "app.asar 受完整性校验保护，不能替换"), errors.Is(obstacle, errPinned)
}

func (hookRoute) allows(s *survey) error {
	switch {
	case s.install.Checkout:
		return errUnavailable(Hook, onlySources)
	case s.install.Host == "":
		return errUnavailable(Hook, msg.T("this install has no host-module-fallback.mjs", "此安装没有 host-module-fallback.mjs"))
	case !hook.Suits(s.install.BundledNode()):
		return errUnavailable(Hook, msg.T("in the app's own Node, a load hook would change how other modules load", "在应用自带的 Node 中，load 钩子会改变其他模块的加载方式"))
	}
	return nil
}

func (r hookRoute) describe(s *survey, report *Report) {
	report.Backup = describeBackup(s, r.holds(s))
	if !r.holds(s) {
		return
	}
	var modules []hook.Module
	for _, module := range s.Modules {
		modules = append(modules, hook.Module{Path: module.Path, Original: module.Source})
	}
	copies, current := hook.Served(s.backup.FS(), modules)
	if copies == nil {
		report.note("hook-inactive", msg.T(
			"The hook is in place, but the packages have changed or its files are gone, so the app starts unpatched. Run apply to renew it.",
			"钩子仍在，但三个包已变化或钩子文件已丢失，应用会以未打补丁的状态启动。运行 apply 即可更新。"))
		return
	}
	for i, served := range copies {
		if report.Modules[i].State = string(rules.Inspect(served)); !current {
			report.Modules[i].State = string(rules.Outdated)
		}
	}
	report.judge(true, true)
}

func (r hookRoute) loads(s *survey, edits []edit, pending bool) (subject, control selftest.Target, err error) {
	// Only the hook may bring the edits in.
	subject, control, err = moduleTargets(s, nil)
	if err != nil || !pending && !r.holds(s) {
		return subject, control, err
	}
	subject.Host = s.install.Path(s.install.Host)
	control.Host, control.HostSource = subject.Host, hook.RemoveBlock(s.host)
	if pending {
		subject.HostSource = hook.AddBlock(s.host)
		subject.HookFiles, err = hookFiles(edits)
	}
	return subject, control, err
}

func hookFiles(edits []edit) (map[string][]byte, error) {
	var modules []hook.Module
	for _, e := range edits {
		modules = append(modules, hook.Module{Path: e.Path, Original: e.Source, Patched: e.patched})
	}
	return hook.Files(modules)
}

func (hookRoute) apply(s *survey, edits []edit, notDriven []string) (*plan, error) {
	name, host := s.install.Host, hook.AddBlock(s.host)
	if err := jscheck.Check(name, host); err != nil {
		return nil, errSyntax(name, err)
	}
	files, err := hookFiles(edits)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, testFiles(s, name, notDriven))
	replacement := backup.Loose(name, path.Base(name), hook.RemoveBlock(s.host), s.host, host)
	changes, err := s.backup.Store(backup.Patch{Route: string(Hook), Files: []backup.Replacement{replacement}, Extras: files})
	return &plan{changes: changes, diff: unifiedDiff(name, s.host, host)}, err
}

// restore takes out only the block, so later edits to the file stay.
func (hookRoute) restore(s *survey) (*plan, error) {
	p := &plan{}
	p.put(s.install.Host, hook.RemoveBlock(s.host))
	return p, nil
}
