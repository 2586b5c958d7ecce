package jscheck

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"testing"
)

func decodeMappings(t *testing.T, mappings, generated string) (*sourceMap, error) {
	data, err := json.Marshal(map[string]any{"mappings": mappings, "names": []string{"a", "b"}})
	if err != nil {
		t.Fatal(err)
	}
	return decodeSourceMap(data, []byte(generated))
}

func TestDecodeSourceMap(t *testing.T) {
	m, err := decodeMappings(t, "AAAA,GAAgBC;;CACD", "重😀x\r\n\u2028yz")
	want := []mapping{{0, 0, 0, -1}, {7, 0, 16, 1}, {14, 1, 15, -1}}
	if err != nil || !slices.Equal(m.mappings, want) {
		t.Errorf("got %v, %v; want %v", m, err, want)
	}
	for _, bad := range []string{"A", "AAA!", "AAAg", "AAAAAA", "AADA", "DAAA", "AAAAE", ";AAAA", "AAAA,", "AAAggggggggB"} {
		if _, err := decodeMappings(t, bad, "x"); !errors.Is(err, errSourceMap) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func FuzzDecodeSourceMap(f *testing.F) {
	f.Add("AAAA,GAAgBC;;CACD", "重😀x\r\n\u2028yz")
	f.Add("+/////DAAA,AA+/////DA", "\xff")
	f.Fuzz(func(t *testing.T, mappings, generated string) {
		m, err := decodeMappings(t, mappings, generated)
		if err != nil {
			return
		}
		if !slices.IsSortedFunc(m.mappings, func(a, b mapping) int { return cmp.Compare(a.generated, b.generated) }) {
			t.Errorf("out of order: %v", m.mappings)
		}
		for _, at := range m.mappings {
			if int(at.generated) > len(generated) || at.line < 0 || at.column < 0 || int(at.name) >= len(m.names) {
				t.Errorf("out of range: %v", at)
			}
		}
	})
}
