package backup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// In returns the path of the backup folder, given that of the resources folder.
func In(resources string) string { return path.Join(resources, folderName) }

func (f *Folder) path(name string) string { return path.Join(In(f.resources), name) }

// From returns the path that leads to name from the folder's own subfolder dir.
func (f *Folder) From(dir, name string) string { return relative(f.path(dir), name) }

func (f *Folder) fromResources(name string) string { return relative(f.resources, name) }

func relative(dir, name string) string {
	rel, _ := filepath.Rel(dir, name) // Both start at the root.
	return filepath.ToSlash(rel)
}

// spell returns a path as the manifest has it: from the resources folder or,
// for a file that a link has taken out of there, from the root.
func (f *Folder) spell(name string) string {
	if rel := f.fromResources(name); !strings.HasPrefix(rel, "../") {
		return rel
	}
	return name
}

// locate undoes spell, and follows links that stay in the install.
func (f *Folder) locate(spelled string, loaded []string) string {
	names := []string{path.Join(f.resources, spelled), spelled}
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(loaded, name) }); i >= 0 {
		return names[i]
	}
	for _, name := range names {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(f.root, name)); err == nil {
			if rel, err := filepath.Rel(f.root, resolved); err == nil && filepath.IsLocal(rel) {
				return filepath.ToSlash(rel)
			}
			return name
		}
	}
	return names[0]
}
