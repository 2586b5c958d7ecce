package patcher

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// filesRoute replaces the modules' own files, where none is packed.
type filesRoute struct{}

func (filesRoute) name() Route { return Files }

func (filesRoute) holds(s *survey) bool { return replacedBy(s) == Files }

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

// restore goes through the manifest backwards.
func (filesRoute) restore(s *survey) (*plan, error) {
	if state := s.backup.State(true, holders(s)); state != backup.OK {
		return nil, s.backup.Refusal(state, reinstall)
	}
	p := &plan{}
	for _, file := range slices.Backward(s.backup.Records) {
		switch {
		case !file.Ours():
		case file.Path == s.install.Archive:
			p.changes = append(p.changes, txn.Change{Path: file.Path, Link: file.Backup})
			p.replacesArchive = true
		default:
			original, err := os.ReadFile(s.install.Path(file.Backup))
			if err != nil {
				return nil, err
			}
			p.put(file.Path, original)
		}
	}
	return p, nil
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

// replacedBy returns which of the two routes that replace modules has done so, or "".
func replacedBy(s *survey) Route {
	recorded := Route(s.backup.Route)
	switch {
	case s.install.Checkout, !s.marked() && (recorded == Hook || !slices.ContainsFunc(s.backup.Records, backup.Record.Ours)):
		return ""
	case recorded == Archive, recorded != Files && s.listed():
		return Archive
	}
	return Files
}

// holders lists the files that hold some of such a patch.
func holders(s *survey) (names []string) {
	for _, module := range s.Modules {
		if !marked(module) {
			continue
		}
		if archive := s.backup.Record(s.install.Archive); packed(module) || archive != nil && archive.Now != archive.Original {
			names = append(names, s.install.Archive)
		}
		if !packed(module) {
			names = append(names, module.File)
		}
	}
	return names
}
