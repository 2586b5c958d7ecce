package patcher

import (
	"errors"
	"fmt"
	"slices"

	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// filesRoute replaces the modules' own files, where none is packed.
type filesRoute struct{}

func (filesRoute) name() Route { return Files }

func (filesRoute) holds(s *survey) bool {
	return !s.install.Checkout && s.marked() && !archiveRoute{}.holds(s)
}

func (filesRoute) suits(s *survey, obstacle error) (msg.Text, bool) {
	if errors.Is(obstacle, errPinned) {
		return msg.T("app.asar is pinned, and the packages are unpacked", "app.asar 受完整性校验保护，而三个包已解包在外"), true
	}
	return msg.T("the packages are loose files", "三个包是普通文件，不在归档内"), !s.listed() && !s.install.Checkout
}

func (filesRoute) allows(s *survey) error {
	switch {
	case s.install.Checkout:
		return errUnavailable(Files, onlySources)
	case slices.ContainsFunc(s.Modules, packed):
		return errUnavailable(Files, msg.T("the packages are inside app.asar", "三个包在 app.asar 内部"))
	}
	return nil
}

func (r filesRoute) describe(s *survey, report *Report) {
	report.Backup = describeBackup(s, r.holds(s), holders(s)...)
	report.judge(r.holds(s), true)
}

func (filesRoute) loads(s *survey, edits []edit, _ bool) (subject, control selftest.Target, err error) {
	return moduleTargets(s, edits)
}

func (filesRoute) apply(s *survey, edits []edit, notDriven []string) (*plan, error) {
	changes, err := s.backup.Store(backup.Patch{Route: string(Files), Files: looseFiles(edits), Extras: testFiles(s, "", notDriven)})
	return &plan{changes: changes}, err
}

func (filesRoute) restore(s *survey) (*plan, error) {
	p, edits, err := unpatch(s)
	for _, e := range slices.Backward(edits) {
		p.put(e.File, e.patched)
	}
	return p, err
}

// unpatch returns an edit that takes our insertions out of each marked module,
// and an empty plan with its notes. Where the backup does not vouch for the
// result, the marks must be whole and the module must parse without them.
func unpatch(s *survey) (*plan, []edit, error) {
	p, state := &plan{}, s.backup.State(true, holders(s))
	var edits []edit
	sound := map[string]bool{} // so that identical copies are parsed once
	for _, module := range s.Modules {
		if !marked(module) {
			continue
		}
		e := edit{Module: module, patched: rules.Strip(module.Source)}
		if state != backup.OK {
			if !whole(module) || !sound[string(e.patched)] && jscheck.Check(module.Path, e.patched) != nil {
				return nil, nil, s.backup.Refusal(state, reinstall)
			}
			sound[string(e.patched)] = true
		}
		edits = append(edits, e)
	}
	if state != backup.OK {
		p.notes = []Note{{"restored-by-marks", msg.T(
			"The backup could not be used, so the patch was taken out by its marks, and all else was kept. An app.asar restored this way is not the original to the byte.",
			"备份无法使用，因此按标记移除了补丁，其余内容均保留。以这种方式回滚的 app.asar 与原文件并非逐字节相同。")}}
	}
	return p, edits, nil
}

// looseFiles returns a replacement for each edit that is not packed.
func looseFiles(edits []edit) (files []backup.Replacement) {
	copies := map[string]int{}
	for _, e := range edits {
		if name := e.Package; !packed(e.Module) {
			if copies[name]++; copies[name] > 1 {
				name = fmt.Sprintf("%s.%d", name, copies[name])
			}
			files = append(files, backup.Loose(e.File, name+".js", e.original, e.Source, e.patched))
		}
	}
	return files
}

// holders lists the files that hold some of a patch made in the modules themselves.
func holders(s *survey) (names []string) {
	if archiveHoldsPatch(s) {
		names = append(names, s.install.Archive)
	}
	for _, module := range s.Modules {
		if marked(module) && !packed(module) {
			names = append(names, module.File)
		}
	}
	return names
}
