package guide

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"dsh-retry-five/internal/fold"
	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher/msg"
)

// A dialog asks and tells on the terminal. It uses plain lines and no escape
// codes, which every console and screen reader can follow.
type dialog struct {
	ctx   context.Context
	lang  msg.Lang
	typed chan string // closed when the input ends
	// inProgress is set while the last line is open, to be written over.
	inProgress bool
	// gone is set once the person has asked to leave.
	gone bool
}

func newDialog(ctx context.Context, lang msg.Lang) *dialog {
	d := &dialog{ctx: ctx, lang: lang, typed: make(chan string, 64)}
	go func() {
		defer close(d.typed)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			d.typed <- strings.TrimSpace(lines.Text())
		}
	}()
	return d
}

// say starts a paragraph.
func (d *dialog) say(text msg.Text) {
	d.indent("", msg.Text{})
	d.indent("", text)
}

// indent writes text after prefix, folded to the window.
func (d *dialog) indent(prefix string, text msg.Text) {
	if d.inProgress {
		fmt.Println()
		d.inProgress = false
	}
	window, _, _ := term.GetSize(int(os.Stdout.Fd()))
	if window < 40 || window > 80 {
		window = 80
	}
	for line := range strings.SplitSeq(visible.Refusal(text.In(d.lang)), "\n") {
		for _, part := range fold.Lines(line, window-2-fold.Columns(prefix)) {
			fmt.Println(prefix + part)
			prefix = strings.Repeat(" ", fold.Columns(prefix))
		}
	}
}

// lines writes a report as a paragraph. Each line keeps its own indent.
func (d *dialog) lines(report []msg.Text) {
	d.indent("", msg.Text{})
	for _, line := range report {
		text := visible.Line(line.In(d.lang))
		words := strings.TrimLeft(text, " ")
		d.indent(strings.TrimSuffix(text, words), msg.Text{EN: words, ZH: words})
	}
}

// progress writes over the line that it wrote last.
func (d *dialog) progress(text msg.Text) {
	fmt.Printf("\r%s ", text.In(d.lang))
	d.inProgress = true
}

// ask returns the next line typed, or false if the person has left.
func (d *dialog) ask(prompt msg.Text) (answer string, ok bool) {
	fmt.Printf("\n%s ", prompt.In(d.lang))
	select {
	case answer, ok = <-d.typed:
	case <-d.ctx.Done():
	}
	if !ok {
		fmt.Println()
	}
	d.gone = !ok || key(answer) == "q"
	return answer, !d.gone
}

// key returns a short answer as a US keyboard would type it. A Chinese input
// method may send full-width letters and digits.
func key(answer string) string { return strings.ToLower(width.Narrow.String(answer)) }

// forget drops what was typed during a wait, so that an impatient Enter neither
// answers a question nor closes the window unseen.
func (d *dialog) forget() {
	for range len(d.typed) {
		<-d.typed
	}
}

// A choice is one entry of a menu.
type choice struct {
	label   msg.Text
	details []msg.Text
	then    func() ending
}

// menu goes on with the choice that the person makes. Enter takes the first.
func (d *dialog) menu(question msg.Text, choices ...choice) ending {
	d.say(question)
	for i, c := range choices {
		d.indent(fmt.Sprintf("%3d  ", i+1), c.label)
		for _, detail := range c.details {
			d.indent("       ", detail)
		}
	}
	d.indent("  q  ", msg.T("Quit", "退出"))
	for {
		answer, ok := d.ask(msg.T("Press Enter for 1, or type your choice:", "直接按回车选 1，或输入你的选择："))
		switch n, _ := strconv.Atoi(key(answer)); {
		case !ok:
			return left
		case answer == "":
			return choices[0].then()
		case 1 <= n && n <= len(choices):
			return choices[n-1].then()
		}
		d.indent("", msg.T("That is not in the list. Type a number from it, or q, then press Enter.", "没有这个选项。请输入列表中的数字或 q，再按回车。"))
	}
}
