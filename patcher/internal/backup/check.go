package backup

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
)

// A Checked is a manifest's file, with what is on disk now.
type Checked struct {
	File
	// Now and Saved are the sums of the file in the install and of its
	// backup. They are empty if the file is missing.
	Now, Saved string
}

// Ours reports whether the file in the install is exactly what we wrote.
func (c Checked) Ours() bool { return slices.Contains(c.Patched, c.Now) }

// Pending reports whether the file has yet to get its latest content: it is
// the original, or what we wrote before an upgrade.
func (c Checked) Pending() bool {
	return c.Now == c.Original || c.Ours() && c.Now != c.Patched[len(c.Patched)-1]
}

// Check reads every file of the manifest, and its backup.
func (m *Manifest) Check(resources fs.FS) ([]Checked, error) {
	checked := make([]Checked, len(m.Files))
	var group errgroup.Group
	group.SetLimit(4)
	for i, file := range m.Files {
		checked[i].File = file
		for name, sum := range map[string]*string{file.Path: &checked[i].Now, path.Join(Folder, file.Backup): &checked[i].Saved} {
			group.Go(func() (err error) {
				if *sum, err = SumFile(resources, name); errors.Is(err, fs.ErrNotExist) {
					return nil
				}
				return err
			})
		}
	}
	return checked, group.Wait()
}

// SumFile returns the [Sum] of a regular file.
func SumFile(fsys fs.FS, name string) (string, error) {
	// Reading a device or a pipe might never end.
	if info, err := fs.Stat(fsys, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	f, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return Sum(bufio.NewReaderSize(struct{ io.Reader }{f}, 256<<10))
}
