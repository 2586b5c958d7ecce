package plugin

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dsh-retry-five/patcher/msg"
)

const retryID, retryPackage = "llm-retry", "@deepseek-ai/dsh-llm-retry"

// A Config is what a home's patch files and profiles say about retries. Files
// are named as in the home. A value written in JavaScript counts as not set.
type Config struct {
	// Disabled names the user's files that turn llm-retry off, so that nothing is
	// retried: [PatchFile], which has the last word for all profiles, or else
	// each profile's that does.
	Disabled []string
	// Misconfigured names the files that give llm-retry a setting. It takes
	// none, and then does not start.
	Misconfigured []string
	// Listless names the files that are empty or all comments, and Broken the
	// others with which DSH does not start.
	Listless []string
	Broken   []Fault
	// Unread lists the files that are beyond us, though DSH may read them.
	Unread    []Fault
	Providers Providers
	// Changed is when the newest of these files was written.
	Changed  time.Time
	Profiles []Profile
}

// A Fault is a file, and what is wrong with it.
type Fault struct {
	File string
	Why  msg.Text
}

// ProfileNames lists the folders in a home's profiles folder that can be profiles.
func ProfileNames(home string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(home, "profiles"))
	for _, entry := range entries {
		// The apps stage a profile, and set a damaged one aside, under a name with a dot.
		info, err := os.Stat(filepath.Join(home, "profiles", entry.Name()))
		if err == nil && info.IsDir() && entry.Name() != "node_modules" && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Config reads every profile, and weighs those that are used with the home's own patch file.
func (h *Contents) Config(used func(profile string) bool) (c Config) {
	own := layer{file: PatchFile, rows: h.list.rows()}
	c.check(h.Dir, PatchFile, h.files[PatchFile], h.list, h.listErr)
	c.weigh(layers{own})
	c.Providers.add(settings(h.Dir))

	for _, name := range ProfileNames(h.Dir) {
		file := path.Join("profiles", name, PatchFile)
		data, l, err := readList(h.Dir, file)
		p, all := readProfile(h.Dir, name, layers{{file: file, rows: l.rows()}, own})
		if p.Used = used(name); p.Used {
			c.check(h.Dir, file, data, l, err)
			c.weigh(all)
			c.saw(h.Dir, p.path("package.json"), p.path(marketState), p.path(packageModule))
			if p.broken != (msg.Text{}) {
				c.Broken = append(c.Broken, Fault{p.path("package.json"), p.broken})
			}
		}
		if p.exists {
			c.Profiles = append(c.Profiles, p)
		}
	}
	return c
}

// check takes note of what [readList] has returned.
func (c *Config) check(home, name string, data []byte, l *list, err error) {
	c.saw(home, name)
	if why, ok := errors.AsType[reason](err); ok {
		c.Unread = append(c.Unread, Fault{name, why.Text})
	} else if err != nil {
		c.Unread = append(c.Unread, Fault{name, msg.T("it cannot be opened", "无法打开该文件")})
	} else if data != nil && l.root == nil {
		c.Listless = append(c.Listless, name)
	} else if key := repeatedKey(l.rows()); key != nil {
		c.Broken = append(c.Broken, Fault{name, msg.T("line %d repeats a key of its row", "第 %d 行的键与同一条目中的另一个键重复", key.Line)})
	}
}

// weigh adds what one profile's layers do to llm-retry and to the providers.
func (c *Config) weigh(all layers) {
	if by, off := all.turnOff(retryID, retryPackage); off && by.bundle == "" {
		c.Disabled = appendNew(c.Disabled, by.file)
	} else if config, by := all.value(retryID, retryPackage, "config"); !off && len(config.Content) > 0 {
		c.Misconfigured = appendNew(c.Misconfigured, by.file)
	}
	c.Providers.add(all.config)
}

func (c *Config) saw(home string, names ...string) {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(home, name)); err == nil && info.ModTime().After(c.Changed) {
			c.Changed = info.ModTime()
		}
	}
}

func appendNew(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}
