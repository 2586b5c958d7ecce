package asar_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
)

func TestFS(t *testing.T) {
	b := archive(folder(
		file("z", 0, 2), file("files", 2, 1), file("link", 2, 1), file("__proto__", 3, 0), file(`\u4e2d\"文`, 3, 3),
		`"a":`+folder(`"b":`+folder(file("c", 0, 6), `"up":{"link":"z"}`), `"loose":{"size":5,"unpacked":true}`),
		`"empty":`+folder(),
		`"to-b":{"link":"a\\b"}`, `"to-loose":{"link":"a/loose"}`, `"chain":{"link":"to-b/up"}`,
		`"link-wins":{"files":{},"size":1,"offset":"0","link":"files"}`,
		`"files-wins":{"size":1,"offset":"0","files":{}}`,
	), "zzf中")
	r, err := asar.NewReader(bytes.NewReader(b), int64(len(b)), fstest.MapFS{"a/loose": {Data: []byte("loose")}})
	fixtures.Check(t, err)

	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			wantErr(t, "TestFS", fstest.TestFS(r, "z", "__proto__", `中"文`, "a/b/c", "a/loose", "empty", "chain"), nil)
		})
	}
	readers.Wait()
	wantFiles(t, r, map[string]string{
		"files": "f", "link": "f", "__proto__": "", `中"文`: "中",
		"to-b/c": "zzf中", "to-loose": "loose", "chain": "zz", "link-wins": "f",
	})

	for name, want := range map[string]asar.Entry{
		".":          {Path: "."},
		"to-b":       {Path: "a/b"},
		"files-wins": {Path: "files-wins"},
		"chain":      {Path: "z", Size: 2},
		"to-loose":   {Path: "a/loose", Size: 5, Unpacked: true},
	} {
		entry, err := r.Entry(name)
		fixtures.Check(t, err)
		equal(t, name, entry, want)
	}
	target, err := r.ReadLink("to-b/up")
	fixtures.Check(t, err)
	equal(t, "target", target, "../../z")
	list, err := r.ReadDir("to-b")
	fixtures.Check(t, err)
	equal(t, "type of a link", list[1].Type(), fs.ModeSymlink)

	_, err = r.ReadLink("z")
	wantErr(t, "ReadLink of a file", err, fs.ErrInvalid)
	if _, err := r.ReadDir("z"); err == nil {
		t.Error("ReadDir took a file")
	}
	_, err = open(t, b).Open("a/loose")
	wantErr(t, "no unpacked folder", err, fs.ErrNotExist)
}

func TestBadArchives(t *testing.T) {
	for name, test := range map[string]struct {
		archive []byte
		want    error
	}{
		"empty":              {nil, asar.ErrTruncated},
		"short text":         {[]byte("hi"), asar.ErrFormat},
		"text":               {[]byte("this is not an archive at all"), asar.ErrFormat},
		"zeros":              {make([]byte, 64), asar.ErrFormat},
		"huge header":        {words(4, 1<<31-4, 1<<31-8, 1<<31-12), asar.ErrTruncated},
		"payload too long":   {append(words(4, 20, 24, 12), `{"files":{}}`...), asar.ErrFormat},
		"string too long":    {append(words(4, 16, 12, 12), `{"files":{}}`...), asar.ErrFormat},
		"no header":          {archive("", ""), asar.ErrFormat},
		"not JSON":           {archive(`{"files":{"a":{"size":01}}}`, ""), asar.ErrFormat},
		"unfinished JSON":    {archive(`{"files":{"a":`, ""), asar.ErrFormat},
		"two values":         {archive(folder()+folder(), ""), asar.ErrFormat},
		"array":              {archive(`[]`, ""), asar.ErrFormat},
		"no files":           {archive(`{}`, ""), asar.ErrFormat},
		"files is no object": {archive(`{"files":[]}`, ""), asar.ErrFormat},
		"root is a link":     {archive(`{"files":{},"link":"a"}`, ""), asar.ErrFormat},
		"endless arrays":     {archive(`{"files":{},"x":`+strings.Repeat("[", 1<<20), ""), asar.ErrFormat},
	} {
		_, err := newReader(test.archive)
		wantErr(t, name, err, test.want)
	}
}

// Junk of each kind, beside files that lie at 0 to 10.
var junk = []string{
	file("bloat", 0, 1<<30), file("far", 3_000_000_000, 12345), file("negative", 0, -1), file("before", -4, 4),
	file("giant", 10, 1<<40), file("wraps", 1<<63-1, 2), `"fraction":{"size":1.5,"offset":"0"}`,
	`"numeric":{"size":1,"offset":0}`, `"bare":{}`, `"null":null`, `"sizeless":{"unpacked":true}`,
}

func TestJunk(t *testing.T) {
	hidden := []string{file("..", 0, 1), file(".", 0, 1), file("", 0, 1), file("x/y", 0, 1), file(`x\\y`, 0, 1),
		file(`x\u0000`, 0, 1), file("\xff", 0, 1), file(`\ud800`, 0, 1), `"\u002e\u002e":` + folder(file("f", 0, 1))}
	header := func(a string) string {
		return folder(a, file("b", 4, 6), `"junk":`+folder(junk...), `"hidden":`+folder(hidden...),
			`"out":{"link":"../a"}`, `"absolute":{"link":"/a"}`, `"odd":{"link":7}`, `"dangling":{"link":"gone"}`)
	}
	r := open(t, archive(header(file("a", 0, 4)), "aaaabbbbbb"))

	list, err := r.ReadDir("junk")
	fixtures.Check(t, err)
	equal(t, "junk listed", len(list), len(junk))
	for _, entry := range list {
		want := asar.ErrFormat
		if entry.Name() == "bloat" || entry.Name() == "far" {
			want = asar.ErrTruncated
		}
		_, err := r.Open("junk/" + entry.Name())
		wantErr(t, entry.Name(), err, want)
	}
	list, err = r.ReadDir("hidden")
	fixtures.Check(t, err)
	equal(t, "bad names listed", len(list), 0)
	for _, name := range []string{"hidden/x/y", `hidden/x\y`, "out", "absolute", "odd", "dangling", "a/b", "A"} {
		_, err := r.Entry(name)
		wantErr(t, name, err, fs.ErrNotExist)
	}
	_, err = r.Entry("hidden/../a")
	wantErr(t, "dots", err, fs.ErrInvalid)
	_, err = r.ReadLink("out")
	wantErr(t, "link out", err, fs.ErrNotExist)

	equal(t, "rewritten", string(rewrite(t, r, map[string]string{"a": "new"})),
		string(archive(header(file("a", 10, 3)), "aaaabbbbbbnew")))
}

func TestEveryCutIsRefused(t *testing.T) {
	entries := []string{file("c", 7, 3), file("empty", 4, 0), file("a", 0, 4), file("twin", 0, 4), file("b", 4, 3)}
	plain := archive(folder(entries...), "aaaabbbccc")
	for name, whole := range map[string][]byte{
		"plain":           plain,
		"with junk":       archive(folder(append(entries, junk...)...), "aaaabbbccc"),
		"with dead bytes": rewrite(t, open(t, plain), map[string]string{"b": "BB", "c": "CC"}),
	} {
		open(t, whole)
		for size := range whole {
			_, err := newReader(whole[:size])
			wantErr(t, fmt.Sprintf("%s, cut to %d", name, size), err, asar.ErrTruncated)
		}
	}
}

func TestLimits(t *testing.T) {
	for name, test := range map[string]struct {
		limit  int
		header func(n int) string
	}{
		"header size": {asar.MaxHeaderSize, func(n int) string { return folder() + strings.Repeat(" ", n-len(folder())) }},
		"entries":     {asar.MaxEntries, func(n int) string { return folder(strings.Repeat(`"a":{},`, n-1) + `"a":{}`) }},
		"name size":   {asar.MaxNameSize, func(n int) string { return folder(file(strings.Repeat("n", n), 0, 0)) }},
		"keys":        {asar.MaxKeys, func(n int) string { return `{` + strings.Repeat(`"":0,`, n-1) + `"files":{}}` }},
		"depth": {asar.MaxDepth, func(n int) string {
			return strings.Repeat(`{"files":{"a":`, n) + folder() + strings.Repeat("}}", n)
		}},
		"links": {asar.MaxLinks, func(n int) string {
			return folder(`"a":{"link":"`+strings.Repeat("root/", n-1)+`b"}`, `"root":{"link":""}`, file("b", 0, 0))
		}},
	} {
		r, err := newReader(archive(test.header(test.limit), ""))
		if err == nil && name == "links" {
			_, err = r.Entry("a")
		}
		wantErr(t, name+" at the limit", err, nil)
		if r, err = newReader(archive(test.header(test.limit+1), "")); err == nil {
			_, err = r.Entry("a")
		}
		wantErr(t, name+" past the limit", err, asar.ErrLimit)
	}
	_, err := open(t, archive(folder(`"a":{"link":"b/c"}`, `"b":{"link":"a"}`), "")).Entry("a")
	wantErr(t, "cycle", err, asar.ErrLimit)
}

func TestVerify(t *testing.T) {
	good := integrity("abcd", 2, "ab", "cd")
	for name, test := range map[string]struct {
		member, data string
		want         error
	}{
		"no record":              {`"x":0`, "abcd", nil},
		"null record":            {`"integrity":null`, "abcd", nil},
		"full blocks":            {good, "abcd", nil},
		"full blocks, old style": {integrity("abcd", 2, "ab", "cd", ""), "abcd", nil},
		"short last block":       {integrity("abc", 2, "ab", "c"), "abc", nil},
		"empty":                  {integrity("", 2, ""), "", nil},
		"other data":             {good, "abce", asar.ErrIntegrity},
		"wrong hash":             {integrity("x", 2, "ab", "cd"), "abcd", asar.ErrIntegrity},
		"wrong block":            {integrity("abcd", 2, "ab", "x"), "abcd", asar.ErrIntegrity},
		"missing block":          {integrity("abcd", 2, "ab"), "abcd", asar.ErrIntegrity},
		"extra block":            {integrity("abcd", 2, "ab", "cd", "x"), "abcd", asar.ErrIntegrity},
		"needless empty block":   {integrity("abc", 2, "ab", "c", ""), "abc", asar.ErrIntegrity},
		"block size zero":        {integrity("abcd", 0), "abcd", asar.ErrIntegrity},
		"other algorithm":        {strings.Replace(good, "SHA256", "MD5", 1), "abcd", asar.ErrIntegrity},
		"no blocks":              {strings.Replace(good, "blocks", "x", 1), "abcd", asar.ErrIntegrity},
	} {
		r := open(t, archive(folder(`"f":{"size":4,"unpacked":true,`+test.member+`}`), ""))
		wantErr(t, name, r.Verify("f", []byte(test.data)), test.want)
	}
}
