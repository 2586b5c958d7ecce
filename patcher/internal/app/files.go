package app

import (
	"fmt"
	"slices"

	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/plan"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// filesRoute replaces the modules' own files, where none is packed.
type filesRoute struct{}

func (filesRoute) name() string { return Files }

func (filesRoute) holds(a *App) bool {
	return a.marked() && !archiveRoute{}.holds(a)
}

func (filesRoute) allows(a *App) error {
	if slices.ContainsFunc(a.Modules, packed) {
		return errUnavailable(Files, msg.T("the packages are inside app.asar", "三个包在 app.asar 内部"))
	}
	return nil
}

func (filesRoute) apply(a *App, edits []Edit, notDriven []string) (*plan.Plan, error) {
	changes, err := a.backup.Store(backup.Patch{Route: Files, Files: looseFiles(edits), Extras: testFiles(a, "", notDriven)})
	return &plan.Plan{Changes: changes}, err
}

func (filesRoute) restore(a *App) (*plan.Plan, error) {
	p, edits, err := unpatch(a)
	for _, e := range slices.Backward(edits) {
		p.Put(e.File, e.Patched)
	}
	return p, err
}

// unpatch returns an edit that takes our insertions out of each marked module,
// and an empty plan with its notes. Where the backup does not vouch for the
// result, the marks must be whole and the module must parse without them.
func unpatch(a *App) (*plan.Plan, []Edit, error) {
	p, state := &plan.Plan{}, a.backup.State(true, holders(a))
	var edits []Edit
	sound := map[string]bool{} // so that identical copies are parsed once
	for _, module := range a.Modules {
		if !marked(module) {
			continue
		}
		e := Edit{Module: module, Patched: rules.Strip(module.Source)}
		if state != backup.OK {
			if !whole(module) || !sound[string(e.Patched)] && jscheck.Check(module.Path, e.Patched) != nil {
				return nil, nil, a.backup.Refusal(state, reinstall)
			}
			sound[string(e.Patched)] = true
		}
		edits = append(edits, e)
	}
	if state != backup.OK {
		p.Notes = []plan.Note{{Code: "restored-by-marks", Text: msg.T(
			"There was no usable backup, so the patch was taken out by its marks, and all else was kept. An app.asar restored this way is not the original to the byte.",
			"没有可用的备份，因此按标记移除了补丁，其余内容均保留。以这种方式回滚的 app.asar 与原文件并非逐字节相同。")}}
	}
	return p, edits, nil
}

// looseFiles returns a replacement for each edit that is not packed.
func looseFiles(edits []Edit) (files []backup.Replacement) {
	copies := map[string]int{}
	for _, e := range edits {
		if packed(e.Module) {
			continue
		}
		name := e.Package
		copies[name]++
		if copies[name] > 1 {
			name = fmt.Sprintf("%s.%d", name, copies[name])
		}
		files = append(files, backup.Loose(e.File, name+".js", e.original, e.Source, e.Patched))
	}
	return files
}

// holders lists the files that hold some of a patch made in the modules themselves.
func holders(a *App) (names []string) {
	if archiveHoldsPatch(a) {
		names = append(names, a.Install.Archive)
	}
	for _, module := range a.Modules {
		if marked(module) && !packed(module) {
			names = append(names, module.File)
		}
	}
	return names
}
