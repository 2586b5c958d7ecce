package asar_test

import (
	"errors"
	"io/fs"
	"maps"
	"testing"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
)

// FuzzHeader checks that any header is either refused with one of our errors,
// or can be walked and rewritten with no other file changing or appearing.
func FuzzHeader(f *testing.F) {
	const data = "aaaabbbbbb"
	f.Add(folder(file("a", 0, 4), `"d":`+folder(file("b", 4, 6), `"l":{"link":"a"}`), `"u":{"size":1,"unpacked":true}`))
	f.Add(folder(`"a":{"size":4,"offset":"0",`+integrity("aaaa", 4, "aaaa")+`}`, file("b", 1, 1), file(`\u0062`, 4, 6)))
	f.Add(folder(append(junk, file("a", 0, 10), file("..", 0, 1), `"l":{"link":"l/l"}`)...))
	f.Fuzz(func(t *testing.T, header string) {
		r, err := newReader(archive(header, data))
		if err != nil {
			wantRefusal(t, err)
			return
		}
		before := readable(t, r)
		for name, old := range before {
			if err := r.Verify(name, []byte(old)); err != nil {
				wantRefusal(t, err)
			}
			w, err := r.Replace(map[string][]byte{name: []byte("new")})
			if err != nil {
				wantRefusal(t, err)
				continue
			}
			after := open(t, written(t, w))
			fixtures.Check(t, after.Verify(name, []byte("new")))
			want := maps.Clone(before)
			want[name] = "new"
			if have := readable(t, after); !maps.Equal(have, want) {
				t.Errorf("after replacing %q: have %q, want %q", name, have, want)
			}
		}
	})
}

func wantRefusal(t *testing.T, err error) {
	t.Helper()
	for _, refusal := range []error{asar.ErrFormat, asar.ErrTruncated, asar.ErrLimit, asar.ErrIntegrity} {
		if errors.Is(err, refusal) {
			return
		}
	}
	t.Errorf("unexpected error: %v", err)
}

// readable returns the contents of the files that can be read, links aside.
func readable(t *testing.T, r *asar.Reader) map[string]string {
	t.Helper()
	files := map[string]string{}
	fixtures.Check(t, fs.WalkDir(r, ".", func(name string, d fs.DirEntry, err error) error {
		if data, err := fs.ReadFile(r, name); err == nil && d.Type().IsRegular() {
			files[name] = string(data)
		}
		return err
	}))
	return files
}
