package patcher

import (
	"bytes"
	"io/fs"
	"slices"

	"dsh-retry-five/asar"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// archiveRoute rewrites app.asar. It treats unpacked modules as filesRoute does.
type archiveRoute struct{ filesRoute }

func (archiveRoute) name() Route { return Archive }

// holds goes by what the app loads now, since an update may have left an
// earlier patch, and its manifest, behind.
func (archiveRoute) holds(s *survey) bool {
	record := s.backup.Record(s.install.Archive)
	if !s.listed() || record != nil && record.Ours() {
		return s.listed()
	}
	return s.marked() && (slices.ContainsFunc(s.Modules, packed) || archiveHoldsPatch(s) || record != nil && record.Pending())
}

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
			return nil, s.backup.Refusal(state, restoreFirst)
		}
		pristine, err := asar.OpenReader(s.install.Path(record.Backup))
		if err != nil {
			return nil, err
		}
		p.source, base = pristine, &pristine.Reader
	} else if archiveHoldsPatch(s) {
		return nil, s.backup.Refusal(s.backup.State(true, holders(s)), restoreFirst)
	}
	rewrite, err := base.Replace(entries(edits))
	if err != nil {
		return p, err
	}

	files := slices.Insert(looseFiles(edits), archiveAt(edits), backup.Replacement{Path: s.install.Archive, Patched: rewrite})
	p.changes, err = s.backup.Store(backup.Patch{Route: string(Archive), Files: files, Extras: testFiles(s, "", notDriven)})
	return p, err
}

func (archiveRoute) restore(s *survey) (*plan, error) {
	p, edits, err := unpatch(s)
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		if !packed(e.Module) {
			p.put(e.File, e.patched)
		}
	}
	change, err := originalArchive(s, edits)
	if p.replacesArchive = change != nil; p.replacesArchive {
		p.changes = slices.Insert(p.changes, archiveAt(edits), *change)
		if change.Link != "" && change.Link == s.backup.Unlisted() {
			p.notes = nil // It is the original after all.
		}
	}
	slices.Reverse(p.changes)
	return p, err
}

// originalArchive returns the change that takes the patch out of the archive,
// or nil if none is needed.
func originalArchive(s *survey, edits []edit) (*txn.Change, error) {
	name := s.install.Archive
	if record := s.backup.Record(name); record != nil && record.Ours() && record.State() == backup.OK {
		return &txn.Change{Path: name, Link: record.Backup}, nil
	} else if !archiveHoldsPatch(s) {
		return nil, nil
	} else if saved := s.backup.Unlisted(); saved != "" && patchesInto(s, saved) {
		return &txn.Change{Path: name, Link: saved}, nil
	}
	switch fuses, err := s.fuses(); {
	case err != nil:
		return nil, err
	case fuses.Integrity && archiveAt(edits) < len(edits):
		return nil, msg.Refuse("archive-pinned", pinned, msg.T(
			"the app's packager built the patch in: install a build without it", "补丁是打包者在构建时加入的：请改装不含补丁的版本"))
	case fuses.Integrity:
		return nil, nil // Electron does not check the records of unpacked files.
	}
	rewrite, err := s.Archive.Replace(entries(edits))
	return &txn.Change{Path: name, Content: rewrite}, err
}

// patchesInto reports whether the install's archive is the one at saved with our
// modules put in, which shows without a manifest that saved is its original.
func patchesInto(s *survey, saved string) bool {
	original, err := asar.OpenReader(s.install.Path(saved))
	if err != nil {
		return false
	}
	defer original.Close()
	var edits []edit
	for _, module := range s.Modules {
		// The rewrite would hide damage to the records that it replaces.
		source := rules.Strip(module.Source)
		if module.Entry != "" && original.Verify(module.Entry, source) != nil {
			return false
		} else if packed(module) {
			if kept, err := fs.ReadFile(original, module.Entry); err != nil || !bytes.Equal(kept, source) {
				return false
			}
		}
		edits = append(edits, edit{Module: module, patched: module.Source})
	}
	rewrite, err := original.Replace(entries(edits))
	return err == nil && s.backup.Holds(s.install.Archive, rewrite)
}

// archiveAt returns the archive's place in the order of writing: that of its
// first packed module. With none, it only has the header to catch up, and comes last.
func archiveAt(edits []edit) int {
	if at := slices.IndexFunc(edits, func(e edit) bool { return packed(e.Module) }); at >= 0 {
		return at
	}
	return len(edits)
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
