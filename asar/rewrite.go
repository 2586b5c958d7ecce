package asar

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
)

// A Rewrite is an archive with some files replaced, ready to be written. It
// reads from its [Reader], which must stay open, and is safe for concurrent use.
type Rewrite struct {
	reader *Reader
	header [][]byte // stretches of the old header, with the new values between
	bodies [][]byte // to follow the old data
}

// An edit replaces one value in the header.
type edit struct {
	old span
	new []byte
}

// Replace plans a copy of the archive in which the named files, which must
// exist, have new contents. The caller must not change these afterwards. The
// same input always gives the same bytes.
//
// A name that leads through links replaces the file it ends at; two names that
// end at one file must bring the same contents. Files that only share an offset
// are separate. For an unpacked file only the header changes, and the caller
// writes the file itself.
//
// The old contents stay in the copy, unused, so start from the original archive
// each time.
func (r *Reader) Replace(files map[string][]byte) (*Rewrite, error) {
	w := &Rewrite{reader: r}
	var edits []edit
	end := r.layout.size
	replacedAs := map[*node]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data := files[name]
		rec, err := r.findFile("replace", name)
		if err != nil {
			return nil, err
		}
		if other, ok := replacedAs[rec.node]; ok {
			if !bytes.Equal(data, files[other]) {
				return nil, pathError("replace", name, fmt.Errorf("%s is the same file, and was given other contents", other))
			}
			continue
		}
		replacedAs[rec.node] = name

		described, err := r.describe(rec, data)
		if err != nil {
			return nil, pathError("replace", name, err)
		}
		edits = append(edits, described...)
		if !rec.Unpacked {
			edits = append(edits, edit{rec.offset, fmt.Appendf(nil, `"%d"`, end)})
			w.bodies = append(w.bodies, data)
			end += int64(len(data))
		}
	}
	if err := r.layout.checkGrowth(end); err != nil {
		return nil, err
	}
	if w.header = splice(r.header, edits); length(w.header) > MaxHeaderSize {
		return nil, errHeaderSize
	}
	return w, nil
}

// describe returns the edits that give rec the size and hashes of data.
func (r *Reader) describe(rec record, data []byte) ([]edit, error) {
	if len(data) > math.MaxInt32 {
		return nil, fmt.Errorf("%w: Electron cannot read a file of 2 GiB or more", ErrLimit)
	}
	var edits []edit
	sums, err := r.integrity(rec)
	if sums != nil {
		edits, err = sums.edits(data)
	}
	return append(edits, edit{rec.size, fmt.Appendf(nil, "%d", len(data))}), err
}

// splice returns the edited header in parts, which spares a copy of it.
func splice(header []byte, edits []edit) (parts [][]byte) {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.old.start, b.old.start) })
	var at uint32
	for _, e := range edits {
		parts = append(parts, header[at:e.old.start], e.new)
		at = e.old.end
	}
	return append(parts, header[at:])
}

// HeaderHash returns what [Reader.HeaderHash] will for the new archive.
func (w *Rewrite) HeaderHash() string { return hash(w.header...) }

// Size returns the length of the new archive.
func (w *Rewrite) Size() int64 { return length(w.head()) + w.reader.layout.size + length(w.bodies) }

// WriteTo writes the new archive to dst, and may be called more than once. Every
// byte goes through dst.Write. A later Sync is shortest if dst is an [os.File],
// or a wrapper that keeps its SyscallConn method.
func (w *Rewrite) WriteTo(dst io.Writer) (int64, error) {
	dst = withWriteback(dst, w.Size())
	head, err := write(dst, w.head())
	if err != nil {
		return head, err
	}
	data, err := copyData(dst, w.reader.src, w.reader.dataStart, w.reader.layout.size)
	if err != nil {
		return head + data, err
	}
	bodies, err := write(dst, w.bodies)
	return head + data + bodies, err
}

// head returns all that goes before the data.
func (w *Rewrite) head() [][]byte {
	prefix, padding := frame(length(w.header))
	return slices.Concat([][]byte{prefix}, w.header, [][]byte{padding})
}

func length(parts [][]byte) (n int64) {
	for _, part := range parts {
		n += int64(len(part))
	}
	return n
}

func write(dst io.Writer, parts [][]byte) (written int64, err error) {
	for _, part := range parts {
		n, err := dst.Write(part)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// copyData copies size bytes from offset in src. It does not leave that to the
// kernel: the data moves by a few bytes, which rules out cloning, and then
// copy_file_range takes twice as long as this loop on ext4.
func copyData(dst io.Writer, src io.ReaderAt, offset, size int64) (written int64, err error) {
	buf := make([]byte, min(size, 1<<20))
	for written < size {
		chunk := buf[:min(size-written, int64(len(buf)))]
		if err := readAt(src, chunk, offset+written); err != nil {
			return written, err
		}
		n, err := dst.Write(chunk)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
