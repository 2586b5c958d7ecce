package install

import (
	"io/fs"
	"os"
	"path"
	"slices"

	"dsh-retry-five/asar"
)

// Salvage returns what can be read of an install that [Install.Open] refuses.
// It may hold any number of modules, or none, and need not be closed.
func (in *Install) Salvage() *Contents {
	c := new(Contents)
	if in.Checkout {
		_ = c.addSources(in)
		return c
	}
	_, _ = c.addApp(in), c.addBeside(in)
	_ = c.Close()
	c.Archive = nil
	return c
}

// HarnessPackages names, without their scope, the harness's packages in the
// places where the known apps keep them. It passes over what it cannot read.
func (in *Install) HarnessPackages() (names []string) {
	trees := []fs.FS{os.DirFS(in.Path(in.Resources))}
	if file, err := asar.OpenReader(in.Path(in.Archive)); err == nil {
		defer file.Close()
		trees = append(trees, &file.Reader)
	}
	for _, tree := range trees {
		for _, above := range []string{".", "*"} {
			found, _ := fs.Glob(tree, path.Join(above, nodeModules, scope+"*"))
			for _, dir := range found {
				names = append(names, path.Base(dir))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
