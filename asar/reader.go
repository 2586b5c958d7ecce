package asar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A Reader is a read-only file system over an archive. Its methods follow
// links, except for ReadLink and Lstat, and are safe for concurrent use.
type Reader struct {
	src       io.ReaderAt
	unpacked  fs.FS
	header    []byte
	dataStart int64
	layout    layout
	index     index
}

// NewReader reads the header of the archive in r, which has the given size.
// Unpacked files are read from unpacked; if that is nil, they fail to open
// with [fs.ErrNotExist].
func NewReader(r io.ReaderAt, size int64, unpacked fs.FS) (*Reader, error) {
	header, dataStart, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	layout := layout{size: size - dataStart}
	index, err := newIndex(header, &layout)
	if err != nil {
		return nil, err
	}
	if err := layout.checkWhole(); err != nil {
		return nil, err
	}
	return &Reader{r, unpacked, header, dataStart, layout, index}, nil
}

// A ReadCloser is a [Reader] that must be closed after use.
type ReadCloser struct {
	Reader
	file *os.File
}

// OpenReader opens the archive in the named file. Its unpacked files are read
// from the folder name+".unpacked".
func OpenReader(name string) (*ReadCloser, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	var r *Reader
	info, err := file.Stat()
	if err == nil {
		r, err = NewReader(file, info.Size(), os.DirFS(name+".unpacked"))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &ReadCloser{*r, file}, nil
}

// Close closes the archive. Its files and rewrites can no longer be read.
func (rc *ReadCloser) Close() error { return rc.file.Close() }

// HeaderHash returns the SHA-256 of the header in lower-case hex, which is what
// an app with Electron's integrity fuse pins.
func (r *Reader) HeaderHash() string { return hash(r.header) }

// An Entry describes a file or folder.
type Entry struct {
	// Path is the name with every link resolved. It satisfies [fs.ValidPath],
	// and for an unpacked file [filepath.IsLocal] too.
	Path string
	// Size is a file's length as the header gives it. An unpacked file's real
	// length may differ.
	Size int64
	// Unpacked reports that the entry lies at Path in the folder beside the archive.
	Unpacked bool
}

// Entry describes the named file or folder.
func (r *Reader) Entry(name string) (Entry, error) {
	rec, err := r.find("stat", name)
	return rec.Entry, err
}

// A record is what the header says about an entry.
type record struct {
	Entry
	node                    *node
	data                    extent // of a packed file
	size, offset, integrity span
}

// find returns the record of the file or folder that name leads to.
func (r *Reader) find(op, name string) (record, error) {
	var rec record
	n, resolved, err := r.resolve(name, true)
	if err == nil {
		rec, err = r.record(n, resolved)
	}
	return rec, pathError(op, name, err)
}

// findFile is like find, but refuses a folder.
func (r *Reader) findFile(op, name string) (record, error) {
	rec, err := r.find(op, name)
	if err == nil && rec.node.kind != kindFile {
		err = pathError(op, name, errIsFolder)
	}
	return rec, err
}

// record parses the record of n, whose path is resolved.
func (r *Reader) record(n *node, resolved string) (record, error) {
	rec := record{Entry: Entry{Path: resolved, Unpacked: n.unpacked}, node: n}
	if n.kind != kindFile {
		return rec, nil
	}
	err := members(r.header, n.span, map[string]*span{"size": &rec.size, "offset": &rec.offset, "integrity": &rec.integrity})
	if err != nil {
		return record{}, err
	}
	var ok bool
	if n.unpacked {
		rec.Size, ok = parseSize(rec.size.in(r.header))
		if !filepath.IsLocal(resolved) {
			return record{}, fmt.Errorf("%w: no unpacked file can have this name here", ErrFormat)
		}
	} else {
		rec.data, ok = parseExtent(rec.offset.in(r.header), rec.size.in(r.header))
		rec.Size = rec.data.end - rec.data.start
	}
	switch {
	case !ok:
		return record{}, fmt.Errorf("%w: the file has no usable size or offset", ErrFormat)
	case rec.Size > 0 && rec.data.end > r.layout.size:
		return record{}, r.layout.cut(rec.data)
	}
	return rec, nil
}

// resolve returns the node at name, and its path without links. It follows a
// link in the last element only if asked to.
func (r *Reader) resolve(name string, followLast bool) (*node, string, error) {
	if !fs.ValidPath(name) {
		return nil, "", fs.ErrInvalid
	}
	n, links := &r.index.root, 0
	for at := 0; name != "."; {
		element, rest, more := strings.Cut(name[at:], "/")
		if n.kind != kindFolder {
			return nil, "", fs.ErrNotExist
		}
		if n = r.index.child(n, element); n == nil {
			return nil, "", fs.ErrNotExist
		}
		switch {
		case n.kind == kindLink && (more || followLast):
			if links++; links > MaxLinks {
				return nil, "", fmt.Errorf("%w: more than %d links to follow", ErrLimit, MaxLinks)
			}
			target, err := r.target(n)
			if err != nil {
				return nil, "", err
			}
			n, name, at = &r.index.root, path.Join(target, rest), 0
		case more:
			at += len(element) + 1
		default:
			return n, name, nil
		}
	}
	return n, name, nil
}

// target returns the name that a link points to.
func (r *Reader) target(link *node) (string, error) {
	value := link.in(r.header)
	if string(value) == `""` {
		return ".", nil
	}
	// Archives packed on Windows have backslashes here.
	target := strings.ReplaceAll(text(value), `\`, "/")
	if !fs.ValidPath(target) {
		return "", fmt.Errorf("%w: the link leads out of the archive", fs.ErrNotExist)
	}
	return target, nil
}

var (
	errIsFolder  = errors.New("is a folder")
	errNotFolder = errors.New("not a folder")
)

// pathError adds an operation and a name to err, unless it is nil.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
