package jscheck

import (
	"errors"
	"slices"
	"sort"
)

// A span is a range of bytes in the original.
type span struct{ start, end int }

var errNoSpan = errors.New("its exact extent in the file cannot be established")

// maxGuesses bounds the slices parsed to find one end. The first is nearly
// always right.
const maxGuesses = 32

// A locator finds the original bytes of a module's nodes. The source map tells
// only where tokens start, and knows nothing of parentheses and types.
type locator struct {
	*module
	lines  []int
	tokens []token
}

func newLocator(m *module) *locator {
	return &locator{m, lineStarts(m.src), slices.Collect(scan(m.src))}
}

// offset returns the original offset for one in the normal form.
func (l *locator) offset(generated int32) int {
	at := l.positions.find(int(generated))
	start := l.lines[at.line]
	return start + utf16Prefix(l.src[start:], int(at.column))
}

// token returns the index of the original token for an offset in the normal form.
func (l *locator) token(generated int32) int {
	offset := l.offset(generated)
	return sort.Search(len(l.tokens), func(i int) bool { return int(l.tokens[i].end) > offset })
}

// text returns the token at index i, or "" past the end.
func (l *locator) text(i int) string {
	if i >= len(l.tokens) {
		return ""
	}
	return string(l.src[l.tokens[i].start:l.tokens[i].end])
}

// inside returns the span between the braces of a block.
func (l *locator) inside(block *node) (span, error) {
	left, right := l.token(block.first), l.token(block.last)
	if l.text(left) != "{" || l.text(right) != "}" {
		return span{}, errNoSpan
	}
	return span{int(l.tokens[left].end), int(l.tokens[right].start)}, nil
}

// expression returns the span of an expression: the shortest run of tokens with
// balanced brackets that parses back to the same tree, and any cast on it.
func (l *locator) expression(path lineage) (span, error) {
	n := path.node()
	first, last := l.token(n.first), l.token(n.last)
	depth, guesses := 0, 0
	for i := first; i < len(l.tokens) && guesses < maxGuesses; i++ {
		if depth = l.depthAfter(i, depth); depth < 0 {
			// As in (a).b, the expression starts before its first mapped token.
			if first = l.opener(first); first < 0 || l.text(first) != "(" {
				break
			}
			depth = 0
		}
		if depth == 0 && i >= last {
			if l.spells(n, first, i) {
				return l.extend(path, first, i)
			}
			guesses++
		}
	}
	return span{}, errNoSpan
}

// extend takes in the tokens after last that belong to the expression but leave
// no trace in its tree: a cast, or the rest of "new X<T>()".
func (l *locator) extend(path lineage, first, last int) (span, error) {
	n, more := path.node(), false
	switch l.text(last + 1) {
	case "(", "<":
		more = endsInNew(n)
	case "!":
		more = l.text(last+2) != "=" || l.tokens[last+2].start > l.tokens[last+1].end
	case "as", "satisfies":
		// In "a + b as T" the cast may be on b or on the sum, by precedence.
		parent := path[len(path)-2]
		more = !isOperator(parent) || lineage(parent.kids).node() != n
		if !more && isOperator(n) {
			return span{}, errNoSpan
		}
	}
	for i, depth, guesses := last+1, 0, 0; more && i < len(l.tokens) && guesses < maxGuesses; i++ {
		if depth = l.depthAfter(i, depth); depth < 0 || depth == 0 && l.text(i) == ";" {
			break
		}
		if depth == 0 {
			if guesses++; l.spells(n, first, i) {
				last = i
			}
		}
	}
	return l.between(first, last), nil
}

func isOperator(n *node) bool {
	return n.kind == "BinaryExpression" || n.kind == "UnaryExpression" || n.kind == "AwaitExpression"
}

// endsInNew reports whether the last token of n is that of a "new" expression.
func endsInNew(n *node) bool {
	return n.kind == kindNew || slices.ContainsFunc(n.kids, func(kid *node) bool { return kid.last == n.last && endsInNew(kid) })
}

func (l *locator) between(first, last int) span {
	return span{int(l.tokens[first].start), int(l.tokens[last].end)}
}

// spells reports whether the tokens from first to last parse to n.
func (l *locator) spells(n *node, first, last int) bool {
	s := l.between(first, last)
	again, err := parseExpression(l.name, string(l.src[s.start:s.end]), privateNames(n)...)
	return err == nil && equal(n, again)
}

// depthAfter returns how many brackets are open after token i, given how many
// were before it. It is negative if the token closes one too many.
func (l *locator) depthAfter(i, depth int) int {
	if l.tokens[i].closes {
		depth--
	}
	if l.tokens[i].opens && depth >= 0 {
		depth++
	}
	return depth
}

// opener returns the index of the bracket that is open at token i, or -1.
func (l *locator) opener(i int) int {
	for depth := 0; i > 0; {
		i--
		if l.tokens[i].opens {
			if depth--; depth < 0 {
				return i
			}
		}
		if l.tokens[i].closes {
			depth++
		}
	}
	return -1
}
