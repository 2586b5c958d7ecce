package plugin

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"

	"go.yaml.in/yaml/v4"
	"golang.org/x/mod/semver"
)

// packageVersion is the version of the package that goes with this program.
const packageVersion = "1.1.0"

// A Profile is one of a home's profiles, with what it holds of the package:
// the plugin in the form that DSH installs itself. We only ever read it.
type Profile struct {
	Name string
	// Listed reports whether the profile names the package, and On whether it
	// is switched on there.
	Listed, On bool
	// Version and Module are empty if the package's files are gone.
	Version string
	Module  []byte
}

// readProfile reads the folder profiles/name, if it is a profile. rows are
// those that DSH applies after the package's own.
func readProfile(home, name string, rows []*yaml.Node) (p Profile, ok bool) {
	dir := path.Join("profiles", name)
	var profile struct {
		Dependencies map[string]any
		DSH          struct{ Profile struct{ Bundles []string } }
	}
	if !readJSON(home, path.Join(dir, "package.json"), &profile) {
		return p, false
	}
	bundled := slices.Contains(profile.DSH.Profile.Bundles, packageName)
	disabled, _ := turnsOff(rows, packageName, packageName)
	p = Profile{Name: name, Listed: bundled || profile.Dependencies[packageName] != nil, On: bundled && !disabled}

	var described manifest
	if dir = path.Join(dir, "node_modules", packageName); p.Listed && readJSON(home, path.Join(dir, "package.json"), &described) {
		p.Version = described.Version
		p.Module, _ = readFile(home, path.Join(dir, "plugin.mjs"), maxSize)
	}
	return p, true
}

// readJSON fills v with what it can of a file, and reports whether that could be opened.
func readJSON(home, name string, v any) bool {
	data, err := readFile(home, name, maxSize)
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte(bom)), v)
	return err == nil
}

// State compares the profile's package with the one whose code is given. A
// later version than ours is [Installed].
func (p Profile) State(code []byte) State {
	if !p.Listed {
		return Absent
	}
	state := stateOf(p.Module, code)
	if state == Outdated && semver.Compare("v"+p.Version, "v"+packageVersion) > 0 {
		return Installed
	}
	return state
}
