package plugin

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A layer is the rows of one patch file. bundle names the package that brings
// it, or is empty for a file of the user's.
type layer struct {
	file, bundle string
	rows         []*yaml.Node
}

// layers are in the order in which DSH applies them. Each key of a row takes
// the place of an earlier one, whole.
type layers []layer

// value returns what the last row to give a plugin that key gives it, or a node
// of no kind. An empty name stands for whichever package has that id.
func (all layers) value(id, name, key string) (*yaml.Node, layer) {
	for _, l := range slices.Backward(all) {
		for _, row := range slices.Backward(l.rows) {
			// DSH skips a row that gives the id with another name.
			named, value := field(row, "name").Value, field(row, key)
			if field(row, "id").Value == id && (named == "" || name == "" || named == name) && value.Kind != 0 {
				return value, l
			}
		}
	}
	return new(yaml.Node), layer{}
}

// turnOff reports whether the layers disable a plugin, and which of them does.
func (all layers) turnOff(id, name string) (by layer, off bool) {
	value, by := all.value(id, name, "disabled")
	switch tag := value.ShortTag(); {
	case value.Kind == 0, tag == "!!js", tag == "!!null":
		return by, false
	case tag == "!!str": // to DSH even "no" is text, and so true
		return by, value.Value != ""
	}
	return by, !strings.EqualFold(value.Value, "false") && value.Value != "0"
}

// config returns the settings of a plugin, or a node of no kind if it is disabled.
func (all layers) config(id string) *yaml.Node {
	if _, off := all.turnOff(id, ""); off {
		return new(yaml.Node)
	}
	config, _ := all.value(id, "", "config")
	return config
}

// repeatedKey returns a key that its mapping has twice, or nil.
func repeatedKey(nodes []*yaml.Node) *yaml.Node {
	for _, node := range nodes {
		seen := map[string]bool{}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key := node.Content[i]
			if key.Kind == yaml.ScalarNode && seen[key.Value] {
				return key
			}
			seen[key.Value] = true
		}
		if key := repeatedKey(node.Content); key != nil {
			return key
		}
	}
	return nil
}
