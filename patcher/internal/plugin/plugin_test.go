package plugin

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher/internal/rules"
)

func anyProfile(string) bool { return true }

type files map[string]string

var code = []byte("// Written by dsh-retry-five.\nexport const name = 'retry-five'\nexport function apply() {\n}\n")

// write puts the files in dir, and returns the home as it then is.
func write(t *testing.T, dir string, all files) *Contents {
	t.Helper()
	for name, data := range all {
		fixtures.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		fixtures.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o644))
	}
	h, err := Read(dir)
	fixtures.Check(t, err)
	return h
}

// carryOut makes the edits, and returns the home as it then is.
func carryOut(t *testing.T, dir string, edits []Edit) *Contents {
	t.Helper()
	all := files{}
	for _, e := range edits {
		if e.New == nil {
			fixtures.Check(t, os.Remove(filepath.Join(dir, e.Name)))
		} else {
			all[e.Name] = string(e.New)
		}
	}
	return write(t, dir, all)
}

func installed(t *testing.T, dir string, all files) *Contents {
	t.Helper()
	edits, err := write(t, dir, all).Install(code, "0.2.1", false)
	fixtures.Check(t, err)
	return carryOut(t, dir, edits)
}

func names(edits []Edit) (all []string) {
	for _, e := range edits {
		all = append(all, e.Name)
	}
	return all
}

func TestTheRowIsWrittenLastAndRemovedFirst(t *testing.T) {
	h := write(t, t.TempDir(), nil)
	edits, err := h.Install(code, "0.2.1", false)
	if fixtures.Check(t, err); h.State(code) != Absent || !slices.Equal(names(edits), []string{ManifestFile, ModuleFile, PatchFile}) {
		t.Fatalf("%s, with edits to %q", h.State(code), names(edits))
	}
	h = carryOut(t, h.Dir, edits)
	edits, err = h.Remove()
	if fixtures.Check(t, err); h.State(code) != Installed || !h.Knows("0.2.1") || !slices.Equal(names(edits), []string{PatchFile, ModuleFile, ManifestFile}) {
		t.Fatalf("%s as %+v, with edits to %q", h.State(code), h.manifest, names(edits))
	}
	if h = carryOut(t, h.Dir, edits); len(h.files) > 0 {
		t.Errorf("left %q", slices.Collect(maps.Keys(h.files)))
	}
}

func TestInstallMendsOnlyWhatIsWrong(t *testing.T) {
	elsewhere := string(installed(t, t.TempDir(), nil).files[PatchFile])
	for _, tt := range []struct {
		name, file, data string
		want             State
	}{
		{"older code", ModuleFile, "export function apply() {}", Outdated},
		{"no code", ModuleFile, "", Incomplete},
		{"a damaged manifest", ManifestFile, "{", Incomplete},
		{"no row", PatchFile, "[]\n", Incomplete},
		{"the row of a home that was moved", PatchFile, elsewhere, Incomplete},
	} {
		t.Run(tt.name, func(t *testing.T) {
			h := write(t, installed(t, t.TempDir(), nil).Dir, files{tt.file: tt.data})
			edits, err := h.Install(code, "0.2.1", false)
			if fixtures.Check(t, err); h.State(code) != tt.want || !slices.Equal(names(edits), []string{tt.file}) {
				t.Fatalf("%s, with edits to %q", h.State(code), names(edits))
			}
			if state := carryOut(t, h.Dir, edits).State(code); state != Installed {
				t.Errorf("then %s", state)
			}
		})
	}
}

func TestOurModuleIsKnownWithoutItsManifest(t *testing.T) {
	h := write(t, t.TempDir(), files{ModuleFile: string(code)})
	edits, err := h.Remove()
	if fixtures.Check(t, err); h.State(code) != Incomplete || !slices.Equal(names(edits), []string{ModuleFile}) {
		t.Errorf("%s, with edits to %q", h.State(code), names(edits))
	}
}

func TestInstallRefuses(t *testing.T) {
	for _, tt := range []struct{ file, data, code, words string }{
		{PatchFile, "a: b\n", "config-unsafe", "not a list"},
		{PatchFile, "- id: a\n- insert: [{id: retry-five, name: theirs}]\n", "in-the-way", "line 2"},
		{ManifestFile, `{"name": "theirs"}`, "in-the-way", Folder},
		{ManifestFile, `{"type": "module"}`, "in-the-way", Folder},
		{ModuleFile, "export const name = 'the user wrote this'", "in-the-way", Folder},
	} {
		h := write(t, t.TempDir(), files{tt.file: tt.data})
		_, err := h.Install(code, "", false)
		refused(t, err, tt.code, tt.words)
		if edits, err := h.Remove(); err != nil || len(edits) > 0 {
			t.Errorf("%s: Remove gave %q, %v", tt.data, names(edits), err)
		}
	}

	dir := t.TempDir()
	fixtures.Check(t, os.Symlink("dotfiles.yml", filepath.Join(dir, PatchFile)))
	_, err := write(t, dir, files{"dotfiles.yml": "[]"}).Install(code, "", false)
	refused(t, err, "config-unsafe", "is a link")

	fixtures.Check(t, os.WriteFile(filepath.Join(dir, "dotfiles.yml"), []byte(strings.Repeat("#", maxSize+1)), 0o644))
	_, err = write(t, dir, nil).Install(code, "", false)
	refused(t, err, "too-large", PatchFile)

	for _, module := range []string{`/a\b/plugin.mjs`, "/\xd6\xd0/plugin.mjs"} {
		_, err = newRow(module)
		refused(t, err, "bad-home", "cannot load")
	}
}

func TestAModuleCutAnywhereIsIncomplete(t *testing.T) {
	ours, err := rules.Plugin()
	fixtures.Check(t, err)
	earlier, err := stored.Second.PluginCode()
	fixtures.Check(t, err)
	for want, module := range map[State][]byte{Installed: ours, Outdated: append([]byte("// An earlier one.\n"), earlier...)} {
		saved := bom + strings.ReplaceAll(string(module), "\n", "\r\n")
		if got := []State{stateOf(module, ours), stateOf([]byte(saved), ours)}; got[0] != want || got[1] != want {
			t.Errorf("whole, and as Notepad saves it: got %s, want %s", got, want)
		}
		for end := range bytes.TrimSpace(module) {
			// Where a line ends, what is left is likeliest to parse.
			if (end%97 == 0 || module[end] == '\n') && stateOf(module[:end], ours) != Incomplete {
				t.Fatalf("the %s module counts as whole with %d of its %d bytes", want, end, len(module))
			}
		}
	}
}

func TestOurRowIsRemovedFromAFileThatCannotBeRead(t *testing.T) {
	const emoji = `{id: z, config: "\ud83d\ude80"}`
	const padding = "# a line separator: \u2028\n"
	for _, tt := range samples {
		h := installed(t, t.TempDir(), files{PatchFile: tt.before})
		for name, spoil := range map[string]func(string) string{
			"an escaped emoji": func(text string) string { return strings.Replace(text, "id: a", "id: a, z: "+emoji, 1) },
			"a separator":      func(text string) string { return padding + strings.TrimPrefix(text, bom) },
		} {
			spoilt := write(t, h.Dir, files{PatchFile: spoil(string(h.files[PatchFile]))})
			if spoilt.Err() == nil {
				continue // It has no row to spoil.
			}
			edits, err := spoilt.Remove()
			if err != nil || spoilt.State(code) != Installed || len(spoilt.Config(anyProfile).Unread) != 1 {
				t.Fatalf("%s, %s: %s, %v, %+v", tt.name, name, spoilt.State(code), err, spoilt.Config(anyProfile))
			}
			if got := string(edits[0].New); got != spoil(tt.before) && !strings.Contains(tt.before, "[]") || strings.Contains(got, ModuleFile) {
				t.Errorf("%s, %s: left %q", tt.name, name, strings.TrimPrefix(got, padding))
			} else if rest, padded := strings.CutPrefix(got, padding); padded && mustParse(t, rest).root == nil {
				t.Errorf("%s: left no list in %q", tt.name, rest)
			}
		}
	}
}

func TestRemoveKeepsTheModuleOfAChangedRowThatItCannotRead(t *testing.T) {
	h := installed(t, t.TempDir(), nil)
	row := string(h.files[PatchFile])
	for _, text := range []string{row + "    - id: beside\n- 'open", strings.ReplaceAll(row, "name:", "name: ") + "- 'open"} {
		_, err := write(t, h.Dir, files{PatchFile: text}).Remove()
		refused(t, err, "config-unsafe", "near line")
	}
}

func TestOurRowDoesNotCountTowardsTheLimit(t *testing.T) {
	full := "[]\n" + strings.Repeat("#", maxSize-3)
	h := installed(t, t.TempDir(), files{PatchFile: full})
	edits, err := h.Remove()
	if fixtures.Check(t, err); h.Err() != nil || h.State(code) != Installed || string(edits[0].New) != full {
		t.Errorf("%s, %v", h.State(code), h.Err())
	}
}

func TestPackageVersionIsThePackages(t *testing.T) {
	var described manifest
	data, err := readFile(fixtures.Checkout(), "plugin/package.json", maxSize)
	fixtures.Check(t, err)
	if decode(data, &described); described.Version != packageVersion {
		t.Errorf("plugin/package.json has the version %q, and packageVersion is %q", described.Version, packageVersion)
	}
}

func TestTurnedOff(t *testing.T) {
	const off = "- {id: retry-five, disabled: true}\n"
	h := installed(t, t.TempDir(), files{PatchFile: off})
	if h.TurnedOff() {
		t.Error("a row before ours has nothing to act on")
	}
	if !write(t, h.Dir, files{PatchFile: string(h.files[PatchFile]) + off}).TurnedOff() {
		t.Error("a row after ours was not seen")
	}
}

func TestRetryDisabled(t *testing.T) {
	const web, off, on = "profiles/web/" + PatchFile, "- id: llm-retry\n  disabled: true\n", "- {id: llm-retry, disabled: false}\n"
	for _, tt := range []struct{ home, profile, want string }{
		{"[]", "[]", ""},
		{off, on, PatchFile},
		{bom + strings.ReplaceAll(off, "\n", "\r\n"), off, PatchFile},
		{off + "- {id: llm-retry, config: {}}", "[]", PatchFile},
		{"- {id: llm-retry, disabled: no}", "[]", PatchFile},
		{"[]", off, web},
		{"'", off, web},
		{on, off, ""},
		{off + on, "[]", ""},
		{"- {id: llm-retry, disabled: !!js process.env.X}", "[]", ""},
		{"- {id: llm-retry, name: another, disabled: true}", "[]", ""},
		{"- {id: compaction, disabled: true}", "[]", ""},
	} {
		h := write(t, t.TempDir(), files{PatchFile: tt.home, web: tt.profile})
		if got := strings.Join(h.Config(anyProfile).Disabled, " "); got != tt.want {
			t.Errorf("%q over %q: got %q, want %q", tt.home, tt.profile, got, tt.want)
		}
	}
}
