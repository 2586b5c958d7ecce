package asar_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
)

// TestSplice replaces f, at first "old", by "newer", and compares every byte.
func TestSplice(t *testing.T) {
	was, now := file("f", 0, 3), file("f", 3, 5)
	oldSums, newSums := integrity("old", 2, "ol", "d"), integrity("newer", 2, "ne", "we", "r")
	for name, test := range map[string]struct{ header, was, now string }{
		"no integrity":  {folder("@"), was, now},
		"shared offset": {folder(file("e", 0, 3), "@", file("g", 0, 3)), was, now},
		"own block size, keys in another order": {folder(`"f":{@}`),
			oldSums + `,"offset":"0","executable":true,"size":3`, newSums + `,"offset":"3","executable":true,"size":5`},
		"unknown keys": {`{"v":1e2,"files":{"f":{"x":{"size":3,"offset":"0"},@,"y":["\u00e9"]}},"size":3}`,
			`"size":3,"offset":"0"`, `"size":5,"offset":"3"`},
		"pretty": {" {\r\n\t\"files\" : {\n \"f\" : { @ }\n}\n}\n",
			"\"size\" : 3 ,\n \"offset\" :\t\"0\"", "\"size\" : 5 ,\n \"offset\" :\t\"3\""},
		"escaped keys": {`{"\u0066iles":{"\u0066":{@}}}`,
			`"\u0073ize":3,"offset":"\u0030"`, `"\u0073ize":5,"offset":"3"`},
		"through a link":      {folder(`"f":{"link":"d/f"}`, `"d":`+folder("@")), was, now},
		"absent unpacked":     {folder("@", `"gone":{"size":9,"unpacked":true}`), was, now},
		"repeated name":       {folder(file("f", 1, 1), `"f":`+folder(), "@"), was, now},
		"repeated files":      {`{"files":{` + was + `},"files":{@}}`, was, now},
		"repeated record key": {folder(`"f":{"size":1,"offset":"1",` + oldSums + `,@}`), `"size":3,"offset":"0",` + oldSums, `"size":5,"offset":"3",` + newSums},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, archive(strings.Replace(test.header, "@", test.was, 1), "old"))
			wantFiles(t, r, map[string]string{"f": "old"})
			equal(t, "archive", string(rewrite(t, r, map[string]string{"f": "newer"})),
				string(archive(strings.Replace(test.header, "@", test.now, 1), "oldnewer")))
		})
	}

	t.Run("unpacked", func(t *testing.T) {
		r := open(t, archive(folder(`"f":{"size":3,"unpacked":true,`+oldSums+`}`), "data"))
		equal(t, "archive", string(rewrite(t, r, map[string]string{"f": "newer"})),
			string(archive(folder(`"f":{"size":5,"unpacked":true,`+newSums+`}`), "data")))
	})
	t.Run("two names, one file", func(t *testing.T) {
		r := open(t, archive(folder(was, `"l":{"link":"f"}`), "old"))
		equal(t, "archive", string(rewrite(t, r, map[string]string{"f": "newer", "l": "newer"})),
			string(archive(folder(now, `"l":{"link":"f"}`), "oldnewer")))
		if _, err := r.Replace(bodies(map[string]string{"f": "one", "l": "two"})); err == nil {
			t.Error("Replace took two contents for one file")
		}
	})
}

func TestReplaceRefuses(t *testing.T) {
	for name, test := range map[string]struct {
		entries string
		size    int
		want    error
	}{
		"missing":               {file("g", 0, 3), 1, fs.ErrNotExist},
		"junk":                  {file("f", 0, -3), 1, asar.ErrFormat},
		"hidden by a junk twin": {file("f", 0, 3) + `,"f":0`, 1, asar.ErrFormat},
		"incomplete integrity":  {`"f":{"size":3,"offset":"0","integrity":{}}`, 1, asar.ErrIntegrity},
		"too many blocks":       {`"f":{"size":3,"offset":"0",` + integrity("old", 1) + `}`, 2 << 20, asar.ErrLimit},
		"would start a stray":   {file("f", 0, 3) + "," + file("lost", 5, 100), 3, asar.ErrTruncated},
		"stops short of it":     {file("f", 0, 3) + "," + file("lost", 5, 100), 2, nil},
		"would finish a stray":  {file("f", 0, 3) + "," + file("lost", 1, 4), 2, asar.ErrTruncated},
	} {
		_, err := open(t, archive(folder(test.entries), "old")).Replace(map[string][]byte{"f": make([]byte, test.size)})
		wantErr(t, name, err, test.want)
	}
	if _, err := open(t, archive(folder(`"d":`+folder()), "")).Replace(map[string][]byte{"d": nil}); err == nil {
		t.Error("Replace took a folder")
	}
}

func TestWriteTo(t *testing.T) {
	const size = 9<<20 + 1 // several buffers, and enough to start writeback
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	in := filepath.Join(t.TempDir(), "app.asar")
	writeFile(t, in, string(archive(folder(file("f", 0, size)), string(data))))
	w, err := openFile(t, in).Replace(bodies(map[string]string{"f": "new"}))
	fixtures.Check(t, err)
	want := archive(folder(file("f", size, 3)), string(data)+"new")

	out, err := os.Create(in + ".new")
	fixtures.Check(t, err)
	_, first := w.WriteTo(out)
	_, second := w.WriteTo(out)
	fixtures.Check(t, errors.Join(first, second, out.Close()))
	have, err := os.ReadFile(out.Name())
	fixtures.Check(t, err)
	equal(t, "written twice", bytes.Equal(have, slices.Concat(want, want)), true)

	for _, room := range []int{0, 20, size / 2, len(want) - 1} {
		n, err := w.WriteTo(&fullDisk{room})
		wantErr(t, "full disk", err, errFull)
		equal(t, "count", n, int64(room))
	}

	fixtures.Check(t, os.Truncate(in, size/2))
	_, err = w.WriteTo(io.Discard)
	wantErr(t, "source cut meanwhile", err, asar.ErrTruncated)
}

var errFull = errors.New("disk full")

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	n := min(len(p), d.room)
	if d.room -= n; n < len(p) {
		return n, errFull
	}
	return n, nil
}

// TestOnlyNamedEntriesChange rewrites random trees.
func TestOnlyNamedEntriesChange(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := tree{Rand: rand.New(rand.NewPCG(seed, 0)), files: map[string]string{}, entries: map[string]string{}}
			original := archive(g.folder("", 3), g.data.String())
			r := open(t, original)
			equal(t, "nothing replaced", string(rewrite(t, r, nil)), string(original))

			replaced := map[string]string{}
			for _, name := range slices.Sorted(maps.Keys(g.files)) {
				if g.IntN(4) == 0 {
					replaced[name] = g.contents()
				}
			}
			out := rewrite(t, r, replaced)
			equal(t, "second rewrite", string(rewrite(t, r, replaced)), string(out))
			maps.Copy(g.files, replaced)
			wantFiles(t, open(t, out), g.files)
			for name, entry := range g.entries {
				if _, ok := replaced[name]; !ok && !bytes.Contains(out, []byte(entry)) {
					t.Errorf("the record of %s changed", name)
				}
			}
		})
	}
}

// A tree generates a header, and remembers each file's contents and entry.
type tree struct {
	*rand.Rand
	data           strings.Builder
	files, entries map[string]string
}

func (g *tree) contents() string { return strings.Repeat(string(rune('a'+g.IntN(3))), g.IntN(12)) }

func (g *tree) folder(prefix string, depth int) string {
	names := []string{"files", "link", "size", "offset", "__proto__", "中文", "a b", "A B"}
	var entries []string
	for _, i := range g.Perm(len(names))[:1+g.IntN(5)] {
		name := names[i]
		if depth > 0 && g.IntN(3) == 0 {
			entries = append(entries, `"`+name+`":`+g.folder(prefix+name+"/", depth-1))
			continue
		}
		data := g.contents()
		if !strings.Contains(g.data.String(), data) { // else it shares an offset
			g.data.WriteString(data)
		}
		members := []string{
			fmt.Sprintf(`"size": %d`, len(data)),
			fmt.Sprintf(`"offset":"%d"`, strings.Index(g.data.String(), data)),
			fmt.Sprintf(`"id":%d`, len(g.files)),
			integrity(data, 11, data),
		}[:3+g.IntN(2)]
		g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		entry := `"` + name + `":{` + strings.Join(members, ",") + `}`
		g.files[prefix+name], g.entries[prefix+name] = data, entry
		entries = append(entries, entry)
	}
	return folder(entries...)
}
