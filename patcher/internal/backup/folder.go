// Package backup owns the backup folder: its paths, its manifest, its state and
// its README. It plans changes, and writes nothing itself.
package backup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"dsh-retry-five/patcher/msg"
)

// A Folder is an install's backup folder as it was when opened; it need not
// exist. Paths are slash-separated and start at the install's root.
type Folder struct {
	// Route and Records are what the manifest says. They are empty without one.
	Route   string
	Records []Record

	root, resources string
	manifest        *manifest // nil if there is none, or it is damaged
	damaged         bool
}

// A Record is one file that was replaced, with what is on disk now.
type Record struct {
	Path, Backup string
	// The rest are sums. Now and Saved are those of Path and Backup, or empty if
	// the file is missing.
	Original, Now, Saved string
	Patched              []string
}

// In returns the path of the backup folder, given that of the resources folder.
func In(resources string) string { return path.Join(resources, folderName) }

// Open reads the manifest, each file that it names, and that file's backup.
// The folder is not nil even if there is an error.
func Open(root, resources string) (*Folder, error) {
	f := &Folder{root: root, resources: resources}
	m, err := readManifest(f.FS())
	if f.damaged = errors.Is(err, errDamaged); f.damaged {
		return f, nil
	} else if m == nil {
		return f, err
	}
	f.manifest, f.Route, f.Records = m, m.Route, make([]Record, len(m.Files))
	var group errgroup.Group
	group.SetLimit(4)
	for i, file := range m.Files {
		r := &f.Records[i]
		*r = Record{Path: path.Join(resources, file.Path), Backup: f.path(file.Backup), Original: file.Original, Patched: file.Patched}
		for name, sum := range map[string]*string{r.Path: &r.Now, r.Backup: &r.Saved} {
			group.Go(func() (err error) {
				if *sum, err = sumFile(os.DirFS(root), name); errors.Is(err, fs.ErrNotExist) {
					return nil
				}
				return err
			})
		}
	}
	return f, group.Wait()
}

// FS returns the files in the folder.
func (f *Folder) FS() fs.FS { return os.DirFS(filepath.Join(f.root, f.path("."))) }

func (f *Folder) path(name string) string { return path.Join(In(f.resources), name) }

// From returns the path that leads to name from the folder's own subfolder dir.
func (f *Folder) From(dir, name string) string {
	return strings.Repeat("../", strings.Count(path.Join(folderName, dir), "/")+1) + f.spell(name)
}

// spell returns a path as the manifest has it.
func (f *Folder) spell(name string) string { return strings.TrimPrefix(name, f.resources+"/") }

// Record returns what the manifest says of a file of the install, or nil.
func (f *Folder) Record(name string) *Record {
	if i := slices.IndexFunc(f.Records, func(r Record) bool { return r.Path == name }); i >= 0 {
		return &f.Records[i]
	}
	return nil
}

// Ours reports whether the file in the install is exactly what we wrote.
func (r Record) Ours() bool { return slices.Contains(r.Patched, r.Now) }

// Pending reports whether the file has yet to get its latest content: it is
// the original, or what we wrote before an upgrade.
func (r Record) Pending() bool {
	return r.Now == r.Original || r.Ours() && r.Now != r.Patched[len(r.Patched)-1]
}

// Superseded reports whether some original is no longer the file in the install.
func (f *Folder) Superseded() bool {
	return slices.ContainsFunc(f.Records, func(r Record) bool { return r.Now != r.Original })
}

// A State says whether a backup can undo what the install holds.
type State string

// The states, which package patcher describes.
const (
	None    State = "none"
	OK      State = "ok"
	Missing State = "missing"
	Damaged State = "damaged"
	Stale   State = "stale"
	Behind  State = "behind"
)

// State returns the state of the file's saved original.
func (r Record) State() State {
	switch r.Saved {
	case r.Original:
		return OK
	case "":
		return Missing
	}
	return Damaged
}

// State is told whether the install holds a patch, and which files do. Each of
// those must be exactly as we left it.
func (f *Folder) State(patched bool, holders []string) State {
	switch {
	case f.damaged:
		return Damaged
	case f.manifest == nil && patched:
		return Missing
	case f.manifest == nil:
		return None
	case !patched:
		return Stale
	}
	for _, name := range holders {
		if r := f.Record(name); r == nil {
			return Missing
		} else if !r.Ours() {
			return Behind
		}
	}
	for _, r := range f.Records {
		if r.Ours() && r.State() != OK {
			return r.State()
		}
	}
	return OK
}

// Refusal explains why a backup in the given state cannot be used.
func (f *Folder) Refusal(state State, hint msg.Text) error {
	switch state {
	case Damaged:
		return msg.Refuse("backup-damaged", msg.T("the backup in %s is damaged", "%s 中的备份已损坏", f.path(".")), hint)
	case Behind:
		return msg.Refuse("changed-since",
			msg.T("the install was changed by something else after it was patched, and the backup in %s would undo that too",
				"打补丁之后，此安装又被其他工具改动过，使用 %s 中的备份会连那些改动一起撤销", f.path(".")),
			msg.T("undo that change first, or %s", "请先撤销那些改动；否则%s", hint))
	}
	return msg.Refuse("backup-missing", msg.T("the install is patched, but its backup in %s is missing", "此安装已打补丁，但 %s 中的备份缺失", f.path(".")), hint)
}
