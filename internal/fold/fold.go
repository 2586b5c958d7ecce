// Package fold breaks English and Chinese text into lines that fit a terminal.
package fold

import (
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

// word matches what stays on one line: a Chinese character or a run of others,
// with the brackets and stops that cling to it, and the spaces before it.
var word = regexp.MustCompile(` *[（“]*(\p{Han}|[^\p{Han} （“，。；：、？）”]+)?[，。；：、？）”]*`)

// Lines breaks a line between words, into lines of at most limit columns. A
// longer word, such as a path, stays whole.
func Lines(line string, limit int) []string {
	lines := []string{""}
	for _, w := range word.FindAllString(line, -1) {
		last := &lines[len(lines)-1]
		if *last == "" || Columns(*last+w) <= limit {
			*last += w
		} else {
			lines = append(lines, strings.TrimLeft(w, " "))
		}
	}
	return lines
}

// Indented is [Lines] for a line that may start with spaces. Each part gets them.
func Indented(line string, limit int) []string {
	words := strings.TrimLeft(line, " ")
	indent := strings.TrimSuffix(line, words)
	lines := Lines(words, limit-len(indent))
	for i := range lines {
		lines[i] = indent + lines[i]
	}
	return lines
}

// Columns returns how wide a terminal shows the text.
func Columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
