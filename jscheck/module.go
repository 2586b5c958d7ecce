package jscheck

import (
	"errors"
	"slices"
	"strings"
)

// A module is a parsed source file.
type module struct {
	name      string
	src       []byte
	normal    []byte // esbuild's reprint of src
	root      *node  // a block
	positions *sourceMap
}

func parse(name string, src []byte) (*module, error) {
	body, out, err := compile(name, src)
	if err != nil {
		return nil, err
	}
	positions, err := decodeSourceMap(out.Map, out.Code)
	if err != nil {
		return nil, err
	}
	return &module{name, src, out.Code, convert(body, positions), positions}, nil
}

// parseExpression parses text, in the language of the named module, in a place
// where this, super, await, yield and the given private names are all allowed.
func parseExpression(name, text string, private ...string) (*node, error) {
	m, err := parse(name, []byte("(class extends Object{"+strings.Join(private, ";")+";async*m(){if("+text+"\n);}})"))
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return nil, errors.New(syntax.Text) // its position is not one in the module
	} else if err != nil {
		return nil, err
	}
	// Helpers that esbuild adds come before the class.
	for path := range lineage(m.root.kids[0].kids).node().walk() {
		if n := path.node(); n.kind == "IfStatement" {
			return n.kids[0], nil
		}
	}
	return nil, errors.New("not an expression")
}

// privateNames returns the #names that n mentions, once each.
func privateNames(n *node) []string {
	var names []string
	for path := range n.walk() {
		if n := path.node(); n.kind == kindPrivate && !slices.Contains(names, n.label) {
			names = append(names, n.label)
		}
	}
	return names
}
