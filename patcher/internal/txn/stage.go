package txn

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// stage writes the next content of target beside it.
func stage(change Change, target string) error {
	staged := target + newSuffix
	switch {
	case change.Tree != "":
		return copyTree(change.Tree, staged, change.Patched)
	case change.Content != nil:
		if info, err := os.Stat(target); err == nil {
			return create(staged, info.Mode(), info, change.Content)
		}
		parent, err := os.Stat(filepath.Dir(target))
		if err != nil {
			return err
		}
		return create(staged, 0o644, parent, change.Content)
	}
	return nil
}

func stageLink(root, link, target string) error {
	from, err := resolve(root, Change{Path: link})
	if err != nil {
		return err
	}
	// Whoever has another name for the file may write into it.
	if !hasOneName(from) {
		return copyFile(from, target+newSuffix, nil)
	}
	return linkOrCopy(from, target+newSuffix)
}

// create writes and syncs a new file. Its mode and owner are set outright, so
// that a run under sudo or a strict umask leaves it readable by the app.
func create(name string, mode fs.FileMode, owner fs.FileInfo, content io.WriterTo) (err error) {
	if err := fault("create", name); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, f.Close()) }()

	if err := fault("write", name); err != nil {
		return err
	}
	if _, err := content.WriteTo(f); err != nil {
		return err
	}
	adopt(name, mode, owner)
	if err := fault("sync", name); err != nil {
		return err
	}
	return f.Sync()
}

// adopt is best effort: only root can give a file away, and some file systems
// have no modes.
func adopt(name string, mode fs.FileMode, owner fs.FileInfo) {
	chown(name, owner)
	_ = os.Chmod(name, mode)
}

func linkOrCopy(from, to string) error {
	if fault("link", to) == nil && os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to, nil)
}

// copyFile copies from's mode and owner, and its content unless data is given.
func copyFile(from, to string, data []byte) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	if data != nil {
		return create(to, info.Mode(), info, Bytes(data))
	}
	return create(to, info.Mode(), info, src)
}

func copyTree(from, to string, patched map[string][]byte) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		src, dst := filepath.Join(from, name), filepath.Join(to, name)
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			defer adopt(dst, info.Mode()|0o700, info)
			return os.Mkdir(dst, 0o700)
		case entry.Type()&fs.ModeSymlink != 0 && patched[name] == nil:
			target, err := os.Readlink(src)
			if err != nil {
				return err
			}
			defer chown(dst, info)
			return os.Symlink(target, dst)
		}
		return copyFile(src, dst, patched[name])
	})
}

// makeDirs is os.MkdirAll, but each new folder belongs to its parent's owner
// and is added to made.
func makeDirs(dir string, made *[]string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDirs(parent, made); err != nil {
		return err
	}
	owner, err := os.Stat(parent)
	if err != nil {
		return err
	}
	if err := fault("mkdir", dir); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	*made = append(*made, dir)
	adopt(dir, 0o755|owner.Mode()&fs.ModeSetgid, owner)
	syncDir(parent)
	return nil
}
