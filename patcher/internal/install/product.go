package install

import (
	"bytes"
	"encoding/json"
	"path"

	"dsh-retry-five/asar"
)

// IsApp reports whether the install is a desktop app or its archive, and not
// the dsh command or a checkout.
func (in *Install) IsApp() bool { return in.Resources != "." || in.Archive != "" }

// A product is what an app says of itself in its package.json.
type product struct {
	Name     string
	Identity struct{ UserDataDirectory string } `json:"dshDesktopIdentity"` // set by rebrands

	harness  bool // it holds the harness
	official bool // it does so where the makers' own app does
}

// identify reads the little that tells the apps apart. c may be nil; it saves
// reading the archive's header again.
func (in *Install) identify(c *Contents) (p product) {
	var s store
	top := "."
	switch {
	case c != nil && c.Archive != nil:
		s = packed{in, c.Archive}
	case in.Archive != "":
		file, err := asar.OpenReader(in.Path(in.Archive))
		if err != nil {
			return p
		}
		defer file.Close()
		s = packed{in, &file.Reader}
	default:
		s, top = loose{in}, path.Join(in.Resources, appName)
	}
	data, _ := s.read(path.Join(top, manifestName))
	decode(data, &p)
	holds := func(dir string) bool {
		_, err := s.stat(path.Join(top, dir, nodeModules, scope+loopPackage))
		return err == nil
	}
	p.official = holds("dsh")
	p.harness = p.official || holds(".")
	return p
}

// decode fills v with what it can of a JSON file.
func decode(data []byte, v any) { _ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), v) }
