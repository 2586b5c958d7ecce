package txn

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// resolve returns the native path of a change, after making sure that no name
// and no link takes it out of root.
func resolve(root string, change Change) (string, error) {
	outside := msg.Refuse("outside-install",
		msg.T("%s is a link, or leads out of the install", "%s 是链接，或指向安装目录之外", change.Path),
		msg.T("put the real file or folder there, then run this again", "请把它换成真实的文件或文件夹，然后重新运行"))
	local, err := filepath.Localize(change.Path)
	if err != nil {
		return "", outside
	}
	target := filepath.Join(root, local)

	dir := filepath.Dir(target)
	for _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist); _, err = os.Lstat(dir) {
		dir = filepath.Dir(dir)
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	if !Within(root, resolved) {
		return "", outside
	}

	switch info, err := os.Lstat(target); {
	case err != nil, info.IsDir() && change.Tree != "", info.Mode().IsRegular() && change.Tree == "":
		return target, nil
	case info.Mode()&fs.ModeSymlink != 0:
		return "", outside
	}
	return "", msg.Refuse("in-the-way",
		msg.T("%s is a folder where a file should be, or the reverse", "%s 的类型不对：文件和文件夹不能互相替换", change.Path),
		msg.T("move it away, then run this again", "请把它移走，然后重新运行"))
}

// Within reports whether the native path name is dir or lies under it.
func Within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

// Probe fails as [Commit] would if a folder cannot be written to, so that the
// caller can refuse before it does anything slow. It leaves nothing behind.
func Probe(root string, paths []string) error {
	for _, name := range paths {
		target, err := resolve(root, Change{Path: name})
		if err != nil {
			return err
		}
		if err := makeWay(target); err != nil {
			return err
		}
		err = os.Mkdir(target+newSuffix, 0o700)
		_ = discard(target)
		if err != nil {
			return err
		}
	}
	return nil
}

// Discard removes what a killed run has staged for paths.
func Discard(root string, paths ...string) {
	for _, name := range paths {
		if target, err := resolve(root, Change{Path: name}); err == nil {
			_ = discard(target)
		}
	}
}

// Sweep removes what a killed run staged beside the given paths and anywhere
// under the folder dir. Then it removes dir's empty folders, dir itself and its
// parent if they are empty, but never root. Whatever it cannot remove is left
// for the next run.
func Sweep(root string, paths []string, dir string) {
	var dirs []string
	_ = fs.WalkDir(os.DirFS(root), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case Target(name) != name:
			paths = append(slices.Clip(paths), Target(name))
		case entry.IsDir():
			dirs = append(dirs, name)
		}
		return nil
	})
	Discard(root, paths...)
	for _, name := range slices.Backward(append([]string{path.Dir(dir)}, dirs...)) {
		// The Tree field asks resolve for a real folder.
		if target, err := resolve(root, Change{Path: name, Tree: name}); err == nil && fault("rmdir", target) == nil {
			_ = os.Remove(target)
		}
	}
}

// discard removes the staged files of target. What it leaves does no harm: the
// next run tries again.
func discard(target string) (failure error) {
	for _, name := range []string{target + newSuffix, target + oldSuffix} {
		if _, err := os.Lstat(name); err == nil && fault("remove", name) == nil {
			failure = cmp.Or(failure, os.RemoveAll(name))
		}
	}
	return failure
}

// makeWay removes what an earlier run staged for target, so that the names can be used again.
func makeWay(target string) error {
	return outwait(func() error { return discard(target) }, target+newSuffix, target+oldSuffix)
}

// Target returns the name that a staged file stands for, for use in messages.
// Any other name is returned as it is.
func Target(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, newSuffix), oldSuffix)
}
