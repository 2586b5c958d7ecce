package backup

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// A Patch is the files that a route replaces, in order, and what else it keeps
// in the folder.
type Patch struct {
	Route  string
	Files  []Replacement
	Extras map[string][]byte // by name in the folder
}

// A Replacement gives a file of the install new content. Unless it was made by
// [Loose], the file is the archive, and is saved as it stands.
type Replacement struct {
	Path    string
	Patched txn.Content

	saveAs   string
	original []byte
	earlier  []string // the sum of an earlier patch
}

// Loose replaces a file that now holds current, and saves original as saveAs.
func Loose(name, saveAs string, original, current, patched []byte) Replacement {
	r := Replacement{Path: name, Patched: txn.Bytes(patched), saveAs: "original/" + saveAs, original: original}
	if !bytes.Equal(current, original) && !bytes.Equal(current, patched) {
		r.earlier = []string{sumBytes(current)}
	}
	return r
}

// Store returns the changes that put a patch in place:
//
//  1. undo and remove what an earlier patch left, and this one has no use for
//  2. the manifest, so that all that follows is known to be ours
//  3. the originals, and our other files in the folder
//  4. the install's files
func (f *Folder) Store(patch Patch) ([]txn.Change, error) {
	if f.foreign {
		return nil, msg.Refuse("backup-unknown",
			msg.T("%s holds files, but its manifest is missing or damaged", "%s 中已有文件，但其清单缺失或已损坏", f.path(".")),
			msg.T("it may hold the only original of another patch: move it elsewhere, then run this again",
				"里面可能有其他补丁唯一的原文件：请把它移到别处，然后重新运行"))
	}
	m := manifest{Route: patch.Route}
	var rows []row
	var saved, replaced []txn.Change
	for _, r := range patch.Files {
		entry := file{Path: f.spell(r.Path), Backup: cmp.Or(r.saveAs, archiveName), Patched: r.earlier}
		switch record := f.Record(r.Path); {
		case r.saveAs != "":
			entry.Original = sumBytes(r.original)
			saved = append(saved, txn.Put(f.path(entry.Backup), r.original))
		case record != nil && record.Ours():
			entry.Original, entry.Patched = record.Original, []string{record.Now}
		default:
			saved = append(saved, txn.Change{Path: f.path(entry.Backup), Link: r.Path})
		}
		m.Files, rows = append(m.Files, entry), append(rows, row{f.fromResources(r.Path), entry.Backup})
		replaced = append(replaced, txn.Change{Path: r.Path, Content: r.Patched})
	}
	text, err := readme(patch.Route, rows)
	if err != nil {
		return nil, err
	}
	extras := map[string][]byte{readmeName: text}
	maps.Copy(extras, patch.Extras)
	m.Extras = slices.Sorted(maps.Keys(extras))
	for _, name := range m.Extras {
		saved = append(saved, txn.Put(f.path(name), extras[name]))
	}
	if len(m.encode())+len(m.Files)*sumsRoom > maxManifestSize {
		return nil, msg.Refuse("too-large",
			msg.T("the list of files to patch would pass its limit of %d MiB", "待打补丁的文件清单会超过 %d MiB 的上限", maxManifestSize>>20),
			msg.T("give the folder of one DSH alone, or remove the copies that are not needed", "请只给出一份 DSH 所在的目录，或删除多余的副本"))
	}
	left, err := f.PutBack(replaced)
	index := txn.Change{Path: f.path(manifestName), Content: summing{m, os.DirFS(f.root), patch.Files}}
	return slices.Concat(left, f.Remove(append(m.names(), manifestName)...), []txn.Change{index}, saved, replaced), err
}

// sumsRoom is more than the sums that [summing] adds for one file.
const sumsRoom = 128

// summing is a manifest that takes its missing sums as it is written, so that
// an archive is hashed while it is copied.
type summing struct {
	manifest
	root         fs.FS
	replacements []Replacement
}

func (summing) Size() int64 { return 0 }

func (s summing) WriteTo(w io.Writer) (int64, error) {
	s.Files = slices.Clone(s.Files)
	var sums errgroup.Group
	for i, r := range s.replacements {
		entry := &s.Files[i]
		if entry.Original == "" {
			sums.Go(func() (err error) {
				entry.Original, err = sumFile(s.root, r.Path)
				return err
			})
		}
		sums.Go(func() error {
			patched, err := sum(r.Patched)
			entry.Patched = append(slices.Clip(entry.Patched), patched)
			return err
		})
	}
	if err := sums.Wait(); err != nil {
		return 0, err
	}
	return txn.Bytes(s.encode()).WriteTo(w)
}

// PutBack returns the changes that give its original back to each file that is
// as we wrote it, and that the planned changes leave out: one that the app no
// longer loads, say. A file whose original is lost stays as it is.
func (f *Folder) PutBack(planned []txn.Change) (changes []txn.Change, err error) {
	for _, r := range slices.Backward(f.Records) {
		switch {
		case !r.Ours(), r.State() != OK, slices.ContainsFunc(planned, func(c txn.Change) bool { return c.Path == r.Path }):
		case r.Backup == f.path(archiveName):
			changes = append(changes, txn.Change{Path: r.Path, Link: r.Backup})
		default:
			original, err := fs.ReadFile(os.DirFS(f.root), r.Backup)
			if err != nil {
				return nil, err
			}
			changes = append(changes, txn.Put(r.Path, original))
		}
	}
	return changes, nil
}

// Remove returns the changes that delete our files but those to keep, the manifest last.
func (f *Folder) Remove(keep ...string) (changes []txn.Change) {
	for _, name := range f.own {
		if !slices.Contains(keep, name) {
			changes = append(changes, txn.Change{Path: f.path(name)})
		}
	}
	return changes
}
