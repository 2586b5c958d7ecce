package patcher

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/hook"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/internal/txn"
)

// A plan is the changes that a command will make, in order.
type plan struct {
	changes         []txn.Change
	size            int64 // roughly what they write
	replacesArchive bool
	pristine        io.Closer // the backup's archive, if they read it
	// notDriven is set once the behaviour test has run. The copy of the test in
	// the backup folder has no control run, so it is told what to leave out.
	notDriven []string
}

func (p *plan) put(name string, data []byte) {
	p.changes = append(p.changes, txn.Put(name, data))
	p.size += int64(len(data))
}

func (p *plan) close() {
	if p.pristine != nil {
		_ = p.pristine.Close()
	}
}

// A planner builds the plan of Apply. Whatever prefix of it a killed run
// leaves, the app starts and the next run can tell what happened:
//
//  1. remove the files of an earlier backup that this one has no use for
//  2. the manifest, so that all that follows is known to be ours
//  3. the originals, and our other files in the backup folder
//  4. the install's files, in the order of the modules
type planner struct {
	*survey
	plan     *plan // steps 1 to 3, then all
	targets  plan  // step 4
	manifest backup.Manifest
	// sumArchive completes the manifest, while the archive is being written.
	sumArchive func() error
}

// planApply returns the plan that puts the edits in place. The caller closes it.
func (s *survey) planApply(route Route, edits []edit) (*plan, error) {
	p := &planner{survey: s, plan: &plan{}, manifest: backup.Manifest{Route: string(route)}, sumArchive: func() error { return nil }}
	if route == Source {
		for _, e := range edits {
			p.plan.put(e.File, e.patched)
		}
		return p.plan, s.checkCommitted(edits)
	}
	if err := s.checkFolderIsOurs(); err != nil {
		return nil, err
	}

	add := p.addModules
	if route == Hook {
		add = p.addHook
	}
	if err := cmp.Or(add(route, edits), p.addTestFiles(route)); err != nil {
		p.plan.close()
		return nil, err
	}
	p.manifest.Extras = append(p.manifest.Extras, "README.md")

	var first []txn.Change
	if s.manifest != nil {
		for _, name := range s.manifest.Names() {
			if !slices.Contains(p.manifest.Names(), name) {
				first = append(first, txn.Change{Path: s.inBackup(name)})
			}
		}
	}
	var readme bytes.Buffer
	if err := p.manifest.WriteReadme(&readme); err != nil {
		p.plan.close()
		return nil, err
	}
	p.plan.put(s.inBackup("README.md"), readme.Bytes())
	first = append(first, txn.Change{Path: s.inBackup(backup.ManifestName), Write: func(w io.Writer) error {
		if err := p.sumArchive(); err != nil {
			return err
		}
		return p.manifest.Encode(w)
	}})
	p.plan.changes = slices.Concat(first, p.plan.changes, p.targets.changes)
	p.plan.size += p.targets.size
	return p.plan, nil
}

func (p *planner) addModules(route Route, edits []edit) error {
	// The archive takes the place of its first packed module. With none, it
	// only has the header to catch up, and comes last.
	archiveAt := slices.IndexFunc(edits, func(e edit) bool { return packed(e.Module) })
	copies := map[string]int{}
	for i, e := range edits {
		if i == archiveAt {
			if err := p.addArchive(edits); err != nil {
				return err
			}
		}
		if !packed(e.Module) {
			name := e.Package
			if copies[name]++; copies[name] > 1 {
				name = fmt.Sprintf("%s.%d", name, copies[name])
			}
			p.addFile(e.File, name+".js", e.original, e.Source, e.patched)
		}
	}
	if route == Archive && archiveAt < 0 {
		return p.addArchive(edits)
	}
	return nil
}

func (p *planner) addHook(_ Route, edits []edit) error {
	var modules []hook.Module
	for _, e := range edits {
		modules = append(modules, hook.Module{Path: e.Path, Original: e.Source, Patched: e.patched})
	}
	files, err := hook.Files(modules)
	if err != nil {
		return err
	}
	p.addExtras(files)
	host, err := p.hookedHost()
	p.addFile(p.Host, path.Base(p.Host), hook.RemoveBlock(p.host), p.host, host)
	return err
}

// addFile replaces a loose file, and saves its original under the name saveAs.
func (p *planner) addFile(name, saveAs string, original, current, patched []byte) {
	file := backup.File{
		Path: p.inResources(name), Backup: "original/" + saveAs,
		Original: backup.SumBytes(original),
	}
	if !bytes.Equal(current, original) && !bytes.Equal(current, patched) {
		file.Patched = append(file.Patched, backup.SumBytes(current))
	}
	file.Patched = append(file.Patched, backup.SumBytes(patched))
	p.manifest.Files = append(p.manifest.Files, file)
	p.plan.put(p.inBackup(file.Backup), original)
	p.targets.put(name, patched)
}

func (p *planner) addExtras(files map[string][]byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		p.manifest.Extras = append(p.manifest.Extras, name)
		p.plan.put(p.inBackup(name), files[name])
	}
}

// addTestFiles puts the test into the backup folder, to be run from there.
func (p *planner) addTestFiles(route Route) error {
	fromTestFolder := func(name string) string { return "../../../" + p.inResources(name) }
	target := p.testTarget(fromTestFolder)
	if route == Hook {
		target.Host = fromTestFolder(p.Host)
	}
	const config = "test/target.json"
	p.manifest.Extras = append(p.manifest.Extras, config)
	p.plan.changes = append(p.plan.changes, txn.Change{Path: p.inBackup(config), Write: func(w io.Writer) error {
		return json.NewEncoder(w).Encode(map[string]any{
			"archive": target.Archive, "packages": target.Packages, "host": target.Host, "notDriven": p.plan.notDriven,
		})
	}})

	files := map[string][]byte{}
	err := fs.WalkDir(selftest.Files(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files["test/"+name], err = fs.ReadFile(selftest.Files(), name)
		}
		return err
	})
	p.addExtras(files)
	return err
}
