package install

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/asar"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/support"
	"dsh-retry-five/patcher/msg"
)

// A Module is one copy of one of the three packages.
type Module struct {
	// Package is the name without its scope, such as "dsh-agent-loop". Version
	// holds only characters that are safe to print, and is "" if unknown.
	Package, Version string
	// Dir is the package's folder. In an archive it is spelled through the
	// archive, as Electron does: resources/app.asar/node_modules/@deepseek-ai/x.
	Dir string
	// Path is the module to patch, spelled as Dir is: lib/index.js, or in a
	// checkout the file under src.
	Path string
	// Entry is the module's real name in the archive, or "" if it is not listed there.
	Entry string
	// File is the real path of the module on disk, or "" if it is packed.
	File string
	// Source is the module's text. It has not been checked against any integrity record.
	Source []byte
}

// Contents is what an install holds.
type Contents struct {
	// Modules has at least one copy of each package, in the order pi-ai,
	// agent-loop, llm-retry, and then by Path.
	Modules []Module
	// Unused lists the folders of further copies that lie beside the app's own
	// and that it does not load, such as resources/app beside app.asar.
	Unused []string
	// Desktop and Harness are versions, "" if unknown.
	Desktop, Harness string
	// Archive is nil unless the archive lists a module. It is valid until Close.
	Archive *asar.Reader

	file    *asar.ReadCloser
	plugins []Neighbour
	budget  Budget
}

// Close closes the archive, if there is one. It may be called more than once.
func (c *Contents) Close() error {
	file := c.file
	if file == nil {
		return nil
	}
	c.file = nil
	return file.Close()
}

// Open finds and reads every copy of the three packages. It refuses if one is
// missing, is too large, or really lies outside Root.
func (in *Install) Open() (*Contents, error) {
	if in.Checkout {
		return in.open((*Contents).addSources)
	}
	return in.open((*Contents).addApp, (*Contents).addBeside)
}

// OpenArchive is like [Install.Open] for the archive alone, whatever lies beside it.
func (in *Install) OpenArchive() (*Contents, error) {
	return in.open((*Contents).addApp)
}

// FindArchive returns an archive, named as a person typed it, as an install
// that holds nothing else.
func FindArchive(typed string) (*Install, error) {
	giveArchive := msg.T("give the archive, such as resources/app.asar", "请给出归档文件，例如 resources/app.asar")
	name, err := resolveTyped(typed, giveArchive)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, msg.Refuse("not-found",
			msg.T("%s is a folder, or not a regular file", "%s 是文件夹，或不是普通文件", typed), giveArchive)
	}
	return &Install{Root: filepath.Dir(name), Resources: ".", Archive: filepath.Base(name)}, nil
}

func (in *Install) open(steps ...func(*Contents, *Install) error) (*Contents, error) {
	c := new(Contents)
	for _, step := range append(steps, (*Contents).finish) {
		if err := step(c, in); err != nil {
			_ = c.Close()
			return nil, err
		}
	}
	return c, nil
}

// addSources adds the source files of a checkout.
func (c *Contents) addSources(in *Install) error {
	for _, name := range rules.Packages {
		p := probe{in: in}
		dir := p.find(".", sources[name].dir)
		file := p.find(dir, sources[name].file)
		if p.err != nil {
			return p.err
		}
		m, err := loose{in}.module(dir, file)
		if err != nil {
			return err
		}
		if _, err := c.budget.Add(m.Path, m.Source); err != nil {
			return err
		}
		m.Package, m.Version = name, version(loose{in}, dir)
		c.Modules = append(c.Modules, m)
	}
	return nil
}

// addApp adds what is in the app's own tree: the archive, or else resources/app.
func (c *Contents) addApp(in *Install) error {
	if in.Archive != "" {
		var err error
		if c.file, err = asar.OpenReader(in.Path(in.Archive)); err != nil {
			return badArchive(in.Archive, err)
		}
		archive := packed{in, &c.file.Reader}
		t := archive.tree()
		t.walkFolder(".", -1)
		c.Desktop = version(archive, ".")
		if err := c.add(archive, t); err != nil || len(c.Modules) == 0 {
			return cmp.Or(err, c.Close())
		}
		c.Archive = archive.r
		return nil
	}
	if in.Resources == "." {
		return nil
	}
	app, err := in.lookup(in.Resources, appName)
	if app == "" {
		return err
	}
	t := in.disk()
	t.walkFolder(app, -1)
	c.Desktop = version(loose{in}, app)
	return c.add(loose{in}, t)
}

// besideDepth is how far below the resources folder a node_modules is looked
// for. Whole language runtimes are shipped there too.
const besideDepth = 3

// addBeside looks at the loose trees around the app's own. They count only if
// that lacks a package.
func (c *Contents) addBeside(in *Install) error {
	t := in.disk()
	unpacked := archiveName + unpackedSuffix
	if in.Resources == "." {
		in.walkPlain(t)
	} else {
		t.walkFolder(in.Resources, besideDepth, fixesName, unpacked, appName)
	}
	complete := len(c.Missing()) == 0
	walk := func(name string) {
		dir, err := in.lookup(in.Resources, name)
		t.note(err)
		if dir != "" {
			t.walkFolder(dir, besideDepth)
		}
	}
	if in.Archive != "" && !complete {
		walk(unpacked)
	}
	if in.Archive != "" && in.Resources != "." {
		walk(appName)
	}
	if !complete {
		if err := c.add(loose{in}, t); err != nil || len(c.Missing()) == 0 {
			return err
		}
		// If the harness is a link into a shared store, its packages are there too.
		if i := slices.IndexFunc(t.found, func(p installed) bool { return p.name == harnessPackage }); i >= 0 {
			if _, err := in.real(t.found[i].dir); !absent(err) {
				return err
			}
		}
		return nil
	}
	for _, p := range t.found {
		if hasRules(p.name) && !c.holds(in, in.Path(p.dir)) && exists(loose{in}, path.Join(p.dir, builtModule)) {
			c.Unused = append(c.Unused, p.dir)
		}
	}
	return nil
}

// add reads what the search t of s has found.
func (c *Contents) add(s store, t *tree) error {
	if t.err != nil {
		return t.err
	}
	for _, p := range t.found {
		if kind, ok := pluginKind(p.name); ok {
			c.plugins = addNeighbour(c.plugins, s, Neighbour{Package: p.name, Kind: kind}, p.dir)
			continue
		}
		if p.name == harnessPackage {
			c.Harness = cmp.Or(c.Harness, version(s, p.dir))
			continue
		}
		file := path.Join(p.dir, builtModule)
		if !exists(s, file) && !exists(s, path.Join(p.dir, manifestName)) {
			continue // an empty folder or a dangling link, which Node passes over
		}
		m, err := s.module(p.dir, file)
		if err != nil {
			return err
		}
		m.Package, m.Version = strings.TrimPrefix(p.name, scope), version(s, p.dir)
		if !slices.ContainsFunc(c.Modules, func(have Module) bool { return have.Path == m.Path || m.File != "" && have.File == m.File }) {
			if m.Source, err = c.budget.Add(m.Path, m.Source); err != nil {
				return err
			}
			c.Modules = append(c.Modules, m)
		}
	}
	return nil
}

// holds reports whether the absolute path dir leads to the folder of one of the modules.
func (c *Contents) holds(in *Install, dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && slices.ContainsFunc(c.Modules, func(m Module) bool {
		return m.File != "" && in.Path(path.Dir(path.Dir(m.File))) == resolved
	})
}

// Missing names the packages of which there is no copy yet.
func (c *Contents) Missing() []string {
	var names []string
	for _, name := range rules.Packages {
		if !slices.ContainsFunc(c.Modules, func(m Module) bool { return m.Package == name }) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Contents) finish(in *Install) error {
	if names := c.Missing(); len(names) > 0 {
		return msg.Refuse("no-packages",
			msg.T("found no %s in %s", "在 %[2]s 中找不到 %[1]s",
				msg.Text{EN: strings.Join(names, ", "), ZH: strings.Join(names, "、")}, cmp.Or(in.Archive, path.Join(filepath.Base(in.Root), in.Resources))),
			msg.T("check that this is DSH and that it is installed whole; if it is, %s",
				"请确认这是 DSH 且安装完整；如果确实如此，%s", support.Diagnose))
	}
	// Separate files are written in this order. With the first package patched alone, or the
	// first two, nothing gets worse; with only the last two, some local faults would be retried.
	slices.SortFunc(c.Modules, func(a, b Module) int {
		return cmp.Or(slices.Index(rules.Packages, a.Package)-slices.Index(rules.Packages, b.Package), strings.Compare(a.Path, b.Path))
	})
	slices.Sort(c.Unused)
	// The harness's packages are released together, under one version.
	for _, m := range c.Modules {
		c.Harness = cmp.Or(c.Harness, m.Version)
	}
	return nil
}
