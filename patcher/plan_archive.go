package patcher

import (
	"cmp"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"dsh-retry-five/asar"
	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/txn"
)

// addArchive rewrites the pristine archive: the backup's if the install's is
// our own work, so that a patched archive never becomes the backup.
func (p *planner) addArchive(edits []edit) error {
	name, base := p.archive(), p.Contents.Archive
	file := backup.File{Path: p.inResources(name), Backup: backup.ArchiveName}
	if record := p.record(name); record != nil && record.Ours() {
		if state := savedState(*record); state != BackupOK {
			return p.errBackup(state)
		}
		pristine, err := asar.OpenReader(p.Path(p.inBackup(record.Backup)))
		if err != nil {
			return err
		}
		p.plan.pristine, base = pristine, &pristine.Reader
		file.Backup, file.Original, file.Patched = record.Backup, record.Original, []string{record.Now}
	} else if slices.ContainsFunc(edits, p.archiveHoldsPatch) {
		return p.errBackup(p.backupState())
	} else {
		p.plan.changes = append(p.plan.changes, txn.Change{Path: p.inBackup(file.Backup), Link: name})
	}

	rewrite, err := base.Replace(entries(edits))
	if err != nil {
		return err
	}
	p.targets.changes = append(p.targets.changes, writeArchive(name, rewrite))
	p.targets.size += rewrite.Size()
	p.plan.replacesArchive = true

	at := len(p.manifest.Files)
	p.manifest.Files = append(p.manifest.Files, file)
	p.sumArchive = func() error {
		file := &p.manifest.Files[at]
		var sums errgroup.Group
		if file.Original == "" {
			sums.Go(func() (err error) {
				file.Original, err = backup.SumFile(os.DirFS(p.Root), name)
				return err
			})
		}
		sum, err := backup.Sum(rewrite)
		file.Patched = append(file.Patched, sum)
		return cmp.Or(sums.Wait(), err)
	}
	return nil
}

// archiveHoldsPatch reports whether the archive holds a patched module or, if
// that is unpacked, its record.
func (s *survey) archiveHoldsPatch(e edit) bool {
	if e.Entry == "" || !marked(e.Module) {
		return false
	}
	entry, err := s.Contents.Archive.Entry(e.Entry)
	return err != nil || entry.Size == int64(len(e.Source))
}

func writeArchive(name string, rewrite *asar.Rewrite) txn.Change {
	return txn.Change{Path: name, Write: func(w io.Writer) error {
		_, err := rewrite.WriteTo(w)
		return err
	}}
}
