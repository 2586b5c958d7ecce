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
	"slices"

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

// maxSize is the limit for each of the files.
const maxSize = 1 << 20

// A manifest is the plugin's package.json. Without one, DSH would take that of
// a folder above, and turn the row off if its peers did not match.
type manifest struct {
	// DSH sends Name and Version with its DeepSeek requests, and needs both.
	Name        string `json:"name"`
	Version     string `json:"version"`
	Private     bool   `json:"private"`
	InstalledOn string `json:"installedOn,omitzero"`
}

const packageName = "dsh-retry-five"

// A State says how much of the plugin a home holds.
type State string

// The states.
const (
	Absent     State = "absent"
	Installed  State = "installed"
	Outdated   State = "outdated"   // whole, with other code than ours
	Incomplete State = "incomplete" // a file or the row is missing, or the row was changed
)

// A Home is a DSH home as it was read.
type Home struct {
	// Dir is its real path. The folder need not exist.
	Dir string

	files    map[string][]byte // those of Files that exist
	manifest manifest
	list     *list
	listErr  error // why the patch file is beyond us; list is then empty
}

// Read reads the home whose real path is dir.
func Read(dir string) (*Home, error) {
	h := &Home{Dir: dir, files: map[string][]byte{}}
	for _, name := range Files {
		data, err := readFile(dir, name)
		if err == nil {
			h.files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	_ = json.Unmarshal(h.files[ManifestFile], &h.manifest) // a damaged one has no name
	if h.list, h.listErr = parse(string(h.files[PatchFile])); h.listErr != nil {
		h.list = new(list)
	}
	return h, nil
}

func readFile(dir, name string) ([]byte, error) {
	full := filepath.Join(dir, name)
	switch info, err := os.Stat(full); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errInTheWay(name)
	case info.Size() > maxSize:
		return nil, msg.Refuse("too-large",
			msg.T("%s in DSH's home has %d bytes, and the limit is 1 MiB", "DSH 主目录中的 %s 有 %d 字节，超过了 1 MiB 的上限", name, info.Size()),
			msg.T("check that it is the right file, and make it smaller", "请确认文件无误，并把它改小"))
	}
	return os.ReadFile(full)
}

func errInTheWay(name string) error {
	return msg.Refuse("in-the-way",
		msg.T("something else has the name %s in DSH's home", "DSH 主目录中的 %s 已被其他内容占用", name),
		msg.T("move it away, then run this again", "请把它移走，然后重新运行"))
}

// Module returns the plugin's code as it is installed, or nil.
func (h *Home) Module() []byte { return h.files[ModuleFile] }

// InstalledOn returns the version of the harness that the plugin was installed on, or "".
func (h *Home) InstalledOn() string { return h.manifest.InstalledOn }

// Err returns why the patch file cannot be read, or nil.
func (h *Home) Err() error { return h.listErr }

func (h *Home) row() (row, error) {
	return newRow(filepath.ToSlash(filepath.Join(h.Dir, ModuleFile)))
}

// foreign reports whether the folder holds someone else's files by our names.
// Where no manifest gives a name, our row or the module's first line must vouch for them.
func (h *Home) foreign() bool {
	switch r, err := h.row(); {
	case h.manifest.Name != "":
		return h.manifest.Name != packageName
	case err == nil && h.list.loads(r):
		return false
	case h.Module() != nil:
		return !bytes.HasPrefix(h.Module(), []byte("// Written by "+packageName))
	}
	return json.Valid(h.files[ManifestFile])
}

// State compares the home with the plugin whose code is given.
func (h *Home) State(code []byte) State {
	r, err := h.row()
	switch {
	case h.foreign() || h.Module() == nil && h.files[ManifestFile] == nil && !slices.ContainsFunc(h.list.entries(), entry.ours):
		return Absent
	case err != nil || h.Module() == nil || h.manifest.Name == "" || !h.list.loads(r):
		return Incomplete
	case !bytes.Equal(h.Module(), code):
		return Outdated
	}
	return Installed
}

// TurnedOff reports whether a later row of the user's disables the plugin.
func (h *Home) TurnedOff() bool {
	entries, rows := h.list.entries(), h.list.rows()
	if len(entries) == 0 {
		return false
	}
	off, _ := turnsOff(rows[slices.Index(rows, entries[0].row):], rowID, field(entries[0].node, "name").Value)
	return off
}

// An Edit is a change to one of [Files]. Nil means that there is no file.
type Edit struct {
	Name     string
	Old, New []byte
}

// Install returns the edits, in order, that make the home hold the plugin whose
// code is given. installedOn is what [Home.InstalledOn] will return.
func (h *Home) Install(code []byte, installedOn string) ([]Edit, error) {
	if h.foreign() {
		return nil, errInTheWay(Folder)
	}
	patch, err := h.withRow()
	if err != nil {
		return nil, err
	}
	// The version is the layout's: the code is told apart by its bytes.
	described, err := json.MarshalIndent(manifest{packageName, "1.0.0", true, installedOn}, "", "  ")
	if err != nil {
		return nil, err
	}
	return h.edits(map[string][]byte{ManifestFile: append(described, '\n'), ModuleFile: code, PatchFile: []byte(patch)})
}

// withRow returns the patch file with our row in it, in place of any older one.
func (h *Home) withRow() (string, error) {
	r, err := h.row()
	if err := errors.Join(err, h.listErr); err != nil || h.list.loads(r) {
		return h.list.text, err
	}
	l, err := h.list.remove()
	switch {
	case err != nil:
		return "", err
	case len(l.entries()) > 0:
		return "", msg.Refuse("in-the-way",
			msg.T("line %d of %s gives the id %s to another plugin", "%[2]s 第 %[1]d 行把 id %[3]s 用在了另一个插件上", h.list.entries()[0].node.Line, PatchFile, rowID),
			msg.T("give that plugin another id, then run this again", "请给那个插件换一个 id，然后重新运行"))
	case l.text == "":
		return create(r), nil
	}
	return l.add(r)
}

// Remove returns the edits, in order, that take the plugin out of the home.
func (h *Home) Remove() ([]Edit, error) {
	if h.State(nil) == Absent {
		return nil, nil
	}
	if h.listErr != nil {
		return nil, h.listErr
	}
	l, err := h.list.remove()
	if err != nil {
		return nil, err
	}
	next := map[string][]byte{}
	if l == h.list {
		next[PatchFile] = h.files[PatchFile]
	} else if l.text != "" {
		next[PatchFile] = []byte(l.text)
	}
	edits, err := h.edits(next)
	slices.Reverse(edits)
	return edits, err
}

// edits returns what it takes for the home to hold just the files in next.
func (h *Home) edits(next map[string][]byte) (edits []Edit, err error) {
	for _, name := range Files {
		old := h.files[name]
		if bytes.Equal(old, next[name]) && (old == nil) == (next[name] == nil) {
			continue
		}
		// A rename would put a file in the link's place, and cut it off from where it is kept.
		if _, err := os.Readlink(filepath.Join(h.Dir, name)); err == nil {
			return nil, msg.Refuse("config-unsafe",
				msg.T("%s in DSH's home is a link, so other homes may share it", "DSH 主目录中的 %s 是链接，可能与其他主目录共用", name),
				msg.T("replace the link with a real copy, then run this again", "请把链接换成真实的副本，然后重新运行"))
		}
		edits = append(edits, Edit{name, old, next[name]})
	}
	return edits, nil
}
