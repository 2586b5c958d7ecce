package jscheck

import (
	"errors"
	"fmt"
	"slices"
)

// hole stands for the wrapped node in the tree of a wrapper.
const hole = "$$wrapped"

// A wrap is an edit that has found its place in a module.
type wrap struct {
	edit  Edit
	order int // the index of the edit
	match
	line int // of the match

	target        *node  // what is wrapped
	depth         int    // of the target in the tree
	span                 // of the target in the original
	before, after string // with the captures filled in
	wrapper       *node  // the tree of Before, the hole and After
}

func newWrap(l *locator, edit Edit) (*wrap, error) {
	pattern, err := parseExpression(l.name, edit.Find)
	if err != nil {
		return nil, fmt.Errorf("%s: malformed pattern: %w", edit.Name, err)
	}
	w := &wrap{edit: edit}
	if w.wrapper, err = parseWrapper(l.name, edit); err != nil {
		return nil, fmt.Errorf("%s: malformed wrapper: %w", edit.Name, err)
	}

	var lines []int
	for _, m := range findAll(pattern, l.root) {
		w.match, w.line = m, int(l.positions.find(int(m.path.node().first)).line)+1
		lines = append(lines, w.line)
	}
	if len(lines) != 1 {
		return nil, &MatchError{Edit: edit.Name, Find: edit.Find, Lines: lines}
	}

	names := variable.FindAllString(edit.Before+" "+edit.After, -1)
	if edit.Node != "" && edit.Node != GeneratorBody {
		names = append(names, edit.Node)
	}
	for _, name := range names {
		if w.captures[name] == nil {
			return nil, fmt.Errorf("%s: the pattern does not capture %s", edit.Name, name)
		}
	}
	if err := w.place(l); err != nil {
		return nil, w.refuse(err)
	}
	return w, nil
}

func (w *wrap) refuse(reason error) error {
	return &MatchError{Edit: w.edit.Name, Find: w.edit.Find, Lines: []int{w.line}, Reason: reason.Error()}
}

// parseWrapper returns the tree of an edit's insertions around the hole.
func parseWrapper(name string, edit Edit) (*node, error) {
	if edit.Node != GeneratorBody {
		return parseExpression(name, edit.Before+" "+hole+" "+edit.After)
	}
	function, err := parseExpression(name, "async function*(){"+edit.Before+"\n"+hole+";"+edit.After+"}")
	if err != nil {
		return nil, err
	}
	return lineage(function.kids).node(), nil
}

// place finds the target in the original, and the text to put around it.
func (w *wrap) place(l *locator) (err error) {
	path := w.path
	switch w.edit.Node {
	case GeneratorBody:
		if path, err = generatorBody(path); err == nil {
			w.span, err = l.inside(path.node())
		}
	case "":
		w.span, err = l.expression(path)
	default:
		path = w.pathTo(w.captures[w.edit.Node])
		w.span, err = l.expression(path)
	}
	if err != nil {
		return err
	}
	w.target, w.depth = path.node(), len(path)

	original := func(name string) string {
		s, failure := l.expression(w.pathTo(w.captures[name]))
		if failure != nil {
			err = fmt.Errorf("%s cannot be copied: %w", name, failure)
		}
		return string(l.src[s.start:s.end])
	}
	w.before = variable.ReplaceAllStringFunc(w.edit.Before, original)
	w.after = variable.ReplaceAllStringFunc(w.edit.After, original)
	return err
}

// fill returns a copy of part of the wrapper, with inner in the hole and the
// captures in their places.
func (w *wrap) fill(part, inner *node) *node {
	if isHole(part) {
		return inner
	}
	if capture, ok := w.captures[part.label]; ok && part.kind == kindIdentifier {
		return capture
	}
	filled := &node{kind: part.kind, label: part.label}
	for _, kid := range part.kids {
		if w.edit.Node == GeneratorBody && kid.kind == kindStatement && isHole(kid.kids[0]) {
			filled.add(inner.kids[0].kids...)
		} else {
			filled.add(w.fill(kid, inner))
		}
	}
	return filled
}

func isHole(n *node) bool { return n.kind == kindIdentifier && n.label == hole }

// generatorBody shortens path to the nearest body of an async generator.
func generatorBody(path lineage) (lineage, error) {
	for ; len(path) > 1; path = path[:len(path)-1] {
		function := path[len(path)-2]
		if function.kind == kindFunction && function.label == labelAsyncGenerator && path.node().kind == kindBlock {
			return path, checkMovable(function)
		}
	}
	return nil, errors.New("it is not in the body of an async generator")
}

// checkMovable refuses a body that would still parse inside an inner function,
// but would no longer see the arguments of the outer one.
func checkMovable(function *node) error {
	parameters, body := function.kids[1], function.kids[2]
	isParameter := map[string]bool{}
	for path := range parameters.walk() {
		if n := path.node(); n.kind == kindIdentifier {
			isParameter[n.label] = true
		}
	}
	for path := range body.walk() {
		n := path.node()
		if n.kind != kindIdentifier || slices.ContainsFunc(path, func(n *node) bool { return n.kind == kindFunction }) {
			continue
		}
		if n.label == "arguments" {
			return errors.New(`the generator uses "arguments"`)
		}
		if isParameter[n.label] && isDeclaredByVar(path) {
			return fmt.Errorf(`the generator declares its parameter %s again with "var"`, n.label)
		}
	}
	return nil
}

// isDeclaredByVar reports whether path leads into the left side of a "var" that
// is not in an arrow function.
func isDeclaredByVar(path lineage) bool {
	inVar := false
	for i, n := range path {
		switch n.kind {
		case "ArrowFunctionLiteral":
			return false
		case "VariableStatement", "ForLoopInitializerVarDeclList", "ForIntoVar":
			inVar = true
		case "Binding":
			return inVar && path[i+1] == n.kids[0]
		}
	}
	return false
}
