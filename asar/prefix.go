package asar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The prefix is four little-endian words, left by two of Chromium's pickles:
// the constant 4, the size of the second pickle, the size of its payload, and
// the length of the string in it, which is the header.
const prefixSize = 16

var prefixStart = []byte{4, 0, 0, 0}

// readHeader returns the header of an archive, and the offset of its data.
func readHeader(r io.ReaderAt, size int64) (header []byte, dataStart int64, err error) {
	prefix := make([]byte, min(max(size, 0), prefixSize))
	if err := readAt(r, prefix, 0); err != nil {
		return nil, 0, err
	}
	if !bytes.HasPrefix(prefixStart, prefix[:min(len(prefix), len(prefixStart))]) {
		return nil, 0, fmt.Errorf("%w: it does not start like one", ErrFormat)
	}
	if len(prefix) < prefixSize {
		return nil, 0, fmt.Errorf("%w: it has only %d bytes", ErrTruncated, size)
	}

	word := func(i int) int64 { return int64(binary.LittleEndian.Uint32(prefix[4*i:])) }
	pickle, payload, length := word(1), word(2), word(3)
	dataStart = 8 + pickle
	switch {
	case payload+4 > pickle || length+4 > payload:
		return nil, 0, fmt.Errorf("%w: the lengths of its header disagree", ErrFormat)
	case dataStart > size:
		return nil, 0, fmt.Errorf("%w: its header needs %d bytes, and it has %d", ErrTruncated, dataStart, size)
	case length > MaxHeaderSize:
		return nil, 0, errHeaderSize
	}
	header = make([]byte, length)
	return header, dataStart, readAt(r, header, prefixSize)
}

var errHeaderSize = fmt.Errorf("%w: the header is larger than %d MiB", ErrLimit, MaxHeaderSize>>20)

// frame returns what goes before and after a header of the given length.
func frame(length int64) (prefix, padding []byte) {
	padded := (length + 3) &^ 3
	prefix = bytes.Clone(prefixStart)
	for _, word := range []int64{padded + 8, padded + 4, length} {
		prefix = binary.LittleEndian.AppendUint32(prefix, uint32(word))
	}
	return prefix, make([]byte, padded-length)
}

// readAt fills p from a part of r that is supposed to exist.
func readAt(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%w: it shrank while being read", ErrTruncated)
	}
	return err
}
