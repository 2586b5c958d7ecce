package asar_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
)

// archive frames a hand-written header and its data.
func archive(header, data string) []byte { return []byte(fixtures.Frame(header, data)) }

func words(values ...int) []byte { return []byte(fixtures.Words(values...)) }

// folder returns the record of a folder, given its entries as `"name":record`.
func folder(entries ...string) string { return `{"files":{` + strings.Join(entries, ",") + `}}` }

// file returns the entry of a packed file without integrity.
func file(name string, offset, size int64) string {
	return fmt.Sprintf(`"%s":{"size":%d,"offset":"%d"}`, name, size, offset)
}

// integrity returns the member that describes data as the given blocks.
func integrity(data string, blockSize int, blocks ...string) string {
	sums := make([]string, len(blocks))
	for i, block := range blocks {
		sums[i] = `"` + sum(block) + `"`
	}
	return fmt.Sprintf(`"integrity":{"algorithm":"SHA256","hash":"%s","blockSize":%d,"blocks":[%s]}`,
		sum(data), blockSize, strings.Join(sums, ","))
}

func sum(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

func newReader(b []byte) (*asar.Reader, error) {
	return asar.NewReader(bytes.NewReader(b), int64(len(b)), nil)
}

func open(t testing.TB, b []byte) *asar.Reader {
	t.Helper()
	r, err := newReader(b)
	fixtures.Check(t, err)
	return r
}

// written returns the bytes of w, after checking what it promised about them.
func written(t testing.TB, w *asar.Rewrite) []byte {
	t.Helper()
	var out bytes.Buffer
	n, err := w.WriteTo(&out)
	fixtures.Check(t, err)
	equal(t, "count", n, int64(out.Len()))
	equal(t, "size", w.Size(), n)
	length := binary.LittleEndian.Uint32(out.Bytes()[12:])
	equal(t, "header hash", w.HeaderHash(), sum(string(out.Bytes()[16:16+length])))
	return out.Bytes()
}

func rewrite(t testing.TB, r *asar.Reader, files map[string]string) []byte {
	t.Helper()
	w, err := r.Replace(bodies(files))
	fixtures.Check(t, err)
	return written(t, w)
}

func openFile(t testing.TB, name string) *asar.ReadCloser {
	t.Helper()
	r, err := asar.OpenReader(name)
	fixtures.Check(t, err)
	t.Cleanup(func() { fixtures.Check(t, r.Close()) })
	return r
}

func writeFile(t testing.TB, name, data string) {
	t.Helper()
	fixtures.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	fixtures.Check(t, os.WriteFile(name, []byte(data), 0o644))
}

// wantFiles checks that each file has the given contents, size and integrity.
func wantFiles(t testing.TB, r *asar.Reader, files map[string]string) {
	t.Helper()
	for name, want := range files {
		have, err := fs.ReadFile(r, name)
		fixtures.Check(t, err)
		entry, err := r.Entry(name)
		fixtures.Check(t, err)
		if string(have) != want || entry.Size != int64(len(want)) {
			t.Errorf("%s holds %.20q and has size %d; want %.20q", name, have, entry.Size, want)
		}
		fixtures.Check(t, r.Verify(name, have))
	}
}

func bodies(files map[string]string) map[string][]byte {
	m := map[string][]byte{}
	for name, data := range files {
		m[name] = []byte(data)
	}
	return m
}

func equal[T comparable](t testing.TB, what string, have, want T) {
	t.Helper()
	if have != want {
		t.Errorf("%s:\nhave %v\nwant %v", what, have, want)
	}
}

// wantErr checks that err wraps want, or is nil if want is.
func wantErr(t testing.TB, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: error is %v, want %v", what, err, want)
	}
}
