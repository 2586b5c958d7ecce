// Package backup owns the backup folder: its paths, its manifest, its state and
// its README. It plans changes, and writes nothing itself.
package backup

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// A Folder is an install's backup folder as it was when opened; it need not
// exist. Paths are slash-separated and start at the install's root.
type Folder struct {
	// Route and Records are what the manifest says. They are empty without one.
	Route   string
	Records []Record

	root, resources string
	damaged         bool
	// own names our files in the folder, in the order to remove them. foreign
	// says that files by such names are there, and not known to be ours.
	own     []string
	foreign bool
}

// A Record is one file that was replaced, with what is on disk now.
type Record struct {
	Path, Backup string
	// The rest are sums. Now and Saved are those of Path and Backup, or empty if
	// the file is missing.
	Original, Now, Saved string
	Patched              []string
}

// Open reads the manifest, each file that it names, and that file's backup.
// loaded lists the files that the app loads. The folder is not nil even if
// there is an error.
//
// rewritten says that this run has just written the manifest and the archive.
// Their sums were taken as it did so, and a large archive is not summed again.
func Open(root, resources string, loaded []string, rewritten bool) (*Folder, error) {
	f := &Folder{root: root, resources: resources}
	m, err := readManifest(f.FS())
	f.damaged = errors.Is(err, errDamaged)
	if err != nil && !f.damaged {
		return f, err
	}
	if m == nil {
		f.recognise()
		return f, nil
	}
	f.Route, f.Records, f.own = m.Route, make([]Record, len(m.Files)), append(m.names(), manifestName)
	var group errgroup.Group
	group.SetLimit(4)
	for i, file := range m.Files {
		r := &f.Records[i]
		*r = Record{Path: f.locate(file.Path, loaded), Backup: f.path(file.Backup), Original: file.Original, Patched: file.Patched}
		if rewritten && file.Backup == archiveName {
			r.Now, r.Saved = file.Patched[len(file.Patched)-1], file.Original
			continue
		}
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

// ourNames matches the names that any release has given to files in the folder.
var ourNames = regexp.MustCompile(`^(manifest\.json|README\.md|app\.asar|hook\.(cjs|json)|(original|patched|test)(/\w[\w.-]*)+)$`)

// recognise sorts out a folder with no usable manifest. Its README or its copy
// of the test shows that we made it. Files by other names are never touched, so
// they stand in nobody's way.
func (f *Folder) recognise() {
	var names []string
	_ = fs.WalkDir(f.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && ourNames.MatchString(name) && txn.Target(name) == name {
			names = append(names, name)
		}
		return nil
	})
	readme, _ := readAtMost(f.FS(), readmeName)
	f.foreign = len(names) > 0
	if bytes.Contains(readme, []byte(tool+" patched this install")) || slices.Contains(names, "test/target.json") {
		slices.Reverse(names) // The README goes last.
		f.own, f.foreign = names, false
	}
}

// Unlisted returns the path of the archive in a folder of ours whose manifest
// is lost, or "". Nothing says that it is whole, or of which version.
func (f *Folder) Unlisted() string {
	if f.Route != "" || !slices.Contains(f.own, archiveName) {
		return ""
	}
	return f.path(archiveName)
}

// Holds reports whether a file of the install is exactly content.
func (f *Folder) Holds(name string, content io.WriterTo) bool {
	now, err := sumFile(os.DirFS(f.root), name)
	want, wantErr := sum(content)
	return err == nil && wantErr == nil && now == want
}

// FS returns the files in the folder.
func (f *Folder) FS() fs.FS { return os.DirFS(filepath.Join(f.root, f.path("."))) }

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

// Superseded reports whether the folder may hold the only copy of an earlier
// version of the app, and has nothing to put back.
func (f *Folder) Superseded() bool {
	return !slices.ContainsFunc(f.Records, Record.Ours) &&
		(f.Route == "" || slices.ContainsFunc(f.Records, func(r Record) bool { return r.Now != r.Original }))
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
	case f.Route == "" && patched:
		return Missing
	case f.Route == "":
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
	return msg.Refuse("backup-missing", msg.T("the install is patched, and has no backup in %s", "此安装已打补丁，而 %s 中没有备份", f.path(".")), hint)
}
