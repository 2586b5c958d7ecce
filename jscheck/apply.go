package jscheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Edit puts code before and after one node of a module.
type Edit struct {
	// Name identifies the edit in errors.
	Name string

	// Find is an expression that must occur exactly once. In it, $x stands for
	// one expression and must be the same wherever it repeats, $_ stands for any
	// one expression, and a final $$$ for the rest of a list, even if empty.
	// Quotes, spacing, comments, parentheses and types do not affect a match.
	Find string

	// Node says what is wrapped: "" for the whole match, "$x" for a capture (its
	// first occurrence), or [GeneratorBody].
	Node string

	// Before and After are inserted as they are, directly before and after the
	// node, except that each $x becomes the original text of that capture, which
	// is thus evaluated again. With the node between them they must form an
	// expression, or statements for a GeneratorBody.
	Before, After string
}

// GeneratorBody is the [Edit.Node] for all that lies between the braces of the
// nearest async generator, function or method, whose body holds the match.
//
// The body must be able to move into an inner function. It is refused if it uses
// "arguments", or declares a parameter again with "var".
const GeneratorBody = "generator body"

// A MatchError says why an edit does not apply to a module.
type MatchError struct {
	Edit, Find string
	Lines      []int  // from 1, one for each match; empty if there is none
	Reason     string // set if there is one match, but it cannot be wrapped safely
}

func (e *MatchError) Error() string {
	lines := make([]string, len(e.Lines))
	for i, line := range e.Lines {
		lines[i] = strconv.Itoa(line)
	}
	at := strings.Join(lines, ", ")
	switch {
	case e.Reason != "":
		return fmt.Sprintf("%s: `%s` matches on line %s, but %s", e.Edit, e.Find, at, e.Reason)
	case len(lines) == 0:
		return fmt.Sprintf("%s: `%s` matches nowhere", e.Edit, e.Find)
	}
	return fmt.Sprintf("%s: `%s` matches %d times, on lines %s", e.Edit, e.Find, len(lines), at)
}

// Apply returns src with all the edits made, or an error. It only inserts, so
// deleting the insertions gives src again. The name is as for [Check].
//
// Every edit is matched against the original. Edits may nest; of two on the
// same node, the earlier goes outside. The result is parsed again, and must be
// the original tree with just the wrappers added. So an insertion that would
// fuse with its neighbour, such as a comment right after a "/", is refused.
//
// If src does not parse, the error is that of [Check]. Otherwise it joins one
// error for each edit that fails: a [*MatchError], unless the edit itself is
// malformed.
func Apply(name string, src []byte, edits []Edit) ([]byte, error) {
	m, err := parse(name, src)
	if err != nil {
		return nil, err
	}
	l := newLocator(m)
	var wraps []*wrap
	errs := make([]error, len(edits))
	for i, edit := range edits {
		w, err := newWrap(l, edit)
		if errs[i] = err; err == nil {
			w.order = i
			wraps = append(wraps, w)
		}
	}
	out, err := m.rewrite(wraps)
	if errors.Is(err, ErrTooLarge) {
		return nil, err
	}
	if err != nil {
		// Blame the edits that also fail alone, or else all of them.
		blamed := false
		for _, w := range wraps {
			if _, err := m.rewrite([]*wrap{w}); err != nil {
				errs[w.order], blamed = w.refuse(err), true
			}
		}
		for _, w := range wraps {
			if !blamed {
				errs[w.order] = w.refuse(fmt.Errorf("with the other edits %w", err))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return out, nil
}

// rewrite makes the insertions, and proves that they mean what they should.
func (m *module) rewrite(wraps []*wrap) ([]byte, error) {
	out := splice(m.src, wraps)
	result, err := parse(m.name, out)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return nil, fmt.Errorf("the result does not parse: %s", syntax.Text)
	} else if err != nil {
		return nil, err
	}
	if !equal(expected(m.root, wraps), result.root) {
		return nil, errors.New("the inserted code would change the meaning of the code around it")
	}
	return out, nil
}

// splice returns src with the text of the wraps inserted.
func splice(src []byte, wraps []*wrap) []byte {
	type insertion struct {
		offset int
		text   string
	}
	outermostFirst := slices.SortedStableFunc(slices.Values(wraps), func(a, b *wrap) int { return cmp.Compare(a.depth, b.depth) })
	var insertions []insertion
	for _, w := range slices.Backward(outermostFirst) {
		insertions = append(insertions, insertion{w.end, w.after})
	}
	for _, w := range outermostFirst {
		insertions = append(insertions, insertion{w.start, w.before})
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })

	out, copied := make([]byte, 0, len(src)), 0
	for _, next := range insertions {
		out = append(append(out, src[copied:next.offset]...), next.text...)
		copied = next.offset
	}
	return append(out, src[copied:]...)
}

// expected returns the tree that n should have once wrapped. It shares the
// parts that stay the same.
func expected(n *node, wraps []*wrap) *node {
	result := n
	for i, kid := range n.kids {
		if changed := expected(kid, wraps); changed != kid {
			if result == n {
				result = &node{kind: n.kind, label: n.label, kids: slices.Clone(n.kids)}
			}
			result.kids[i] = changed
		}
	}
	for _, w := range slices.Backward(wraps) {
		if w.target == n {
			result = w.fill(w.wrapper, result)
		}
	}
	return result
}
