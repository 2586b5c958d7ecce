package backup

import (
	"bytes"
	"errors"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

const sample = `{"tool":"dsh-retry-five","format":1,"route":"files","extras":["README.md"],
"files":[{"path":"app/a.js","backup":"original/a.js","original":"x","patched":["y"]}]}`

func read(text string) (*manifest, error) {
	return readManifest(fstest.MapFS{manifestName: {Data: []byte(text)}})
}

func TestRead(t *testing.T) {
	with := func(from, to string) string { return strings.Replace(sample, from, to, 1) }
	for name, test := range map[string]struct {
		text string
		want error
	}{
		"as written":          {sample, nil},
		"saved by Notepad":    {"\uFEFF" + with("\n", "\r\n"), nil},
		"empty":               {"", errDamaged},
		"cut":                 {sample[:len(sample)-5], errDamaged},
		"another tool's":      {with("dsh-retry-five", "other"), errDamaged},
		"no files":            {with(`"files":`, `"other":`), errDamaged},
		"path leads up":       {with("app/a.js", "../a.js"), errDamaged},
		"backup is absolute":  {with("original/a.js", "/a.js"), errDamaged},
		"extra is the folder": {with("README.md", "."), errDamaged},
		"too large":           {strings.Repeat(" ", maxManifestSize) + sample, errDamaged},
		"newer":               {with(`"format":1`, `"format":2`), ErrNewer},
		"newer, other shapes": {`{"files":{},"tool":"dsh-retry-five","format":7}`, ErrNewer},
		"no format":           {with(`"format":1`, `"format":0`), errDamaged},
	} {
		if m, err := read(test.text); !errors.Is(err, test.want) || (m == nil) != (test.want != nil) {
			t.Errorf("%s: got %v, %v; want error %v", name, m, err, test.want)
		}
	}
	if m, err := readManifest(fstest.MapFS{}); m != nil || err != nil {
		t.Errorf("no manifest: got %v, %v", m, err)
	}
}

// Whatever Read accepts names nothing outside its folders, and survives being written again.
func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add(strings.Replace(sample, "app/a.js", "app/../../a.js", 1))
	f.Fuzz(func(t *testing.T, text string) {
		m, err := read(text)
		if err != nil {
			return
		}
		names := m.names()
		for _, file := range m.Files {
			names = append(names, file.Path)
		}
		for _, name := range names {
			if !fs.ValidPath(name) {
				t.Fatalf("accepted %q", name)
			}
		}
		written := bytes.NewBuffer(m.encode())
		if again, err := read(written.String()); written.Len() < maxManifestSize && (err != nil || !reflect.DeepEqual(again, m)) {
			t.Fatalf("read back %+v, %v; want %+v", again, err, m)
		}
	})
}

func TestSumsAgree(t *testing.T) {
	data := bytes.Repeat([]byte("0123456789"), 100_000)
	want := sumBytes(data)
	if got, err := sumFile(fstest.MapFS{"a": {Data: data}}, "a"); got != want || err != nil {
		t.Errorf("sumFile = %s, %v; want %s", got, err, want)
	}
	// The published XXH3-128 of no bytes. Stored manifests depend on the algorithm.
	if got := sumBytes(nil); got != "xxh3-128:99aa06d3014798d86001c324468d497f" {
		t.Errorf("sumBytes(nil) = %s", got)
	}
}

func TestReadmeQuotesNames(t *testing.T) {
	text, err := readme("files", []row{{"it's $(x)/a’.js", "original/a.js"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{` 'it'\''s $(x)/a’.js' &&`, `-Destination 'it''s $(x)\a’’.js'`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}
