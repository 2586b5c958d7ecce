package install

import (
	"os"
	"path"
	"path/filepath"
	"slices"
)

// A Kind says what a [Neighbour] does to the patch.
type Kind string

// The kinds of neighbour.
const (
	// Shadow is a profile's own copy of one of the three packages, which loads
	// in place of the patched one.
	Shadow Kind = "shadow"
	// Replaces is a plugin that takes the place of dsh-llm-retry.
	Replaces Kind = "replaces"
	// Capped is a plugin that would go on after five retries; the cap overrides it.
	Capped Kind = "capped"
	// NewTurn is a plugin that starts a new turn, which has five retries of its own.
	NewTurn Kind = "new-turn"
	// NewSummary is a plugin that asks again for a failed summary, which then has five retries anew.
	NewSummary Kind = "new-summary"
)

var plugins = map[string]Kind{
	"dsh-llm-retry-any":      Replaces,
	"dsh-reconnect":          Capped,
	"dsh-session-robustness": Capped,
	"dsh-unlimited-retry":    Capped,
	"dsh-auto-continue":      NewTurn,
	"dsh-compaction-retry":   NewSummary,
}

// KnownPlugins returns how many retry plugins are looked for.
func KnownPlugins() int { return len(plugins) }

// pluginKind looks up a package's name, whatever scope it was published under.
func pluginKind(name string) (Kind, bool) {
	kind, ok := plugins[path.Base(name)]
	return kind, ok
}

// A Neighbour is an installed package that bears on retries.
type Neighbour struct {
	// Profile is the name of the profile's folder: "node_modules" for the
	// packages that all profiles share, and "" for those bundled in the app.
	// Package is the full name, with its scope if it has one.
	Profile, Package string
	Kind             Kind
	// Elsewhere reports whether the profile is in a home that the install does not use.
	Elsewhere bool
}

// KnownHomes lists the homes of the products that we know, whether they exist or not.
func KnownHomes() []HomeDir { return currentUser().knownHomes() }

// Neighbours returns those bundled in c, and then those in the user's profiles.
// own lists the homes that the install may use. in may be nil if c is empty.
// In a profile it reads nothing but the installed packages' names, and
// passes over what it cannot read.
func (in *Install) Neighbours(c *Contents, own []HomeDir) []Neighbour {
	found := slices.Clone(c.plugins)
	for _, home := range append(KnownHomes(), own...) {
		elsewhere := !slices.ContainsFunc(own, func(h HomeDir) bool { return h.Dir == home.Dir })
		profiles := &Install{Root: filepath.Join(home.Dir, "profiles")}
		t := profiles.disk()
		for _, profile := range t.list(".") {
			dir := profile.Name()
			if dir != nodeModules {
				dir = path.Join(dir, nodeModules)
			}
			// Only the top level: plugins are loaded by name from the profile.
			for _, p := range t.packages(dir, t.list(dir)) {
				kind, ok := pluginKind(p.name)
				if hasRules(p.name) {
					kind = Shadow
					ok = exists(loose{profiles}, path.Join(p.dir, builtModule)) && !c.holds(in, profiles.Path(p.dir))
					// The harness points the shared folder's links at whichever install starts.
					if _, err := os.Readlink(profiles.Path(p.dir)); err == nil && dir == nodeModules {
						ok = false
					}
				}
				if ok {
					found = addNeighbour(found, loose{profiles}, Neighbour{profile.Name(), p.name, kind, elsewhere}, p.dir)
				}
			}
		}
	}
	return found
}

// addNeighbour appends n, whose folder in s is dir, if it is installed and new.
func addNeighbour(list []Neighbour, s store, n Neighbour, dir string) []Neighbour {
	if !exists(s, path.Join(dir, manifestName)) || slices.Contains(list, n) {
		return list
	}
	return append(list, n)
}
