package rules

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
)

// A patched module holds each insertion between two comments, and ends with
// the helpers between two lines. The first of those lines carries the rule
// set's ID and a sum of all that was inserted. Every later release must go on
// reading these marks.
const (
	markOpen   = "/*r5<*/"
	markClose  = "/*>r5*/"
	blockOpen  = "// dsh-retry-five begin: rules %s, sum %s. Undo with: dsh-retry-five restore"
	blockClose = "// dsh-retry-five end"
)

var (
	insertion = regexp.MustCompile(`(?s)/\*r5<\*/.*?/\*>r5\*/`)
	// definition is how any rule set defines what its edits call.
	definition = regexp.MustCompile(`function retryFive|retryFive\w+ ?= ?\w`)
	// The line break before the block is ours too. Both patterns start with a literal, which
	// makes the search fast. One pattern would have to match all that lies between.
	blockStart = regexp.MustCompile(`\n// dsh-retry-five begin: rules (\w+), sum (\w+)[^\n]*\n`)
	blockEnd   = regexp.MustCompile(blockClose + `(?:\r?\n)?`)
)

// A block is what was appended to a module, from the byte start to the byte end.
type block struct {
	start, end int
	rules, sum string
	helpers    []byte
}

// findBlock returns nil unless src has a block with both of its lines.
func findBlock(src []byte) *block {
	first := blockStart.FindSubmatchIndex(src)
	if first == nil {
		return nil
	}
	rest := src[first[1]:]
	last := blockEnd.FindIndex(rest)
	if last == nil {
		return nil
	}
	return &block{first[0], first[1] + last[1], string(src[first[2]:first[3]]), string(src[first[4]:first[5]]), rest[:last[0]]}
}

// State says what has been done to a module.
type State string

// The states of a module.
const (
	Unpatched State = "unpatched"
	Patched   State = "patched"  // by this rule set
	Outdated  State = "outdated" // by another rule set
	Altered   State = "altered"  // patched, and then our insertions were edited
	Built     State = "built"    // compiled from patched sources, which drops the marks
)

// Inspect returns the state of a module, without parsing it.
func Inspect(src []byte) State {
	found := findBlock(src)
	switch {
	case found == nil && !bytes.Contains(src, []byte("retryFive")):
		return Unpatched
	case found == nil && definition.Match(src) && !bytes.Contains(src, []byte(markOpen)):
		return Built
	case found == nil:
		return Altered
	case found.sum != insertedSum(src, found.helpers):
		return Altered
	case found.rules != ID():
		return Outdated
	}
	return Patched
}

// Strip removes what [Patch] inserted, by any rule set, and nothing else.
func Strip(src []byte) []byte {
	if found := findBlock(src); found != nil {
		src = bytes.Join([][]byte{bytes.TrimSuffix(src[:found.start], []byte("\r")), src[found.end:]}, nil)
	}
	return insertion.ReplaceAll(src, nil)
}

func mark(text string) string { return markOpen + text + markClose }

// appendBlock appends the helpers to an edited module, with its line ending.
func appendBlock(edited, helpers []byte) []byte {
	text := fmt.Appendf(nil, "\n"+blockOpen+"\n%s"+blockClose+"\n", ID(), insertedSum(edited, helpers), helpers)
	if bytes.Contains(edited, []byte("\r\n")) || bytes.HasSuffix(edited, []byte("\r")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return append(edited, text...)
}

// insertedSum ignores line endings, which Git and editors convert.
func insertedSum(src, helpers []byte) string {
	inserted := bytes.Join(append(insertion.FindAll(src, -1), helpers), nil)
	return shortSum(bytes.ReplaceAll(inserted, []byte("\r"), nil))
}

func shortSum(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:6])
}
