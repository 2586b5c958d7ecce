package asar_test

import (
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

// app returns an archive of files of one size, ten to a folder.
func app(files int, size int64) []byte {
	sums := integrity("", blockSize, "")
	var packages []string
	for p := range files / 10 {
		var entries []string
		for i := range 10 {
			entries = append(entries, fmt.Sprintf(`"module-%d.js":{"size":%d,"offset":"%d",%s}`, i, size, int64(10*p+i)*size, sums))
		}
		packages = append(packages, fmt.Sprintf(`"package-%d":%s`, p, folder(entries...)))
	}
	return archive(folder(packages...), strings.Repeat("x", files*int(size)))
}

func BenchmarkNewReader(b *testing.B) {
	for _, files := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			archive := app(files, 1)
			b.SetBytes(int64(len(archive)))
			b.ReportAllocs()
			for b.Loop() {
				open(b, archive)
			}
		})
	}
}

func BenchmarkWalkDir(b *testing.B) {
	r := open(b, app(20_000, 1))
	b.ReportAllocs()
	for b.Loop() {
		fixtures.Check(b, fs.WalkDir(r, ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
}

// BenchmarkWriteTo writes and syncs 300 MiB.
func BenchmarkWriteTo(b *testing.B) {
	name := filepath.Join(b.TempDir(), "app.asar")
	src, err := os.Create(name)
	fixtures.Check(b, err)
	_, err = src.Write(app(20_000, 300<<20/20_000))
	fixtures.Check(b, errors.Join(err, src.Sync(), src.Close()))
	w, err := openFile(b, name).Replace(map[string][]byte{"package-7/module-7.js": []byte("new")})
	fixtures.Check(b, err)
	b.SetBytes(w.Size())
	for b.Loop() {
		dst, err := os.Create(name + ".new")
		fixtures.Check(b, err)
		_, err = w.WriteTo(dst)
		fixtures.Check(b, errors.Join(err, dst.Sync(), dst.Close()))
		b.StopTimer()
		fixtures.Check(b, os.Remove(dst.Name()))
		b.StartTimer()
	}
}

// BenchmarkRefusal times headers of the largest size whose fault is at the end.
func BenchmarkRefusal(b *testing.B) {
	for _, test := range []struct{ name, start, filler string }{
		{"values", `{"x":[`, `0,`},
		{"keys", `{`, `"":0,`},
		{"escaped keys", `{`, `"\n":0,`},
		{"folders", `{`, `"files":{},`},
		{"entries", `{"files":{`, `"\n` + strings.Repeat("a", 160) + `":{},`},
		{"long key in a value", `{"x":{"`, `a`},
		{"long name", `{"files":{"`, `a`},
	} {
		b.Run(test.name, func(b *testing.B) {
			archive := archive(test.start+strings.Repeat(test.filler, (asar.MaxHeaderSize-16)/len(test.filler))+`":?`, "")
			b.ReportAllocs()
			for b.Loop() {
				if _, err := newReader(archive); err == nil {
					b.Fatal("not refused")
				}
			}
		})
	}
}
