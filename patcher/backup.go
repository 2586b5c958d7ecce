package patcher

import (
	"io/fs"
	"os"
	"slices"

	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/msg"
)

// backupState says whether the backup can undo what the install holds.
func (s *survey) backupState() BackupState {
	inUse := s.routeInUse() != ""
	switch {
	case s.manifestErr != nil:
		return BackupDamaged
	case s.manifest == nil && inUse:
		return BackupMissing
	case s.manifest == nil:
		return BackupNone
	case !inUse:
		return BackupStale
	}

	// Each file that holds some of the patch must be exactly as we left it.
	for _, module := range s.Modules {
		if !marked(module) {
			continue
		}
		archive := s.record(s.archive())
		holder := s.record(module.File)
		if packed(module) {
			holder = archive
		}
		switch {
		case holder == nil:
			return BackupMissing
		case !holder.Ours(), archive != nil && !archive.Ours() && archive.Now != archive.Original:
			return BackupBehind
		}
	}
	if i := slices.IndexFunc(s.recorded, func(file backup.Checked) bool {
		return file.Ours() && savedState(file) != BackupOK
	}); i >= 0 {
		return savedState(s.recorded[i])
	}
	return BackupOK
}

func savedState(file backup.Checked) BackupState {
	switch file.Saved {
	case file.Original:
		return BackupOK
	case "":
		return BackupMissing
	}
	return BackupDamaged
}

// checkFolderIsOurs refuses to write into a backup folder that somebody else
// made, or whose manifest cannot say what it holds.
func (s *survey) checkFolderIsOurs() error {
	held := false
	_ = fs.WalkDir(os.DirFS(s.Root), s.inBackup("."), func(_ string, entry fs.DirEntry, err error) error {
		// File managers leave these wherever they look.
		held = held || err == nil && !entry.IsDir() && !slices.Contains([]string{".DS_Store", "desktop.ini", "Thumbs.db"}, entry.Name())
		return nil
	})
	if s.manifest != nil || !held {
		return nil
	}
	return msg.Refuse("backup-unknown",
		msg.T("%s holds files, but its manifest is missing or damaged", "%s 中已有文件，但其清单缺失或已损坏", s.inBackup(".")),
		msg.T("it may hold the only original of another patch: move it elsewhere, then run this again",
			"里面可能有其他补丁唯一的原文件：请把它移到别处，然后重新运行"))
}

// errBackup explains why a backup in the given state cannot be used.
func (s *survey) errBackup(state BackupState) error {
	folder := s.inBackup(".")
	switch state {
	case BackupDamaged:
		return msg.Refuse("backup-damaged", msg.T("the backup in %s is damaged", "%s 中的备份已损坏", folder), reinstall)
	case BackupBehind:
		return msg.Refuse("changed-since",
			msg.T("the install was changed by something else after it was patched, and the backup in %s would undo that too",
				"打补丁之后，此安装又被其他工具改动过，使用 %s 中的备份会连那些改动一起撤销", folder),
			msg.T("undo that change first, or reinstall DSH", "请先撤销那些改动，或重新安装 DSH"))
	}
	return msg.Refuse("backup-missing", msg.T("the install is patched, but its backup in %s is missing", "此安装已打补丁，但 %s 中的备份缺失", folder), reinstall)
}
