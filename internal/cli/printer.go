package cli

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// A printer writes for people. Names from an install can hold anything, so
// only page lets a control character through.
type printer struct {
	w    io.Writer
	lang msg.Lang
}

// unsafeClass lists what a terminal would obey, or what reorders the text
// around it, beyond the first 32 characters.
const unsafeClass = `\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}`

// These match an unsafe character or, in the group, one that is layout. A
// refusal goes on in an indented line, or in one that names the next package.
var (
	inLine    = regexp.MustCompile(`()[\x00-\x1f` + unsafeClass + `]`)
	inRefusal = regexp.MustCompile(`(\n  |\ndsh-)|` + inLine.String())
	inCode    = regexp.MustCompile(`(\t|\r?\n)|` + inLine.String())
)

// visible spells out the unsafe characters of text, as in \x1b.
func visible(text string, unsafe *regexp.Regexp) string {
	return unsafe.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(match string) string {
		if unsafe.FindStringSubmatch(match)[1] != "" {
			return match
		}
		return strings.Trim(strconv.QuoteToASCII(match), `"`)
	})
}

// page writes text that is all our own.
func (p *printer) page(text msg.Text) { fmt.Fprintln(p.w, text.In(p.lang)) }

func (p *printer) line(text msg.Text) { fmt.Fprintln(p.w, visible(text.In(p.lang), inLine)) }

func (p *printer) field(label, value msg.Text) {
	// A Chinese character takes two columns.
	p.line(msg.Text{
		EN: fmt.Sprintf("  %-14s%s", label.EN, value.EN),
		ZH: "  " + label.ZH + strings.Repeat("  ", 4-len([]rune(label.ZH))) + value.ZH,
	})
}

func (p *printer) refusal(r *msg.Refusal) {
	// The two words stay English, for scripts that look for them.
	fmt.Fprintf(p.w, "error: %s\nhint: %s\n", visible(r.Cause.In(p.lang), inRefusal), visible(r.Hint.In(p.lang), inRefusal))
}

func join(items []msg.Text) msg.Text {
	text := items[0]
	for _, item := range items[1:] {
		text = msg.T("%s, %s", "%s、%s", text, item)
	}
	return text
}
