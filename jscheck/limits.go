package jscheck

import (
	"bytes"
	"errors"
	"fmt"
)

// MaxSize is the size in bytes of the largest module accepted.
const MaxSize = 8 << 20

// MaxTokens is the most tokens that a module may have. Each takes about 300
// bytes while it is parsed, and ordinary code has one for every four bytes.
const MaxTokens = 500_000

// ErrTooLarge means that a module is over [MaxSize] or [MaxTokens], or is nested too deeply:
// about 450 brackets, 80 arrow functions (10 in parameters or conditionals), or
// 10,000 tokens of one unbroken chain such as a.b.c.
var ErrTooLarge = errors.New("module is too large")

// The kinds of [ErrTooLarge] that have nothing to do with nesting.
var (
	ErrTooManyBytes  = fmt.Errorf("%w: over %d MiB", ErrTooLarge, MaxSize>>20)
	ErrTooManyTokens = fmt.Errorf("%w: over %d tokens", ErrTooLarge, MaxTokens)
)

// What each kind of nesting adds to the depth. Any other token adds 1.
const (
	maxDepth     = 10_000
	bracketDepth = 20   // many calls in each parser, and an indent on every line inside
	arrowDepth   = 100  // a scope, which esbuild searches for every name inside
	reparseDepth = 1000 // an arrow function that a parser reads twice, so nesting doubles the time
)

// A level is the state of checkLimits within one pair of brackets.
type level struct {
	statement, item int  // the depths at which the current statement and list item began
	conditional     bool // the item has a "?"
	reparsed        int  // the depth of parameter lists within parameter lists so far
}

// checkLimits refuses what would exhaust the parsers. They recurse, and Go
// cannot recover from a stack overflow, so the depth of the tree is estimated
// beforehand: each token counts until its statement or list item ends.
func checkLimits(name string, src []byte) error {
	if len(src) > MaxSize {
		return fmt.Errorf("%s: %w", name, ErrTooManyBytes)
	}
	var (
		outer           []level
		current, closed level
		depth, tokens   int
		previous        token
	)
	for t := range scan(src) {
		if tokens++; tokens > MaxTokens {
			return fmt.Errorf("%s: %w", name, ErrTooManyTokens)
		}
		if startsStatement(src, previous, t) {
			depth, current.item, current.conditional = current.statement, current.statement, false
		}
		if previous.is(src, ")") && t.is(src, "=>", ":") {
			current.reparsed = max(current.reparsed, closed.reparsed+reparseDepth)
		}
		depth++
		if t.closes && len(outer) > 0 {
			depth = current.statement - bracketDepth
			closed, current, outer = current, outer[len(outer)-1], outer[:len(outer)-1]
			current.reparsed = max(current.reparsed, closed.reparsed)
		}
		switch {
		case t.opens:
			depth += bracketDepth
			outer, current = append(outer, current), level{statement: depth, item: depth}
		case t.kind == headEnd:
			current.item = depth
		case t.is(src, ","):
			depth, current.conditional = current.item, false
		case t.is(src, "?"):
			current.conditional = true
		case t.is(src, "=>") && current.conditional:
			depth += reparseDepth
		case t.is(src, "=>"):
			depth += arrowDepth
		}
		if max(depth, current.reparsed) > maxDepth {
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
