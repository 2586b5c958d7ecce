package asar

import (
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

var _ interface {
	fs.ReadDirFS
	fs.ReadLinkFS
	fs.StatFS
} = (*Reader)(nil)

// Open opens the named file or folder. An unpacked file is read to its real
// end, whatever size the header gives. Reading does not check a file against
// its integrity record: see [Reader.Verify].
func (r *Reader) Open(name string) (fs.File, error) {
	rec, err := r.find("open", name)
	if err != nil {
		return nil, err
	}
	info := rec.info(name)
	switch {
	case info.IsDir():
		return &folder{info, r.list(rec.node, rec.Path)}, nil
	case !rec.Unpacked:
		return &packedFile{io.NewSectionReader(r.src, r.dataStart+rec.data.start, rec.Size), info}, nil
	case r.unpacked == nil:
		return nil, pathError("open", name, fs.ErrNotExist)
	}
	file, err := r.unpacked.Open(rec.Path)
	if err != nil {
		return nil, err
	}
	return &unpackedFile{file, info}, nil
}

// Stat describes the named file or folder from the header alone.
func (r *Reader) Stat(name string) (fs.FileInfo, error) {
	rec, err := r.find("stat", name)
	if err != nil {
		return nil, err
	}
	return rec.info(name), nil
}

// Lstat is like [Reader.Stat], but describes a link itself.
func (r *Reader) Lstat(name string) (fs.FileInfo, error) {
	n, resolved, err := r.resolve(name, false)
	if err != nil {
		return nil, pathError("lstat", name, err)
	}
	rec, err := r.record(n, resolved)
	if err != nil {
		return nil, pathError("lstat", name, err)
	}
	return rec.info(name), nil
}

// ReadLink returns the target of the named link. The header gives it from the
// root; ReadLink gives it from the link's folder, as other file systems do.
func (r *Reader) ReadLink(name string) (string, error) {
	n, resolved, err := r.resolve(name, false)
	if err != nil {
		return "", pathError("readlink", name, err)
	}
	if n.kind != kindLink {
		return "", pathError("readlink", name, fs.ErrInvalid)
	}
	target, err := r.target(n)
	if err != nil {
		return "", pathError("readlink", name, err)
	}
	return path.Join(strings.Repeat("../", strings.Count(resolved, "/")), target), nil
}

// ReadDir lists the named folder, sorted by name.
func (r *Reader) ReadDir(name string) ([]fs.DirEntry, error) {
	n, resolved, err := r.resolve(name, true)
	if err != nil {
		return nil, pathError("readdir", name, err)
	}
	if n.kind != kindFolder {
		return nil, pathError("readdir", name, errNotFolder)
	}
	return r.list(n, resolved), nil
}

func (r *Reader) list(n *node, resolved string) []fs.DirEntry {
	children := r.index.children(n)
	parent := &location{r, resolved}
	entries := make([]dirEntry, len(children)) // one allocation, not one each
	list := make([]fs.DirEntry, len(children))
	for i := range children {
		entries[i] = dirEntry{parent, &children[i]}
		list[i] = &entries[i]
	}
	return list
}

type location struct {
	reader *Reader
	path   string
}

type dirEntry struct {
	parent *location
	node   *node
}

func (d *dirEntry) Name() string      { return d.node.name }
func (d *dirEntry) IsDir() bool       { return d.node.kind == kindFolder }
func (d *dirEntry) Type() fs.FileMode { return d.node.mode().Type() }
func (d *dirEntry) Info() (fs.FileInfo, error) {
	return d.parent.reader.Lstat(path.Join(d.parent.path, d.node.name))
}

type fileInfo struct {
	name string
	size int64
	mode fs.FileMode
}

// info describes rec under the name by which it was found.
func (rec record) info(name string) fileInfo {
	return fileInfo{path.Base(name), rec.Size, rec.node.mode()}
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) Sys() any           { return nil }

type packedFile struct {
	*io.SectionReader
	info fileInfo
}

func (f *packedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *packedFile) Close() error               { return nil }

type unpackedFile struct {
	fs.File
	info fileInfo
}

func (f *unpackedFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type folder struct {
	info   fileInfo
	unread []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *folder) Close() error               { return nil }
func (f *folder) Read([]byte) (int, error)   { return 0, pathError("read", f.info.name, errIsFolder) }

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	list := f.unread[:n:n]
	f.unread = f.unread[n:]
	return list, nil
}
