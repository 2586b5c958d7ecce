package jscheck

import (
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	operator "github.com/dop251/goja/token"
)

// A node is goja's tree in one uniform shape, without what is only spelling.
type node struct {
	kind        string // the name of goja's type, or one of the constants below
	label       string // the name, value, operator or flags
	kids        []*node
	first, last int32 // the offsets of its first and last token in the normal form
}

// The kinds that this package looks at.
const (
	kindAbsent     = ""     // an optional part that is not there
	kindList       = "list" // arguments, statements and the like
	kindName       = "name" // the b of a.b
	kindIdentifier = "Identifier"
	kindPrivate    = "PrivateIdentifier"
	kindString     = "StringLiteral"
	kindSpread     = "SpreadElement"
	kindNew        = "NewExpression"
	kindBlock      = "BlockStatement"      // kids: the list of statements
	kindFunction   = "FunctionLiteral"     // kids: name, parameters, block
	kindStatement  = "ExpressionStatement" // kids: the expression

	labelAsyncGenerator = "AsyncGenerator"
)

var absent = &node{kind: kindAbsent, first: math.MaxInt32}

// add appends kids to n, and widens n to cover them.
func (n *node) add(kids ...*node) *node {
	for _, kid := range kids {
		n.first, n.last = min(n.first, kid.first), max(n.last, kid.last)
	}
	n.kids = append(n.kids, kids...)
	return n
}

func newNode(kind, label string) *node { return &node{kind: kind, label: label, first: math.MaxInt32} }

// cover widens n to a token, given by goja's index into the script.
func (n *node) cover(index file.Idx) *node {
	if index > 0 {
		offset := int32(int(index) - 1 - len(scriptHead))
		n.first, n.last = min(n.first, offset), max(n.last, offset)
	}
	return n
}

// convert returns the node for a part of goja's tree.
func convert(part any, positions *sourceMap) *node {
	switch part := part.(type) {
	case *ast.Identifier:
		if part != nil {
			n := newNode(kindIdentifier, "").cover(part.Idx)
			n.label = positions.originalName(int(n.first), part.Name.String())
			return n
		}
	case *ast.PrivateIdentifier:
		n := newNode(kindPrivate, "").cover(part.Idx)
		n.label = positions.originalName(int(n.first), "#"+part.Name.String())
		return n
	case *ast.StringLiteral:
		return newNode(kindString, string(part.Value)).cover(part.Idx)
	case *ast.NumberLiteral:
		return newNode("NumberLiteral", fmt.Sprintf("%T %[1]v", part.Value)).cover(part.Idx)
	case *ast.DotExpression:
		name := newNode(kindName, string(part.Identifier.Name)).cover(part.Identifier.Idx)
		return newNode("DotExpression", "").add(convert(part.Left, positions), name)
	case *ast.BracketExpression:
		if key, ok := part.Member.(*ast.StringLiteral); ok { // a["b"] is a.b
			return convert(&ast.DotExpression{Left: part.Left, Identifier: ast.Identifier{Name: key.Value, Idx: part.RightBracket}}, positions)
		}
	case *ast.PropertyShort: // {a} is {a: a}, which is how esbuild prints it once it renames a
		var value ast.Expression = &part.Name
		if part.Initializer != nil {
			value = &ast.AssignExpression{Operator: operator.ASSIGN, Left: value, Right: part.Initializer}
		}
		key := &ast.StringLiteral{Idx: part.Name.Idx, Value: part.Name.Name}
		return convert(&ast.PropertyKeyed{Key: key, Kind: ast.PropertyKindValue, Value: value}, positions)
	}
	value := reflect.Indirect(reflect.ValueOf(part))
	if !value.IsValid() {
		return absent
	}
	return convertFields(value, positions)
}

// convertFields is convert for any of goja's structs.
func convertFields(value reflect.Value, positions *sourceMap) *node {
	n := newNode(value.Type().Name(), "")
	for i := range value.NumField() {
		name, field := value.Type().Field(i).Name, value.Field(i)
		if name == "DeclarationList" || name == "End" || name == "ParenthesizedLeft" || name == "Source" && field.Kind() == reflect.String {
			continue // these repeat other fields, or are only spelling
		}
		switch field.Kind() {
		case reflect.Bool:
			if field.Bool() {
				n.label += name
			}
		case reflect.String:
			n.label += field.String() + " "
		case reflect.Int:
			if field.Type() == reflect.TypeFor[file.Idx]() {
				n.cover(file.Idx(field.Int()))
			} else {
				n.label += fmt.Sprint(field.Interface(), " ")
			}
		case reflect.Slice:
			list := newNode(kindList, "")
			for j := range field.Len() {
				list.add(convert(field.Index(j).Interface(), positions))
			}
			n.add(list)
		case reflect.Struct:
			n.add(convert(field.Addr().Interface(), positions))
		default:
			n.add(convert(field.Interface(), positions))
		}
	}
	return n
}

// A lineage is a node and all that encloses it, outermost first.
type lineage []*node

func (l lineage) node() *node { return l[len(l)-1] }

// walk yields n and everything in it, parents first. It reuses the slice.
func (n *node) walk() iter.Seq[lineage] {
	return func(yield func(lineage) bool) {
		var path lineage
		var visit func(*node) bool
		visit = func(n *node) bool {
			path = append(path, n)
			if !yield(path) {
				return false
			}
			for _, kid := range n.kids {
				if !visit(kid) {
					return false
				}
			}
			path = path[:len(path)-1]
			return true
		}
		visit(n)
	}
}

// equal reports whether a and b are the same code.
func equal(a, b *node) bool {
	return a.kind == b.kind && a.label == b.label && slices.EqualFunc(a.kids, b.kids, equal)
}
