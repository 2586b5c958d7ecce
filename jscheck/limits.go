package jscheck

import (
	"bytes"
	"errors"
	"fmt"
)

// MaxSize is the size in bytes of the largest module accepted.
const MaxSize = 8 << 20

// ErrTooLarge means that a module is over [MaxSize], or is nested too deeply:
// about 500 brackets, or 10,000 tokens of one unbroken chain such as a.b.c.
var ErrTooLarge = errors.New("module is too large")

const (
	maxDepth     = 10_000
	bracketDepth = 20 // a bracket costs the parsers many calls, and indents every line inside it
)

// checkLimits refuses what would exhaust the parsers. They recurse, and Go
// cannot recover from a stack overflow, so the depth of the tree is estimated
// beforehand: each token counts as a level until its statement or list item ends.
func checkLimits(name string, src []byte) error {
	if len(src) > MaxSize {
		return fmt.Errorf("%s: %w: over %d MiB", name, ErrTooLarge, MaxSize>>20)
	}
	// The depths at which the current statement and list item began.
	type level struct{ statement, item int }
	var (
		outer    []level
		current  level
		depth    int
		previous token
	)
	for t := range scan(src) {
		if startsStatement(src, previous, t) {
			depth, current.item = current.statement, current.statement
		}
		depth++
		if t.closes && len(outer) > 0 {
			depth = current.statement - bracketDepth
			current, outer = outer[len(outer)-1], outer[:len(outer)-1]
		}
		switch {
		case t.opens:
			depth += bracketDepth
			outer, current = append(outer, current), level{depth, depth}
		case t.is(src, ","):
			depth = current.item
		case t.kind == headEnd:
			current.item = depth
		}
		if depth > maxDepth {
			return fmt.Errorf("%s:%d: %w: nested too deeply", name, len(lineStarts(src[:t.start])), ErrTooLarge)
		}
		previous = t
	}
	return nil
}

// startsStatement guesses whether t, which follows previous, starts a statement
// that is not part of the one before.
func startsStatement(src []byte, previous, t token) bool {
	switch {
	case t.is(src, "else", "catch", "finally", "while"):
		return false
	case previous.is(src, ";"):
		return true
	case t.kind != word || t.is(src, infixes...):
		return false
	}
	return previous.is(src, "}") || previous.endsOperand && bytes.ContainsFunc(src[previous.end:t.start], isLineEnd)
}
