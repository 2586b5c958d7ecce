// Package visible keeps names from an install, which can hold anything, from
// acting on a terminal. It spells out control characters and those that reorder
// text, as in \x1b and \u202e.
package visible

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// high lists the unsafe characters beyond the first 32.
const high = `\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}`

// These match an unsafe character or, in the first group, one that is layout.
var (
	inLine    = regexp.MustCompile(`()[\x00-\x1f` + high + `]`)
	inRefusal = regexp.MustCompile(`(\n  |\ndsh-)|` + inLine.String())
	inCode    = regexp.MustCompile(`(\t|\r?\n)|` + inLine.String())
	inJSON    = regexp.MustCompile(`[` + high + `]`)
)

// Line returns text as one line.
func Line(text string) string { return spell(text, inLine) }

// Refusal keeps the line breaks that a refusal uses: before an indented line,
// and before the name of the next package.
func Refusal(text string) string { return spell(text, inRefusal) }

// Code keeps tabs and line breaks.
func Code(text string) string { return spell(text, inCode) }

// JSON returns a document of the same value, by JSON's own escapes.
func JSON(text string) string {
	return inJSON.ReplaceAllStringFunc(text, func(match string) string { return fmt.Sprintf(`\u%04x`, []rune(match)[0]) })
}

func spell(text string, unsafe *regexp.Regexp) string {
	return unsafe.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(match string) string {
		if unsafe.FindStringSubmatch(match)[1] != "" {
			return match
		}
		return strings.Trim(strconv.QuoteToASCII(match), `"`)
	})
}
