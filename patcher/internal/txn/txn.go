// Package txn is the program's only writer. It changes several files under one
// root so that each is whole at every moment, and they change in a known order.
//
// New contents are staged beside their targets and synced, then renamed into
// place. An error undoes the renames made so far. A killed run leaves a prefix
// of its changes in place, and staged files that [Sweep] removes.
package txn

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// A target's next content is staged under its name plus newSuffix. Its last
// content is kept under oldSuffix until the transaction ends.
const (
	newSuffix = ".retry-five-new"
	oldSuffix = ".retry-five-old"
)

// A Change gives one path its next content. With none of Content, Link and Tree
// set, it removes the path. A file that is replaced keeps its mode and owner.
type Change struct {
	// Path is slash-separated and relative to the root, like Link.
	Path string
	// Content is written beside those of the other changes.
	Content Content
	// Link names a file that we never write in place. Path becomes a hard link
	// to it, or a copy if it has another name or the file system has no links.
	Link string
	// Tree makes Path a folder: a copy of the one at this native path, except
	// for the files that Patched holds.
	Tree    string
	Patched map[string][]byte
}

// Content is what a file will hold. It may be written more than once.
type Content interface {
	io.WriterTo
	Size() int64
}

// Bytes is a [Content] in memory.
type Bytes []byte

// Size returns the length of b.
func (b Bytes) Size() int64 { return int64(len(b)) }

// WriteTo writes b to w.
func (b Bytes) WriteTo(w io.Writer) (int64, error) { return bytes.NewReader(b).WriteTo(w) }

// Put returns a change that gives path the content data.
func Put(path string, data []byte) Change { return Change{Path: path, Content: Bytes(data)} }

// Size returns the room that the changes' contents need.
func Size(changes []Change) (size int64) {
	for _, change := range changes {
		if change.Content != nil {
			size += change.Content.Size()
		}
	}
	return size
}

func (c Change) removes() bool { return c.Content == nil && c.Link == "" && c.Tree == "" }

// Commit makes the changes in order. Once the new contents are staged it
// calls ready, the last chance to back out. If Commit fails, everything is as
// it was, but for a staged file that another program holds.
//
// The caller holds the [Lock], and root has no links in it.
func Commit(root string, changes []Change, ready func() error) (err error) {
	targets := make([]string, len(changes))
	for i, change := range changes {
		if targets[i], err = resolve(root, change); err != nil {
			return err
		}
	}

	var made []string
	defer func() {
		for _, target := range targets {
			_ = discard(target)
		}
		if err != nil {
			for _, dir := range slices.Backward(made) {
				_ = os.Remove(dir)
			}
		}
	}()
	for i, change := range changes {
		if err := makeWay(targets[i]); err != nil {
			return err
		}
		if !change.removes() {
			if err := makeDirs(filepath.Dir(targets[i]), &made); err != nil {
				return err
			}
		}
	}

	var staging errgroup.Group
	staging.SetLimit(32) // Each holds a file open, and macOS allows 256.
	for i, change := range changes {
		staging.Go(func() error { return stage(change, targets[i]) })
	}
	if err := staging.Wait(); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	// Windows cannot delete a link to a file that is in use, so links wait
	// until nobody wants to back out.
	for i, change := range changes {
		if change.Link != "" {
			if err := stageLink(root, change.Link, targets[i]); err != nil {
				return err
			}
		}
	}
	return swapAll(changes, targets)
}

func swapAll(changes []Change, targets []string) error {
	var undos []func() error
	for i, target := range targets {
		last := i == len(targets)-1
		if err := swap(changes[i], target, last, &undos); err != nil {
			for _, undo := range slices.Backward(undos) {
				// Stopping at a failed undo leaves a prefix, as a kill would.
				if undoErr := undo(); undoErr != nil {
					return errors.Join(err, undoErr)
				}
			}
			return err
		}
		// Keeps the order across a power cut too.
		if dir := filepath.Dir(target); last || dir != filepath.Dir(targets[i+1]) {
			syncDir(dir)
		}
	}
	return nil
}

// swap makes one staged change, and adds the way back to undos.
func swap(change Change, target string, last bool, undos *[]func() error) error {
	staged, old := target+newSuffix, target+oldSuffix
	move := func(from, to, undoFrom, undoTo string) error {
		err := rename(from, to)
		if err == nil {
			*undos = append(*undos, func() error { return rename(undoFrom, undoTo) })
		}
		return err
	}

	_, err := os.Lstat(target)
	switch exists := err == nil; {
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return err
	case exists && !change.removes() && change.Tree == "":
		// One rename replaces a file, so it is never missing. Nothing can
		// fail after the last change, which therefore needs no way back.
		if !last {
			if err := linkOrCopy(target, old); err != nil {
				return err
			}
		}
		return move(staged, target, old, target)
	case exists:
		if err := move(target, old, old, target); err != nil {
			return err
		}
	}
	if change.removes() {
		return nil
	}
	return move(staged, target, target, staged)
}

func rename(from, to string) error {
	if err := fault("rename", from); err != nil {
		return err
	}
	return outwait(func() error { return os.Rename(from, to) }, from, to)
}

// syncDir is best effort: Windows and some file systems cannot sync a folder.
func syncDir(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}
