package jscheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A mapping ties a token of the generated code to its place in the original.
type mapping struct {
	generated    int32 // a byte offset
	line, column int32 // from 0; columns count UTF-16 units
	name         int32 // an index into names, or -1
}

type sourceMap struct {
	mappings []mapping // in the order of the generated code
	names    []string  // the original names of renamed identifiers
}

var errSourceMap = errors.New("malformed source map")

// decodeSourceMap reads the map, with one source, of the generated code.
func decodeSourceMap(data, generated []byte) (*sourceMap, error) {
	var file struct {
		Mappings string
		Names    []string
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, errors.Join(errSourceMap, err)
	}
	lines := lineStarts(generated)
	m := &sourceMap{names: file.Names}
	m.mappings = make([]mapping, 0, strings.Count(file.Mappings, ",")+len(lines))
	var line, column, name int
	for i, group := range strings.Split(file.Mappings, ";") {
		if group == "" {
			continue
		}
		if i >= len(lines) {
			return nil, errSourceMap
		}
		offset, rest := lines[i], generated[lines[i]:]
		if i+1 < len(lines) {
			rest = generated[offset:lines[i+1]]
		}
		for segment := range strings.SplitSeq(group, ",") {
			// Each field is a step from the one before: generated column, source, line, column, name.
			step, count := decodeSegment(segment)
			line, column, name = line+step[2], column+step[3], name+step[4]
			if count < 4 || min(step[0], line, column, name) < 0 || max(line, column) > math.MaxInt32 ||
				count == 5 && name >= len(m.names) {
				return nil, errSourceMap
			}
			size := utf16Prefix(rest, step[0])
			offset, rest = offset+size, rest[size:]
			next := mapping{int32(offset), int32(line), int32(column), -1}
			if count == 5 {
				next.name = int32(name)
			}
			m.mappings = append(m.mappings, next)
		}
	}
	return m, nil
}

// decodeSegment reads up to five base64 VLQ numbers. The count is 0 if the
// segment is malformed.
func decodeSegment(segment string) (fields [5]int, count int) {
	const (
		digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
		more   = 32
	)
	value, shift := 0, 0
	for i := range len(segment) {
		digit := strings.IndexByte(digits, segment[i])
		if digit < 0 || shift > 25 || count == len(fields) {
			return fields, 0
		}
		value |= digit &^ more << shift
		shift += 5
		if digit&more == 0 {
			fields[count] = value >> 1
			if value&1 != 0 {
				fields[count] = -fields[count]
			}
			value, shift, count = 0, 0, count+1
		}
	}
	if shift != 0 {
		return fields, 0
	}
	return fields, count
}

// find returns the last mapping at or before a generated offset, or else one
// for the start of the original.
func (m *sourceMap) find(generated int) mapping {
	i := sort.Search(len(m.mappings), func(i int) bool { return int(m.mappings[i].generated) > generated })
	if i == 0 {
		return mapping{name: -1}
	}
	return m.mappings[i-1]
}

// originalName undoes esbuild's renaming (error2 for a shadowing error) of the
// identifier at a generated offset.
func (m *sourceMap) originalName(generated int, name string) string {
	if at := m.find(generated); int(at.generated) == generated && at.name >= 0 {
		return m.names[at.name]
	}
	return name
}

// lineStarts returns the offset of each line, as JavaScript counts them.
func lineStarts(text []byte) []int {
	starts := []int{0}
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if isLineEnd(r) && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			starts = append(starts, i+size)
		}
		i += size
	}
	return starts
}

// utf16Prefix returns the size in bytes of the first UTF-16 units of text.
func utf16Prefix(text []byte, units int) int {
	i := 0
	for units > 0 && i < len(text) {
		r, size := utf8.DecodeRune(text[i:])
		i, units = i+size, units-utf16.RuneLen(r)
	}
	return i
}
