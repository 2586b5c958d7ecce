package asar

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// An index is the tree of names in a header.
type index struct {
	root    node
	folders [][]node // each folder's children, sorted by name
}

// A node is a file, folder or link.
type node struct {
	name string
	// For a file, its record in the header; for a link, its target there. For
	// a folder, start is its place in index.folders.
	span
	seq      uint32 // the order in the header
	kind     kind
	unpacked bool
}

type kind uint8

const (
	kindFile kind = iota
	kindFolder
	kindLink
)

func (n *node) mode() fs.FileMode {
	return [...]fs.FileMode{kindFile: 0o444, kindFolder: fs.ModeDir | 0o555, kindLink: fs.ModeSymlink | 0o777}[n.kind]
}

func (x *index) children(folder *node) []node { return x.folders[folder.start] }

// child returns the named entry of folder, or nil.
func (x *index) child(folder *node, name string) *node {
	children := x.children(folder)
	i, found := slices.BinarySearchFunc(children, name, func(n node, name string) int {
		return strings.Compare(n.name, name)
	})
	if !found {
		return nil
	}
	return &children[i]
}

// An indexer builds an index in one pass over a header.
type indexer struct {
	scanner
	index
	header  []byte
	layout  *layout
	pending []node // the children met so far of the folders still open
	entries uint32
	keys    int
}

// newIndex indexes header, and tells layout of each packed file.
func newIndex(header []byte, layout *layout) (index, error) {
	x := indexer{scanner: newScanner(header, span{0, uint32(len(header))}), header: header, layout: layout}
	x.folders = [][]node{nil} // shared by all empty folders
	root, err := x.entry(".", 0)
	switch {
	case errors.Is(err, ErrLimit):
		return index{}, err
	case err != nil:
		return index{}, fmt.Errorf("%w: its header is not JSON: %w", ErrFormat, err)
	case root.kind != kindFolder:
		return index{}, fmt.Errorf("%w: its header lists no files", ErrFormat)
	}
	if _, err := x.ReadToken(); !errors.Is(err, io.EOF) {
		return index{}, fmt.Errorf("%w: its header goes on after the JSON", ErrFormat)
	}
	x.root = root
	return x.index, nil
}

// entry reads the record of an entry that lies inside depth folders.
func (x *indexer) entry(name string, depth int) (node, error) {
	var size, offset, link span
	n := node{name: name, seq: x.entries}
	record, err := x.object(func(key string) (err error) {
		if x.keys++; x.keys > MaxKeys {
			return fmt.Errorf("%w: the header has more than %d keys", ErrLimit, MaxKeys)
		}
		if key == "files" {
			n.kind = kindFile
			if x.PeekKind() == '{' {
				n.kind = kindFolder
				n.start, err = x.folder(depth)
				return err
			}
		}
		value, err := x.value()
		switch key {
		case "size":
			size = value
		case "offset":
			offset = value
		case "link":
			link = value
		case "unpacked":
			n.unpacked = value.in(x.header).Kind() == 't'
		}
		return err
	})
	switch {
	case err != nil:
		return node{}, err
	case link != span{}:
		n.kind, n.span = kindLink, link
	case n.kind == kindFile:
		n.span = record
		if !n.unpacked {
			if e, ok := parseExtent(offset.in(x.header), size.in(x.header)); ok {
				x.layout.add(e)
			}
		}
	}
	return n, nil
}

// folder reads a "files" object, and returns its place in x.folders.
func (x *indexer) folder(depth int) (uint32, error) {
	if depth > MaxDepth {
		return 0, fmt.Errorf("%w: folders nest more than %d deep", ErrLimit, MaxDepth)
	}
	mark := len(x.pending)
	_, err := x.object(func(name string) error {
		if x.entries++; x.entries > MaxEntries {
			return fmt.Errorf("%w: the archive has more than %d entries", ErrLimit, MaxEntries)
		}
		n, err := x.entry(name, depth+1)
		if isElement(name) {
			x.pending = append(x.pending, n)
		}
		return err
	})
	if err != nil {
		return 0, err
	}

	// Of entries with one name, the last in the header sorts first and is kept.
	children := x.pending[mark:]
	slices.SortFunc(children, func(a, b node) int {
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(b.seq, a.seq))
	})
	children = slices.CompactFunc(children, func(a, b node) bool { return a.name == b.name })

	x.pending = x.pending[:mark]
	if len(children) == 0 {
		return 0, nil
	}
	x.folders = append(x.folders, slices.Clone(children))
	return uint32(len(x.folders) - 1), nil
}

// isElement reports whether name is one element of a path on every system.
func isElement(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\\\x00")
}
