package plugin

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// An Edit is a change to one of [Files], or to [FailuresFile]. Nil means that there is no file.
type Edit struct {
	Name     string
	Old, New []byte
}

// Install returns the edits, in order, that make the home hold the plugin whose
// code is given. harness is the version that it goes onto, or "", and passed
// says that the code has passed the test there.
func (h *Contents) Install(code []byte, harness string, passed bool) ([]Edit, error) {
	if h.foreign() {
		return nil, errInTheWay(Folder)
	}
	patch, err := h.withRow()
	if err != nil {
		return nil, err
	}
	if stateOf(h.Module(), code) == Installed {
		code = h.Module()
	}
	edits, err := h.edits(map[string][]byte{
		ManifestFile: indented(h.nextManifest(code, harness, passed)), ModuleFile: code, PatchFile: []byte(patch),
	})
	if passed {
		edits = append(edits, h.Record(code, harness, true)...)
	}
	return edits, err
}

// nextManifest keeps what is known of the code that is installed, if that stays.
func (h *Contents) nextManifest(code []byte, harness string, passed bool) manifest {
	// The version is the layout's: the code is told apart by its bytes.
	m := manifest{Name: packageName, Version: "1.0.0", Private: true, InstalledOn: harness}
	switch stays := h.manifest.Name != "" && bytes.Equal(h.Module(), code); {
	case stays:
		m.InstalledOn, m.TestedOn = h.manifest.InstalledOn, h.manifest.TestedOn
		if passed && !h.Knows(harness) {
			m.TestedOn = append(slices.Clip(m.TestedOn), harness)
		}
	case !passed:
		m.InstalledOn = cmp.Or(h.manifest.InstalledOn, harness)
	}
	return m
}

// withRow returns the patch file with our row in it, in place of any older one.
func (h *Contents) withRow() (string, error) {
	r, err := h.row()
	if err := cmp.Or(err, h.listErr); err != nil || h.list.loads(r) {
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
	case len(l.text) > maxSize:
		return "", errTooLarge(PatchFile, int64(len(l.text)))
	}
	return l.add(r)
}

// Remove returns the edits, in order, that take the plugin out of the home.
func (h *Contents) Remove() ([]Edit, error) {
	// Our row may be all that is left, as a comment in a file that stops DSH.
	if h.foreign() || h.absent() && !strings.Contains(h.list.text, addedMark) {
		return nil, nil
	}
	rows, err := h.withoutRow()
	if err != nil {
		return nil, err
	}
	edits, err := h.edits(map[string][]byte{PatchFile: rows})
	slices.Reverse(edits)
	if h.failures != nil {
		edits = append(edits, Edit{Name: FailuresFile})
	}
	return edits, err
}

// withoutRow returns the patch file less our row, or nil for no file. It is
// never left without a list, since DSH would not start.
func (h *Contents) withoutRow() ([]byte, error) {
	if h.files[PatchFile] == nil {
		return nil, nil
	}
	l := h.list
	if h.listErr != nil {
		text, _ := cutVerbatim(string(h.files[PatchFile]))
		if strings.Contains(text, "/"+ModuleFile) {
			return nil, h.listErr
		} else if !onlyComments(text) {
			return []byte(text), nil
		}
		l = &list{text: text}
	}
	if l.root == nil {
		return []byte(l.appended("[]")), nil
	}
	l, err := l.remove()
	if err != nil || l.text == "" {
		return nil, err
	}
	return []byte(l.text), nil
}

// edits returns what it takes for the home to hold just the files in next.
func (h *Contents) edits(next map[string][]byte) (edits []Edit, err error) {
	for _, name := range Files {
		old := h.files[name]
		if bytes.Equal(old, next[name]) && (old == nil) == (next[name] == nil) {
			continue
		}
		// A rename would put a file in the link's place, and cut it off from where it is kept.
		if _, err := os.Readlink(filepath.Join(h.Dir, name)); err == nil {
			return nil, msg.Refuse("config-unsafe",
				msg.T("%s in DSH's home is a link, so other homes may share it", "DSH 数据目录中的 %s 是链接，可能与其他 DSH 数据目录共用", name),
				msg.T("replace the link with a real copy, then run this again", "请把链接换成真实的副本，然后重新运行"))
		}
		edits = append(edits, Edit{name, old, next[name]})
	}
	return edits, nil
}
