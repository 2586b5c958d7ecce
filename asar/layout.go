package asar

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// An extent is where a packed file lies in the data.
type extent struct{ start, end int64 }

// parseExtent takes the offset and size of a record, if Electron would.
func parseExtent(offset, size jsontext.Value) (extent, bool) {
	length, ok := parseSize(size)
	if !ok {
		return extent{}, false
	}
	start, err := strconv.ParseUint(text(offset), 10, 62) // leaves room for the sum
	return extent{int64(start), int64(start) + length}, err == nil
}

// parseSize takes a size if Electron would, which reads a signed 32-bit integer.
func parseSize(v jsontext.Value) (int64, bool) {
	if v.Kind() != '0' || len(v) > len("2147483647") {
		return 0, false
	}
	n, err := strconv.ParseUint(string(v), 10, 31)
	return int64(n), err == nil
}

// A layout tells an archive that was cut short from one with junk entries.
// Both have strays: files that the header places beyond the end of the data.
type layout struct {
	size   int64 // of the data
	reach  int64 // where the last file that is no stray ends
	strays []extent
}

func (l *layout) add(e extent) {
	if e.end <= l.size {
		l.reach = max(l.reach, e.end)
	} else if e.end > e.start {
		l.strays = append(l.strays, e)
	}
}

// checkWhole reports a cut. Packers lay files back to back, so a file lost to a
// cut starts where the surviving ones stop, or where another lost one ends.
// Junk lies on top of real files, or by itself somewhere past the end.
func (l *layout) checkWhole() error {
	slices.SortFunc(l.strays, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	for _, e := range l.strays {
		if e.start < l.reach {
			continue
		}
		_, followed := slices.BinarySearchFunc(l.strays, e.end, func(next extent, end int64) int {
			return cmp.Compare(next.start, end)
		})
		if e.start <= l.size || followed {
			return l.cut(e)
		}
	}
	return nil
}

// checkGrowth reports whether growing the data to size would give the new bytes
// to a stray. It backs up checkWhole, which can take a lone lost file for junk.
func (l *layout) checkGrowth(size int64) error {
	for _, e := range l.strays {
		if e.end <= size || l.reach <= e.start && e.start < size {
			return l.cut(e)
		}
	}
	return nil
}

func (l *layout) cut(e extent) error {
	return fmt.Errorf("%w: a file ends at byte %d of the data, which has %d", ErrTruncated, e.end, l.size)
}
