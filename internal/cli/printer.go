package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher/msg"
)

// A printer writes for people. Names from an install can hold anything, so
// only page lets a control character through.
type printer struct {
	w    io.Writer
	lang msg.Lang
}

// flush keeps what p has written ahead of what another printer writes next. A
// buffer remembers an error for its last flush.
func (p *printer) flush() {
	if buffer, ok := p.w.(*bufio.Writer); ok {
		_ = buffer.Flush()
	}
}

// page writes text that is all our own.
func (p *printer) page(text msg.Text) { fmt.Fprintln(p.w, text.In(p.lang)) }

func (p *printer) line(text msg.Text) { fmt.Fprintln(p.w, visible.Line(text.In(p.lang))) }

func (p *printer) field(label, value msg.Text) {
	// A Chinese character takes two columns.
	p.line(msg.Text{
		EN: fmt.Sprintf("  %-14s%s", label.EN, value.EN),
		ZH: "  " + label.ZH + strings.Repeat("  ", 5-len([]rune(label.ZH))) + value.ZH,
	})
}

func (p *printer) refusal(r *msg.Refusal) {
	// The two words stay English, for scripts that look for them.
	fmt.Fprintf(p.w, "error: %s\nhint: %s\n", visible.Refusal(r.Cause.In(p.lang)), visible.Refusal(r.Hint.In(p.lang)))
}

func join(items []msg.Text) msg.Text {
	text := items[0]
	for _, item := range items[1:] {
		text = msg.T("%s, %s", "%s、%s", text, item)
	}
	return text
}
