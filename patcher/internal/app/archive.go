package app

import (
	"bytes"
	"io/fs"
	"slices"

	"dsh-retry-five/asar"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/plan"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// archiveRoute rewrites app.asar. It treats unpacked modules as filesRoute does.
type archiveRoute struct{}

func (archiveRoute) name() string { return Archive }

// holds goes by what the app loads now, since an update may have left an
// earlier patch, and its manifest, behind.
func (archiveRoute) holds(a *App) bool {
	record := a.backup.Record(a.Install.Archive)
	if !a.listed() || record != nil && record.Ours() {
		return a.listed()
	}
	return a.marked() && (slices.ContainsFunc(a.Modules, packed) || archiveHoldsPatch(a) || record != nil && record.Pending())
}

func (archiveRoute) allows(a *App) error {
	if !a.listed() {
		return errUnavailable(Archive, msg.T("no app.asar lists the packages", "没有列出这三个包的 app.asar"))
	}
	switch fuses, err := a.Fuses(); {
	case err != nil:
		return err
	case fuses.Integrity:
		return errPinned
	case a.State.Running:
		return ErrRunning
	}
	return nil
}

// apply rewrites the pristine archive: the backup's if the install's is our own
// work, so that a patched archive never becomes the backup.
func (archiveRoute) apply(a *App, edits []Edit, notDriven []string) (*plan.Plan, error) {
	p, base := &plan.Plan{NeedsQuit: true}, a.Archive
	if record := a.backup.Record(a.Install.Archive); record != nil && record.Ours() {
		if state := record.State(); state != backup.OK {
			return nil, a.backup.Refusal(state, restoreFirst)
		}
		pristine, err := asar.OpenReader(a.Install.Path(record.Backup))
		if err != nil {
			return nil, err
		}
		p.Source, base = pristine, &pristine.Reader
	} else if archiveHoldsPatch(a) {
		return nil, a.backup.Refusal(a.backup.State(true, holders(a)), restoreFirst)
	}
	rewrite, err := base.Replace(Entries(edits))
	if err != nil {
		return p, err
	}

	files := slices.Insert(looseFiles(edits), archiveAt(edits), backup.Replacement{Path: a.Install.Archive, Patched: rewrite})
	p.Changes, err = a.backup.Store(backup.Patch{Route: Archive, Files: files, Extras: testFiles(a, "", notDriven)})
	return p, err
}

func (archiveRoute) restore(a *App) (*plan.Plan, error) {
	p, edits, err := unpatch(a)
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		if !packed(e.Module) {
			p.Put(e.File, e.Patched)
		}
	}
	change, err := originalArchive(a, edits)
	p.NeedsQuit = change != nil
	if p.NeedsQuit {
		p.Changes = slices.Insert(p.Changes, archiveAt(edits), *change)
		if change.Link != "" && change.Link == a.backup.Unlisted() {
			p.Notes = nil // It is the original after all.
		}
	}
	slices.Reverse(p.Changes)
	return p, err
}

// originalArchive returns the change that takes the patch out of the archive,
// or nil if none is needed.
func originalArchive(a *App, edits []Edit) (*txn.Change, error) {
	name := a.Install.Archive
	if record := a.backup.Record(name); record != nil && record.Ours() && record.State() == backup.OK {
		return &txn.Change{Path: name, Link: record.Backup}, nil
	} else if !archiveHoldsPatch(a) {
		return nil, nil
	} else if saved := a.backup.Unlisted(); saved != "" && patchesInto(a, saved) {
		return &txn.Change{Path: name, Link: saved}, nil
	}
	switch fuses, err := a.Fuses(); {
	case err != nil:
		return nil, err
	case fuses.Integrity && archiveAt(edits) < len(edits):
		return nil, msg.Refuse("archive-pinned", Pinned, msg.T(
			"the app's packager built the patch in: install a build without it", "补丁是打包者在构建时加入的：请改装不含补丁的版本"))
	case fuses.Integrity:
		return nil, nil // Electron does not check the records of unpacked files.
	}
	rewrite, err := a.Archive.Replace(Entries(edits))
	return &txn.Change{Path: name, Content: rewrite}, err
}

// patchesInto reports whether the install's archive is the one at saved with our
// modules put in, which shows without a manifest that saved is its original.
func patchesInto(a *App, saved string) bool {
	original, err := asar.OpenReader(a.Install.Path(saved))
	if err != nil {
		return false
	}
	defer original.Close()
	var edits []Edit
	for _, module := range a.Modules {
		// The rewrite would hide damage to the records that it replaces.
		source := rules.Strip(module.Source)
		if module.Entry != "" && original.Verify(module.Entry, source) != nil {
			return false
		} else if packed(module) {
			if kept, err := fs.ReadFile(original, module.Entry); err != nil || !bytes.Equal(kept, source) {
				return false
			}
		}
		edits = append(edits, Edit{Module: module, Patched: module.Source})
	}
	rewrite, err := original.Replace(Entries(edits))
	return err == nil && a.backup.Holds(a.Install.Archive, rewrite)
}

// archiveAt returns the archive's place in the order of writing: that of its
// first packed module. With none, it only has the header to catch up, and comes last.
func archiveAt(edits []Edit) int {
	if at := slices.IndexFunc(edits, func(e Edit) bool { return packed(e.Module) }); at >= 0 {
		return at
	}
	return len(edits)
}

// archiveHoldsPatch reports whether the archive holds a patched module or, if
// that is unpacked, its record.
func archiveHoldsPatch(a *App) bool {
	for _, module := range a.Modules {
		if module.Entry != "" && marked(module) {
			if entry, err := a.Archive.Entry(module.Entry); err != nil || entry.Size == int64(len(module.Source)) {
				return true
			}
		}
	}
	return false
}
