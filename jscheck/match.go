package jscheck

import (
	"regexp"
	"slices"
)

const (
	anyNode = "$_"
	anyRest = "$$$"
)

// variable matches a name such as $x in the text of a wrapper.
var variable = regexp.MustCompile(`\B\$[A-Za-z]\w*`)

// A match is a place where a pattern fits.
type match struct {
	path     lineage
	captures map[string]*node // by name, with the "$"
}

// findAll returns every match of pattern in root.
func findAll(pattern, root *node) []match {
	var matches []match
	captures := map[string]*node{}
	for path := range root.walk() {
		clear(captures)
		if fits(pattern, path.node(), captures) {
			matches = append(matches, match{slices.Clone(path), captures})
			captures = map[string]*node{}
		}
	}
	return matches
}

// fits reports whether n has the shape of pattern, and records the captures.
func fits(pattern, n *node, captures map[string]*node) bool {
	if pattern.kind == kindIdentifier && pattern.label[0] == '$' {
		if earlier, ok := captures[pattern.label]; ok {
			return equal(earlier, n)
		}
		if pattern.label != anyNode {
			captures[pattern.label] = n
		}
		// A spread stands for any number of arguments, so it is not one node.
		return n.kind != kindAbsent && n.kind != kindSpread
	}
	if pattern.kind != n.kind || pattern.label != n.label {
		return false
	}
	want, have := pattern.kids, n.kids
	if last := len(want) - 1; n.kind == kindList && last >= 0 && want[last].kind == kindIdentifier && want[last].label == anyRest {
		want, have = want[:last], have[:min(last, len(have))]
	}
	return slices.EqualFunc(want, have, func(want, have *node) bool { return fits(want, have, captures) })
}

// pathTo returns the lineage of n, which is the match or a part of it.
func (m match) pathTo(n *node) lineage {
	for path := range m.path.node().walk() {
		if path.node() == n {
			return slices.Concat(m.path, path[1:])
		}
	}
	return nil
}
