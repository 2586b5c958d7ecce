package patcher

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// pluginRoute puts a plugin in DSH's home, where it outlives updates of the app.
// The install, if there is one, says which home that is and is used for the test.
type pluginRoute struct{}

func (pluginRoute) name() Route { return Plugin }

func (r pluginRoute) find(root string, opts Options) (*site, error) {
	in, err := install.Find(root)
	if err != nil && !dispensable(err, opts.Home != "") {
		return nil, err
	}
	home, err := install.FindHome(opts.Home, in, nil)
	if err != nil {
		return nil, err
	}
	// A home that DSH has not made yet is made by the commit, from the folder above.
	at := &site{root: home.Dir, lock: ".", home: r, install: in, dshHome: home}
	inside := "."
	for _, err := os.Stat(at.root); errors.Is(err, fs.ErrNotExist) && filepath.Dir(at.root) != at.root; _, err = os.Stat(at.root) {
		at.root, inside = filepath.Dir(at.root), path.Join(filepath.Base(at.root), inside)
	}
	at.folder = path.Join(inside, plugin.Folder)
	for _, name := range plugin.Files {
		at.files = append(at.files, path.Join(inside, name))
	}
	return at, nil
}

// dispensable reports whether the plugin can do without the install that Find
// has refused. A mistyped ROOT is not such a case.
func dispensable(err error, homeGiven bool) bool {
	switch {
	case errors.Is(err, install.ErrSDK):
		return homeGiven || install.HomeConfigured()
	case hasCode(err, "several-installs"):
		return homeGiven
	}
	return errors.Is(err, install.ErrNoneFound) || errors.Is(err, fs.ErrPermission) || hasCode(err, "appimage", "outside-install")
}

// pluginFacts is what a survey knows of the plugin.
type pluginFacts struct {
	*plugin.Home
	label string // see [install.Home]
	code  []byte // of the plugin that we would install
}

// readPlugin reads the site's home, or else the one that its install uses. To a
// command on the app's files, a home that cannot be told or read holds no plugin.
func readPlugin(s *survey) (_ *pluginFacts, err error) {
	home := s.dshHome
	if home.Dir == "" {
		if home, err = install.FindHome("", s.install, s.Contents); err != nil {
			return nil, nil
		}
	}
	facts := &pluginFacts{label: home.Label}
	facts.Home, err = plugin.Read(home.Dir)
	switch {
	case err != nil && s.home == nil:
		return nil, nil
	case err == nil && (s.home != nil || facts.Module() != nil):
		facts.code, err = rules.Plugin()
	}
	return facts, err
}

func (f *pluginFacts) state() PluginState { return PluginState(f.State(f.code)) }

func (pluginRoute) holds(s *survey) bool { return s.plugin.state() != PluginAbsent }

// suits is never true: the plugin changes the user's configuration, so they must ask for it.
func (pluginRoute) suits(*survey, error) (msg.Text, bool) { return msg.Text{}, false }

func (pluginRoute) allows(s *survey) error { return s.plugin.Err() }

// loads leaves out any patch in the install. The plugin would stand aside for
// it, and the test would say nothing of what is left after an update.
func (pluginRoute) loads(s *survey, _ []edit, pending bool) (subject, control selftest.Target, err error) {
	code := s.plugin.code
	if !pending {
		code = s.plugin.Module()
	}
	switch {
	case !pending && s.plugin.state() != PluginInstalled && s.plugin.state() != PluginOutdated:
		err = msg.Refuse("test-not-run", msg.T("the plugin is not installed in %s", "%s 中没有安装插件", s.plugin.label),
			msg.T("run apply --route plugin", "请运行 apply --route plugin"))
	case len(s.Modules) == 0:
		err = msg.Refuse("test-not-run", msg.T("there is no install whose packages can be read", "没有可读取其中各包的 DSH 安装"),
			msg.T("give an install to test it on, or watch DSH retry a request that fails", "请给出一处可供测试的安装，或在请求失败时观察 DSH 是否重试"))
	case s.install.Checkout:
		subject, control, err = sourceRoute{}.loads(s, nil, false)
	default:
		_, control, err = moduleTargets(s, nil)
		subject = control
	}
	subject.Plugin = code
	return subject, control, err
}

func (pluginRoute) apply(s *survey, _ []edit, _ []string) (*plan, error) {
	edits, err := s.plugin.Install(s.plugin.code, cmp.Or(s.Harness, s.plugin.InstalledOn()))
	p, rowWritten := planEdits(s, edits), false
	for _, e := range edits {
		// The rest of the patch file may hold credentials, and our row an absolute path.
		if e.Name == plugin.PatchFile {
			e.Old, e.New, rowWritten = nil, plugin.SampleRow(), true
		}
		p.diff += unifiedDiff(e.Name, e.Old, e.New)
	}
	// A running DSH notices a new row, but never loads a module again.
	if s.plugin.Module() != nil || !rowWritten {
		p.notes = append(p.notes, pluginRestart)
	}
	p.notes = append(p.notes, pluginListed)
	return p, err
}

func (pluginRoute) restore(s *survey) (*plan, error) {
	edits, err := s.plugin.Remove()
	return planEdits(s, edits), err
}

func planEdits(s *survey, edits []plugin.Edit) *plan {
	p := &plan{}
	for _, e := range edits {
		if name := path.Join(path.Dir(s.folder), e.Name); e.New == nil {
			p.changes = append(p.changes, txn.Change{Path: name})
		} else {
			p.put(name, e.New)
		}
	}
	return p
}
