package pack

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"strings"
)

// Plugin returns the name and content of the package that DSH installs itself:
// the repository's plugin folder and its licence, laid out as npm packs them.
func Plugin(repository fs.FS) (name string, archive []byte, err error) {
	var files []File
	add := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(repository, path)
		files = append(files, File{"package/" + strings.TrimPrefix(path, "plugin/"), 0o644, data})
		return err
	}
	manifest, err := fs.ReadFile(repository, "plugin/package.json")
	var described struct{ Name, Version string }
	if err := cmp.Or(err, json.Unmarshal(manifest, &described), fs.WalkDir(repository, "plugin", add), fs.WalkDir(repository, "LICENSE", add)); err != nil {
		return "", nil, err
	}
	archive, err = TarGz(files)
	return described.Name + "-plugin-" + described.Version + ".tgz", archive, err
}
