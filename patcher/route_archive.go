package patcher

import (
	"slices"

	"dsh-retry-five/asar"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/msg"
)

// archiveRoute rewrites app.asar. It treats unpacked modules as filesRoute does.
type archiveRoute struct{ filesRoute }

func (archiveRoute) name() Route { return Archive }

func (archiveRoute) holds(s *survey) bool { return replacedBy(s) == Archive }

func (archiveRoute) suits(s *survey, _ error) (msg.Text, bool) {
	return msg.T("app.asar lists the packages", "三个包列在 app.asar 中"), s.listed()
}

func (archiveRoute) allows(s *survey) error {
	if s.install.Checkout {
		return errUnavailable(Archive, onlySources)
	} else if !s.listed() {
		return errUnavailable(Archive, msg.T("no app.asar lists the packages", "没有列出这三个包的 app.asar"))
	}
	switch fuses, err := s.fuses(); {
	case err != nil:
		return err
	case fuses.Integrity:
		return errPinned
	case s.running:
		return errRunning
	}
	return nil
}

func (r archiveRoute) describe(s *survey, report *Report) {
	report.Backup = describeBackup(s, r.holds(s), holders(s)...)
	// The header of unpacked modules is written last, and shows in no module.
	record := s.backup.Record(s.install.Archive)
	report.judge(r.holds(s), record == nil || !record.Pending())
}

// apply rewrites the pristine archive: the backup's if the install's is our own
// work, so that a patched archive never becomes the backup.
func (archiveRoute) apply(s *survey, edits []edit, notDriven []string) (*plan, error) {
	p, base := &plan{replacesArchive: true}, s.Archive
	if record := s.backup.Record(s.install.Archive); record != nil && record.Ours() {
		if state := record.State(); state != backup.OK {
			return nil, s.backup.Refusal(state, reinstall)
		}
		pristine, err := asar.OpenReader(s.install.Path(record.Backup))
		if err != nil {
			return nil, err
		}
		p.source, base = pristine, &pristine.Reader
	} else if archiveHoldsPatch(s) {
		return nil, s.backup.Refusal(s.backup.State(true, holders(s)), reinstall)
	}
	rewrite, err := base.Replace(entries(edits))
	if err != nil {
		return p, err
	}

	// The archive takes the place of its first packed module. With none, it
	// only has the header to catch up, and comes last.
	files := looseFiles(edits)
	at := slices.IndexFunc(edits, func(e edit) bool { return packed(e.Module) })
	if at < 0 {
		at = len(files)
	}
	files = slices.Insert(files, at, backup.Replacement{Path: s.install.Archive, Patched: rewrite})
	p.changes, err = s.backup.Store(backup.Patch{Route: string(Archive), Files: files, Extras: testFiles(s, "", notDriven)})
	return p, err
}

// archiveHoldsPatch reports whether the archive holds a patched module or, if
// that is unpacked, its record.
func archiveHoldsPatch(s *survey) bool {
	for _, module := range s.Modules {
		if module.Entry != "" && marked(module) {
			if entry, err := s.Archive.Entry(module.Entry); err != nil || entry.Size == int64(len(module.Source)) {
				return true
			}
		}
	}
	return false
}
