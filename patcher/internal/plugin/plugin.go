// Package plugin reads what a DSH home holds of our plugin, and plans the
// changes that put it there or take it out. It never writes.
//
// The plugin is a folder of two files, and one row in the home's
// cordis.patch.yml. DSH does not start if that file is wrong, and no recovery
// mode of the apps bypasses it, so what cannot be edited safely is refused.
package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher/msg"
)

// The files that the plugin takes, as slash-separated paths in the home.
const (
	PatchFile    = "cordis.patch.yml"
	Folder       = "retry-five"
	ModuleFile   = Folder + "/plugin.mjs"
	ManifestFile = Folder + "/package.json"
)

// Files lists them in the order of writing, so that the row never names a module that is missing.
var Files = []string{ManifestFile, ModuleFile, PatchFile}

const (
	// maxSize is the limit for each of the files. Our row does not count, and
	// rowRoom is more than it can take.
	maxSize, rowRoom = 1 << 20, 64 << 10
	// maxListRead is the size up to which our row is still taken out of a patch file.
	maxListRead = 64 << 20
)

// A manifest is the plugin's package.json. Without one, DSH would take that of
// a folder above, and turn the row off if its peers did not match.
type manifest struct {
	// DSH sends Name and Version with its DeepSeek requests, and needs both.
	Name    string `json:"name"`
	Version string `json:"version"`
	Private bool   `json:"private"`
	// InstalledOn is the version of the harness that the plugin was installed
	// on, and TestedOn lists the others on which this code has passed the test.
	InstalledOn string   `json:"installedOn,omitzero"`
	TestedOn    []string `json:"testedOn,omitzero"`
}

// indented returns the text of a JSON file of ours.
func indented(v any) []byte {
	text, _ := json.MarshalIndent(v, "", "  ") // Strings and a bool cannot fail.
	return append(text, '\n')
}

const packageName = "dsh-retry-five"

// A State says how much of the plugin a home holds.
type State string

// The states.
const (
	Absent     State = "absent"
	Installed  State = "installed"
	Outdated   State = "outdated"   // whole, with other code than ours
	Incomplete State = "incomplete" // a file or the row is missing, the module is cut short, or the row was changed
)

// Whole reports whether all of some release's plugin is there.
func (s State) Whole() bool { return s == Installed || s == Outdated }

// Contents is what a DSH home held when it was read.
type Contents struct {
	// Dir is its real path. The folder need not exist.
	Dir string

	files    map[string][]byte // those of Files that exist
	manifest manifest
	failures []failure
	list     *list
	listErr  error // why the patch file is beyond us; list is then empty
}

// Read reads the home whose real path is dir. With an error, the result is of
// use only for its [Contents.Config].
func Read(dir string) (*Contents, error) {
	h := &Contents{Dir: dir, files: map[string][]byte{}, failures: readFailures(dir)}
	var rows []byte
	if rows, h.list, h.listErr = readList(dir, PatchFile); rows != nil {
		h.files[PatchFile] = rows
	} else if h.listErr != nil {
		return h, h.listErr
	}
	for _, name := range []string{ManifestFile, ModuleFile} {
		data, err := readFile(dir, name, maxSize)
		if err == nil {
			h.files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return h, err
		}
	}
	// A damaged one has no name.
	_ = json.Unmarshal(bytes.TrimPrefix(h.files[ManifestFile], []byte(bom)), &h.manifest)
	return h, nil
}

func readFile(dir, name string, limit int64) ([]byte, error) {
	full := filepath.Join(dir, name)
	switch info, err := os.Stat(full); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errInTheWay(name)
	case info.Size() > limit:
		return nil, errTooLarge(name, info.Size())
	}
	return os.ReadFile(full)
}

func errTooLarge(name string, size int64) error {
	return &msg.Refusal{
		Code:  "too-large",
		Cause: msg.T("%s in DSH's home has %d bytes, and the limit is 1 MiB", "DSH 数据目录中的 %s 有 %d 字节，超过了 1 MiB 的上限", name, size),
		Hint:  msg.T("check that it is the right file, and make it smaller", "请确认文件无误，并把它改小"),
		Err:   reason{msg.T("it is past the limit of 1 MiB", "它超过了 1 MiB 的上限")},
	}
}

func errInTheWay(name string) error {
	return msg.Refuse("in-the-way",
		msg.T("something else has the name %s in DSH's home", "DSH 数据目录中的 %s 已被其他内容占用", name),
		msg.T("move it away, then run this again", "请把它移走，然后重新运行"))
}

// Module returns the plugin's code as it is installed, or nil.
func (h *Contents) Module() []byte { return h.files[ModuleFile] }

// Knows reports whether the plugin was installed on that version of the
// harness, or has passed the test on it.
func (h *Contents) Knows(harness string) bool {
	return h.manifest.InstalledOn == harness || slices.Contains(h.manifest.TestedOn, harness)
}

// Err returns why the patch file cannot be read, or nil.
func (h *Contents) Err() error { return h.listErr }

func (h *Contents) row() (row, error) {
	return newRow(filepath.ToSlash(filepath.Join(h.Dir, ModuleFile)))
}

// foreign reports whether the folder holds someone else's files by our names.
// Where no manifest gives a name, our row or the module's first line must vouch for them.
func (h *Contents) foreign() bool {
	switch {
	case h.manifest.Name != "":
		return h.manifest.Name != packageName
	case h.hasRow():
		return false
	case h.Module() != nil:
		return !bytes.HasPrefix(h.Module(), []byte("// Written by "+packageName))
	}
	return json.Valid(h.files[ManifestFile])
}

// hasRow reports whether the patch file loads the module, as far as can be told.
func (h *Contents) hasRow() bool {
	r, err := h.row()
	if err == nil && h.listErr != nil {
		_, url := cutVerbatim(string(h.files[PatchFile]))
		return url == r.url
	}
	return err == nil && h.list.loads(r)
}

// absent reports whether the home holds nothing of ours.
func (h *Contents) absent() bool {
	named := slices.ContainsFunc(h.list.entries(), entry.ours) || h.listErr != nil && bytes.Contains(h.files[PatchFile], []byte("/"+ModuleFile))
	return h.foreign() || h.Module() == nil && h.files[ManifestFile] == nil && !named
}

// State compares the home with the plugin whose code is given.
func (h *Contents) State(code []byte) State {
	switch {
	case h.absent():
		return Absent
	case h.manifest.Name == "" || !h.hasRow():
		return Incomplete
	}
	return stateOf(h.Module(), code)
}

var exportsApply = regexp.MustCompile(`export (function |\{\s*)apply\b`)

// stateOf compares a module with our code. Another release's is whole if it
// parses and exports the function that DSH calls, which each does at its end.
func stateOf(module, code []byte) State {
	module, code = normalized(module), normalized(code)
	switch {
	case len(module) > 0 && bytes.Equal(module, code):
		return Installed
	case bytes.HasPrefix(code, module), !exportsApply.Match(module), jscheck.Check(ModuleFile, module) != nil:
		return Incomplete
	}
	return Outdated
}

// normalized undoes what Git and editors do to a module.
func normalized(module []byte) []byte {
	return bytes.TrimSpace(bytes.ReplaceAll(bytes.TrimPrefix(module, []byte(bom)), []byte("\r\n"), []byte("\n")))
}

// TurnedOff reports whether a later row of the user's disables the plugin.
func (h *Contents) TurnedOff() bool {
	entries, rows := h.list.entries(), h.list.rows()
	if len(entries) == 0 {
		return false
	}
	_, off := layers{{rows: rows[slices.Index(rows, entries[0].row):]}}.turnOff(rowID, field(entries[0].node, "name").Value)
	return off
}
