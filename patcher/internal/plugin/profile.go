package plugin

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"

	"golang.org/x/mod/semver"

	"dsh-retry-five/patcher/msg"
)

// packageVersion is the version of the package that goes with this program.
const packageVersion = "1.2.0"

// Two files in a profile's folder.
const (
	packageModule = "node_modules/" + packageName + "/plugin.mjs"
	// marketState is where dataelement's app keeps the switches of the cards.
	marketState = ".dsh-market/state.json"
)

// A Profile is one of a home's profiles, with what it holds of the package:
// the plugin in the form that DSH installs itself. We only ever read it.
type Profile struct {
	Name string
	Used bool
	// Listed reports whether the profile names the package, and On whether it
	// is switched on there.
	Listed, On bool
	// Version is empty if the package's files are gone, and Module if DSH would skip the package.
	Version string
	Module  []byte
	// Replacer names the package whose own rows disable llm-retry, if any.
	Replacer string

	exists bool
	broken msg.Text // why DSH cannot read the profile's package.json
}

func (p Profile) path(name string) string { return path.Join("profiles", p.Name, name) }

// readProfile reads the folder profiles/name, and returns all its layers: those
// of its bundles, and then the user's, which are given.
func readProfile(home, name string, users layers) (p Profile, all layers) {
	p.Name = name
	data, err := readFile(home, p.path("package.json"), maxSize)
	if err != nil {
		return p, users
	}
	var profile struct {
		Dependencies map[string]any
		DSH          struct{ Profile struct{ Bundles []string } }
	}
	p.exists, p.broken = true, decode(data, &profile)
	bundles, off := profile.DSH.Profile.Bundles, switchedOff(home, p)
	p.Listed = slices.Contains(bundles, packageName) || profile.Dependencies[packageName] != nil

	bundles = slices.DeleteFunc(bundles, func(name string) bool { return slices.Contains(off, name) })
	for _, name := range bundles {
		_, own := readBundle(home, p, name)
		all = append(all, own...)
	}
	all = append(all, users...)
	_, disabled := all.turnOff(packageName, packageName)
	p.On = slices.Contains(bundles, packageName) && !disabled
	if by, off := all.turnOff(retryID, retryPackage); off {
		p.Replacer = by.bundle
	}
	if p.Listed {
		var own layers
		if p.Version, own = readBundle(home, p, packageName); own != nil && own[0].rows != nil {
			p.Module, _ = readFile(home, p.path(packageModule), maxSize)
		}
	}
	return p, all
}

// switchedOff lists the bundles whose cards are switched off, though the profile still names them.
func switchedOff(home string, p Profile) []string {
	var state struct{ Disabled, DisabledSkins []string }
	data, _ := readFile(home, p.path(marketState), maxSize)
	if decode(data, &state); state.Disabled != nil {
		return state.Disabled
	}
	return state.DisabledSkins
}

// readBundle reads a package that is installed in a profile. It returns no
// layer if DSH would skip the package, as it does when any of these files is wrong.
func readBundle(home string, p Profile, name string) (version string, own layers) {
	dir := p.path(path.Join("node_modules", name))
	var described struct {
		Version string
		DSH     struct{ Bundle struct{ Patch any } }
	}
	data, _ := readFile(home, path.Join(dir, "package.json"), maxSize)
	if decode(data, &described) != (msg.Text{}) {
		return described.Version, nil
	}
	files, isList := described.DSH.Bundle.Patch.([]any)
	if !isList {
		files = []any{described.DSH.Bundle.Patch}
	}
	for _, file := range files {
		relative, _ := file.(string)
		_, l, _ := readList(home, path.Join(dir, relative))
		if l.root == nil || repeatedKey(l.rows()) != nil {
			return described.Version, nil
		}
		own = append(own, layer{path.Join(dir, relative), name, l.rows()})
	}
	return described.Version, own
}

// decode fills v with what it can of a JSON file. If DSH cannot read the file, it says why.
func decode(data []byte, v any) (why msg.Text) {
	text, marked := bytes.CutPrefix(data, []byte(bom))
	_ = json.Unmarshal(text, v)
	switch {
	case !json.Valid(text):
		return msg.T("it is not valid JSON in UTF-8, which allows no comment and no comma before a closing bracket",
			"它不是 UTF-8 编码的有效 JSON（不能有注释，右括号前不能有多余的逗号）")
	case marked:
		return msg.T(`it is saved as "UTF-8 with BOM", not as "UTF-8"`, "它的编码是“带有 BOM 的 UTF-8”，而不是“UTF-8”")
	}
	return why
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
