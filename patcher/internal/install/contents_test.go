package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
	"dsh-retry-five/jscheck"
)

const (
	piAI  = "node_modules/@deepseek-ai/dsh-llm-pi-ai"
	loop  = "node_modules/@deepseek-ai/dsh-agent-loop"
	retry = "node_modules/@deepseek-ai/dsh-llm-retry"
)

func wantDirs(t *testing.T, c *Contents, prefix string, dirs ...string) {
	t.Helper()
	var got, want []string
	for _, m := range c.Modules {
		got = append(got, m.Path)
	}
	for _, dir := range dirs {
		want = append(want, prefix+dir+"/lib/index.js")
	}
	if !slices.Equal(got, want) {
		t.Errorf("modules:\n got %q\nwant %q", got, want)
	}
}

func wantModule(t *testing.T, got, want Module) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

// Every layout must give the same answer loose and in an archive.
func TestFindsEveryCopy(t *testing.T) {
	const store = "node_modules/.pnpm/"
	for _, tt := range []struct {
		name  string
		files files
		want  []string
	}{
		{"official", three("dsh/node_modules"), []string{"dsh/" + piAI, "dsh/" + loop, "dsh/" + retry}},
		{
			"nested and deep",
			merge(three("node_modules"), pkg("node_modules/@x/y/node_modules/z/"+loop, "1"), pkg("a/b/c/d/e/"+retry, "1"),
				pkg("node_modules/@other/dsh-llm-retry", "1"), files{"node_modules/x/" + retry + "/leftover": ""}),
			[]string{piAI, loop, "node_modules/@x/y/node_modules/z/" + loop, "a/b/c/d/e/" + retry, retry},
		},
		{
			"pnpm",
			merge(three(store+"a@1/node_modules"), pkg(store+"b@2/"+retry, "2"), files{
				loop:                         "-> ../.pnpm/a@1/" + loop,
				store + retry:                "-> ../../a@1/" + retry,
				"node_modules/self":          "-> .pnpm/c@1",
				store + "c@1/node_modules/c": "-> ..",
			}),
			[]string{store + "a@1/" + piAI, store + "a@1/" + loop, store + "a@1/" + retry, store + "b@2/" + retry},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			app := merge(tt.files, files{"package.json": `{"version":"2.0.1"}`})
			dir := write(t)
			fixtures.Check(t, os.Mkdir(filepath.Join(dir, "resources"), 0o755))
			fixtures.Check(t, os.Rename(write(t, app), filepath.Join(dir, "resources", "app")))
			c := open(t, dir)
			wantDirs(t, c, "resources/app/", tt.want...)
			if c.Desktop != "2.0.1" || c.Archive != nil || c.Unused != nil {
				t.Errorf("loose: %+v", c)
			}

			pack(t, filepath.Join(dir, "resources", "app.asar"), "", app)
			c = open(t, dir)
			wantDirs(t, c, "resources/app.asar/", tt.want...)
			if c.Desktop != "2.0.1" || c.Archive == nil || len(c.Unused) == 0 {
				t.Errorf("packed, with resources/app beside it: %+v", c)
			}
		})
	}
}

func TestPackedAndUnpacked(t *testing.T) {
	dir := write(t, pkg("resources/runtime/"+loop, "1"), three("resources/local-fixes/x/node_modules"))
	pack(t, filepath.Join(dir, "resources", "app.asar"), retry, three("node_modules"), pkg("node_modules/@deepseek-ai/dsh", "0.2.9"))
	const file = "resources/app.asar.unpacked/" + retry + "/lib/index.js"
	fixtures.Check(t, os.WriteFile(filepath.Join(dir, file), []byte("changed"), 0o644))

	c := open(t, dir)
	wantModule(t, c.Modules[1], Module{
		Package: "dsh-agent-loop", Version: "0.2.1", Dir: "resources/app.asar/" + loop,
		Path: "resources/app.asar/" + loop + "/lib/index.js", Entry: loop + "/lib/index.js", Source: []byte(loop),
	})
	wantModule(t, c.Modules[2], Module{
		Package: "dsh-llm-retry", Version: "0.2.1", Dir: "resources/app.asar/" + retry,
		Path: "resources/app.asar/" + retry + "/lib/index.js", Entry: retry + "/lib/index.js", File: file, Source: []byte("changed"),
	})
	if c.Harness != "0.2.9" || !slices.Equal(c.Unused, []string{"resources/runtime/" + loop}) {
		t.Errorf("Harness = %q, Unused = %q", c.Harness, c.Unused)
	}
	fixtures.Check(t, c.Close())
	if _, err := fs.ReadFile(c.Archive, c.Modules[0].Entry); err == nil {
		t.Error("the archive is still open")
	}

	fixtures.Check(t, os.Remove(filepath.Join(dir, file)))
	_, err := find(t, dir).Open()
	refused(t, err, "no-packages", file)

	fixtures.Check(t, os.Symlink(filepath.Join(write(t, files{"x": ""}), "x"), filepath.Join(dir, file)))
	_, err = find(t, dir).Open()
	refused(t, err, "outside-install", file)
}

func TestArchiveThatListsNoPackages(t *testing.T) {
	archive := filepath.Join(write(t), "app.asar")
	pack(t, archive, "", files{"package.json": `{"version":"2.0.2"}`})
	data, err := os.ReadFile(archive)
	fixtures.Check(t, err)
	for _, prefix := range []string{"resources/app.asar.unpacked/", "resources/", "resources/dsh/"} {
		c := open(t, write(t, three(prefix+"node_modules"), three("resources/local-fixes/x/node_modules"), files{"resources/app.asar": string(data)}))
		wantDirs(t, c, prefix, piAI, loop, retry)
		if m := c.Modules[0]; c.Archive != nil || c.Desktop != "2.0.2" || m.Entry != "" || m.File != m.Path {
			t.Errorf("%s: %+v", prefix, c)
		}
	}
}

func openArchive(t *testing.T, name string) (*Contents, error) {
	t.Helper()
	in, err := FindArchive(name)
	fixtures.Check(t, err)
	return in.OpenArchive()
}

func TestOpenArchive(t *testing.T) {
	dir := write(t, three("node_modules"))
	pack(t, filepath.Join(dir, "in.bin"), loop, three("node_modules"))
	c, err := openArchive(t, filepath.Join(dir, "in.bin"))
	fixtures.Check(t, err)
	defer c.Close()
	wantDirs(t, c, "in.bin/", piAI, loop, retry)
	if got := c.Modules[1].File; got != "in.bin.unpacked/"+loop+"/lib/index.js" {
		t.Errorf("File = %q", got)
	}

	pack(t, filepath.Join(dir, "part.asar"), "", pkg(loop, "1"))
	_, err = openArchive(t, filepath.Join(dir, "part.asar"))
	refused(t, err, "no-packages", "no dsh-llm-pi-ai, dsh-llm-retry in part.asar")

	pack(t, filepath.Join(dir, "large.asar"), "", three("node_modules"), files{loop + "/lib/index.js": strings.Repeat(" ", jscheck.MaxSize+1)})
	_, err = openArchive(t, filepath.Join(dir, "large.asar"))
	refused(t, err, "too-large", "large.asar/"+loop)
}

func TestBadArchives(t *testing.T) {
	archive := filepath.Join(write(t), "app.asar")
	pack(t, archive, "", three("node_modules"))
	good, err := os.ReadFile(archive)
	fixtures.Check(t, err)
	header := strings.Repeat(`{"files":{"d":`, asar.MaxDepth+4) + `{"files":{}}` + strings.Repeat("}}", asar.MaxDepth+4)

	hints := map[string]bool{}
	for word, data := range map[string]string{
		"not a valid asar": strings.Repeat("some text ", 9),
		"cut short":        string(good[:len(good)-9]),
		"past a limit":     fixtures.Frame(header, ""),
	} {
		dir := write(t, files{"resources/app.asar": data})
		_, err := find(t, dir).Open()
		r := refused(t, err, "bad-archive", "resources/app.asar", word)
		if hints[r.Hint.EN] || strings.Contains(r.Cause.EN, dir) {
			t.Errorf("a repeated hint or an absolute path: %+v", r)
		}
		hints[r.Hint.EN] = true
	}
}

func TestLooseRefusals(t *testing.T) {
	two := merge(pkg("d/"+piAI, "1"), pkg("d/"+retry, "1"))
	for _, tt := range []struct {
		name       string
		files      files
		code, word string
	}{
		{"one missing", nil, "no-packages", "no dsh-agent-loop in"},
		{"dangling", files{"d/" + loop: "-> nowhere"}, "no-packages", "no dsh-agent-loop in"},
		{"not built", files{"d/" + loop + "/package.json": "{}"}, "no-packages", loop + "/lib/index.js"},
		{"linked package", merge(pkg("store", "1"), files{"d/" + loop: "-> ../../../store"}), "outside-install", loop},
		{"linked module", files{"x": "", "d/" + loop + "/lib/index.js": "-> ../../../../../x"}, "outside-install", loop},
		{"linked parent", merge(pkg("d/"+loop, "1"), pkg("x/"+loop, "1"), files{"d/node_modules/x": "-> ../../x"}), "outside-install", "node_modules/x/" + loop},
		{"linked harness", merge(pkg("store", "1"), files{"d/node_modules/@deepseek-ai/dsh": "-> ../../../store"}), "outside-install", "@deepseek-ai/dsh"},
		{"too large", files{"d/" + loop + "/lib/index.js": strings.Repeat(" ", jscheck.MaxSize+1)}, "too-large", loop},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := find(t, filepath.Join(write(t, two, tt.files), "d")).Open()
			refused(t, err, tt.code, tt.word)
		})
	}
}

func TestPlainFolder(t *testing.T) {
	dir := write(t, three("node_modules"), three("another-project/node_modules"), files{
		piAI + "/package.json":  "\uFEFF{\r\n\"version\": \"0.1.0-rc.8+x\"\r\n}",
		loop + "/package.json":  `{"version":"1.2\u001b[2J"}`,
		retry + "/package.json": "not JSON",
		"node_modules/circle":   "-> circle",
	})
	fixtures.Check(t, os.Link(filepath.Join(dir, loop, "lib/index.js"), filepath.Join(write(t), "hard link")))
	c := open(t, dir)
	wantDirs(t, c, "", piAI, loop, retry)
	for i, want := range []string{"0.1.0-rc.8+x", "1.2", ""} {
		if got := c.Modules[i].Version; got != want {
			t.Errorf("%s: version %q, want %q", c.Modules[i].Package, got, want)
		}
	}
}

type lockedFS struct {
	fs.FS
	locked string
}

func (l lockedFS) Open(name string) (fs.File, error) {
	if name == l.locked {
		return nil, fs.ErrPermission
	}
	return l.FS.Open(name)
}

func TestUnreadableFolderMayHideACopy(t *testing.T) {
	in := find(t, write(t, three("node_modules")))
	search := in.disk()
	search.FS = lockedFS{search.FS, loop + "/node_modules"}
	in.walkPlain(search)
	if err := new(Contents).add(loose{in}, search); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestCheckoutGivesSourcesOnly(t *testing.T) {
	c := open(t, write(t, checkoutFiles(), three("node_modules"), files{".git/HEAD": ""}))
	if len(c.Modules) != 3 || c.Harness != "0.2.2" {
		t.Fatalf("%+v", c)
	}
	const file = "packages/core/agent-loop/src/agent.ts"
	wantModule(t, c.Modules[1], Module{
		Package: "dsh-agent-loop", Version: "0.2.2", Dir: "packages/core/agent-loop", Path: file, File: file, Source: []byte("dsh-agent-loop"),
	})
}

func TestRealPackages(t *testing.T) {
	c := open(t, fixtures.Must(t, fixtures.Harness))
	wantDirs(t, c, "", piAI, loop, retry)
	if c.Harness != "0.1.0-rc.8" || !bytes.Contains(c.Modules[1].Source, []byte("ReactLoopAgent")) {
		t.Errorf("Harness = %q, or not the agent loop's source", c.Harness)
	}
}

func BenchmarkOpenRealPackages(b *testing.B) {
	root := fixtures.Must(b, fixtures.Harness)
	for b.Loop() {
		open(b, root)
	}
}
