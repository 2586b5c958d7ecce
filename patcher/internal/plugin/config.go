package plugin

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dsh-retry-five/patcher/msg"
)

const retryID, retryPackage = "llm-retry", "@deepseek-ai/dsh-llm-retry"

// A Config is what a home's patch files and profiles say about retries. Files
// are named as in the home. A condition written in JavaScript counts as false.
type Config struct {
	// Disabled names the files that turn llm-retry off, so that nothing is
	// retried: [PatchFile], which has the last word for all profiles, or else
	// each profile's that does.
	Disabled []string
	// Listless names the files that are empty or all comments. DSH does not start with one.
	Listless []string
	// Unread lists the files that are beyond us, though DSH may read them.
	Unread   []Fault
	Profiles []Profile
}

// A Fault is a file, and what is wrong with it.
type Fault struct {
	File string
	Why  msg.Text
}

// Config reads the profiles, and weighs them with the home's own patch file.
func (h *Contents) Config() (c Config) {
	c.add(PatchFile, h.files[PatchFile], h.list, h.listErr)
	off, decided := turnsOff(h.list.rows(), retryID, retryPackage)
	if off {
		c.Disabled = []string{PatchFile}
	}
	profiles, _ := fs.ReadDir(os.DirFS(h.Dir), "profiles")
	for _, entry := range profiles {
		if info, err := fs.Stat(os.DirFS(h.Dir), path.Join("profiles", entry.Name())); err != nil || !info.IsDir() {
			continue
		}
		name := path.Join("profiles", entry.Name(), PatchFile)
		data, l, err := readList(h.Dir, name)
		c.add(name, data, l, err)
		if off, _ := turnsOff(l.rows(), retryID, retryPackage); off && !decided {
			c.Disabled = append(c.Disabled, name)
		}
		if profile, ok := readProfile(h.Dir, entry.Name(), slices.Concat(l.rows(), h.list.rows())); ok {
			c.Profiles = append(c.Profiles, profile)
		}
	}
	return c
}

// add takes note of what [readList] has returned.
func (c *Config) add(name string, data []byte, l *list, err error) {
	if why, ok := errors.AsType[reason](err); ok {
		c.Unread = append(c.Unread, Fault{name, why.Text})
	} else if err != nil {
		c.Unread = append(c.Unread, Fault{name, msg.T("it cannot be opened", "无法打开该文件")})
	} else if data != nil && l.root == nil {
		c.Listless = append(c.Listless, name)
	}
}

// turnsOff reports whether the rows disable a plugin, and whether they say either way.
func turnsOff(rows []*yaml.Node, id, name string) (off, said bool) {
	for _, row := range slices.Backward(rows) {
		// DSH skips a row that gives the id with another name.
		named, value := field(row, "name").Value, field(row, "disabled")
		if field(row, "id").Value != id || named != "" && named != name || value.Kind == 0 {
			continue
		}
		switch value.ShortTag() {
		case "!!js", "!!null":
			return false, true
		case "!!str": // to DSH even "no" is text, and so true
			return value.Value != "", true
		}
		return !strings.EqualFold(value.Value, "false") && value.Value != "0", true
	}
	return false, false
}
