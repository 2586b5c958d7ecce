package install

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/patcher/internal/rules"
)

const scope = "@deepseek-ai/"

// sources gives, for each of [rules.Packages], its folder in a checkout and the file in it to patch.
var sources = map[string]struct{ dir, file string }{
	"dsh-llm-pi-ai": {"packages/llm/llm-pi-ai", "src/adapter.ts"},
	loopPackage:     {"packages/core/agent-loop", "src/agent.ts"},
	"dsh-llm-retry": {"packages/llm/llm-retry", "src/index.ts"},
}

const (
	loopPackage    = "dsh-agent-loop"
	harnessPackage = scope + "dsh"
	builtModule    = "lib/index.js"
)

// hasRules reports whether the package with a scoped name is one of [rules.Packages].
func hasRules(name string) bool {
	name, scoped := strings.CutPrefix(name, scope)
	return scoped && slices.Contains(rules.Packages, name)
}

// An installed package is a folder that Node finds under the name.
type installed struct{ name, dir string }

// A tree is the inside of an archive, or an install's loose files, with what a
// search of it has found.
type tree struct {
	fs.FS
	// identity returns the same string for all names of one folder.
	identity func(dir string) (string, error)
	// absent reports whether an error means that Node would find nothing either.
	absent func(error) bool

	seen  map[string]bool
	found []installed // the three packages, the harness and retry plugins
	err   error       // the first that may have hidden a package
}

func (t *tree) list(dir string) []fs.DirEntry {
	entries, err := fs.ReadDir(t.FS, dir)
	t.note(err)
	return entries
}

func (t *tree) note(err error) {
	if err != nil && t.err == nil && !t.absent(err) {
		t.err = err
	}
}

// walkFolder searches each node_modules in dir, down to depth folders below it.
// A negative depth is no limit. Names in skip are left out of dir itself.
func (t *tree) walkFolder(dir string, depth int, skip ...string) {
	for _, entry := range t.list(dir) {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.Type().IsRegular():
		case slices.ContainsFunc(skip, func(s string) bool { return strings.EqualFold(s, entry.Name()) }):
		case strings.EqualFold(entry.Name(), nodeModules):
			t.walkModules(name)
		case depth == 0:
		case entry.IsDir():
			t.walkFolder(name, depth-1)
		default:
			t.walkFolder(name, 0) // a link, which may lead round in a circle
		}
	}
}

// walkModules searches a node_modules folder and those nested in it. It reads
// only the folders that Node would, a small part of the whole.
func (t *tree) walkModules(dir string) {
	entries := t.list(dir)
	if len(entries) == 0 {
		return
	}
	id, err := t.identity(dir)
	t.note(err)
	if err != nil || t.seen[id] {
		return
	}
	t.seen[id] = true

	packages := t.packages(dir, entries)
	for _, p := range packages {
		if _, plugin := pluginKind(p.name); plugin || p.name == harnessPackage || hasRules(p.name) {
			t.found = append(t.found, p)
		}
	}
	for _, p := range packages {
		t.walkModules(path.Join(p.dir, nodeModules))
	}
	// pnpm keeps each package in .pnpm/ID/node_modules, and others do likewise.
	for _, entry := range entries {
		if slices.Contains([]string{".pnpm", ".store", ".bun"}, entry.Name()) {
			t.walkStore(path.Join(dir, entry.Name()))
		}
	}
}

func (t *tree) walkStore(dir string) {
	for _, id := range t.list(dir) {
		t.walkModules(path.Join(dir, id.Name(), nodeModules))
	}
}

// packages returns the packages directly in the node_modules folder dir, given its entries.
func (t *tree) packages(dir string, entries []fs.DirEntry) []installed {
	var packages []installed
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.Type().IsRegular() || strings.HasPrefix(name, "."):
		case strings.HasPrefix(name, "@"):
			for _, scoped := range t.list(path.Join(dir, name)) {
				packages = append(packages, installed{name + "/" + scoped.Name(), path.Join(dir, name, scoped.Name())})
			}
		default:
			packages = append(packages, installed{name, path.Join(dir, name)})
		}
	}
	return packages
}

// disk returns the loose files under Root, not yet searched.
func (in *Install) disk() *tree {
	return &tree{
		FS:       os.DirFS(in.Root),
		identity: func(dir string) (string, error) { return filepath.EvalSymlinks(in.Path(dir)) },
		absent:   absent,
		seen:     map[string]bool{},
	}
}

// walkPlain searches a Root that has no resources folder. That may be any
// folder, so other projects in it are left alone.
func (in *Install) walkPlain(t *tree) {
	for _, name := range []string{nodeModules, "dsh/" + nodeModules} {
		dir, err := in.lookup(".", name)
		t.note(err)
		if dir != "" {
			t.walkModules(dir)
		}
	}
	t.walkStore(".pnpm") // in its global folder, pnpm keeps it beside node_modules
}
