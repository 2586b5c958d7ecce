package install

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// files maps slash-separated names to contents. Contents "-> x" make a link to x.
type files map[string]string

func merge(sets ...files) files {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// pkg is a tiny package whose module holds the name of its folder.
func pkg(dir, version string) files {
	return files{dir + "/package.json": `{"version":"` + version + `"}`, dir + "/lib/index.js": dir}
}

// three is the three packages in the node_modules folder dir.
func three(dir string) files {
	all := files{}
	for _, name := range rules.Packages {
		maps.Copy(all, pkg(dir+"/"+scope+name, "0.2.1"))
	}
	return all
}

func checkoutFiles() files {
	all := files{}
	for _, name := range rules.Packages {
		all[sources[name].dir+"/"+sources[name].file] = name
		all[sources[name].dir+"/package.json"] = `{"version":"0.2.2"}`
	}
	return all
}

// write makes the files in a new folder, and returns its real path.
func write(t testing.TB, sets ...files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	fixtures.Check(t, err)
	for name, data := range merge(sets...) {
		name = filepath.Join(dir, name)
		fixtures.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(data, "-> "); ok {
			fixtures.Check(t, os.Symlink(target, name))
		} else {
			fixtures.Check(t, os.WriteFile(name, []byte(data), 0o755))
		}
	}
	return dir
}

// pack makes an archive with the official packer, leaving the folder unpackDir unpacked.
func pack(t testing.TB, archive, unpackDir string, sets ...files) {
	t.Helper()
	fixtures.Check(t, fixtures.Pack(write(t, sets...), archive, unpackDir))
}

func find(t testing.TB, root string) *Install {
	t.Helper()
	in, err := Find(root)
	fixtures.Check(t, err)
	return in
}

func open(t testing.TB, root string) *Contents {
	t.Helper()
	c, err := find(t, root).Open()
	fixtures.Check(t, err)
	t.Cleanup(func() { fixtures.Check(t, c.Close()) })
	return c
}

// refused checks that err is a refusal in both languages with the code, whose cause has the words.
func refused(t *testing.T, err error, code string, words ...string) msg.Refusal {
	t.Helper()
	r, ok := errors.AsType[*msg.Refusal](err)
	if !ok || r.Code != code {
		t.Fatalf("got %#v, want a refusal %q", err, code)
	}
	for _, word := range words {
		if !strings.Contains(r.Cause.EN, word) {
			t.Errorf("%q does not say %q", r.Cause.EN, word)
		}
	}
	for _, text := range []msg.Text{r.Cause, r.Hint} {
		if text.EN == "" || !strings.ContainsFunc(text.ZH, func(r rune) bool { return unicode.Is(unicode.Han, r) }) || strings.Contains(text.EN+text.ZH, "%!") {
			t.Errorf("badly worded: %q", text)
		}
	}
	return *r
}
