package jscheck

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// An Excerpt is a part of a module, printed afresh: without comments and types,
// and with a statement to a line even if the module is minified.
type Excerpt struct {
	// Line is where the code of interest is in the original, from 1.
	Line int
	// Code has the headings of the enclosing blocks, and then the lines around
	// that code. It marks that code's line with ">", and each gap with "...".
	Code string
}

// The bounds of what [Search] returns. Only a single token makes a line wider.
const (
	maxExcerpts = 4
	maxWidth    = 140
	maxIndent   = 24
	maxHeadings = 4
	linesBefore = 6
	linesAfter  = 14 // enough for a call's arguments
)

// Search looks in a module for find, a pattern as in [Edit]. It returns the line
// of each match, and excerpts of the first four. If there is no match, the
// excerpts are of the code that has most of the pattern's names and strings, or
// of the words in them, best first.
//
// Each name, number, string and regular expression is printed as show returns
// it, and is compared in that form. The name and errors are as for [Check].
func Search(name string, src []byte, find string, show func(token string) string) (lines []int, excerpts []Excerpt, err error) {
	m, err := parse(name, src)
	if err != nil {
		return nil, nil, err
	}
	pattern, err := parseExpression(name, find)
	if err != nil {
		return nil, nil, fmt.Errorf("malformed pattern: %w", err)
	}
	rows := listRows(m.normal, show)
	var best []int // indexes into rows
	for _, match := range findAll(pattern, m.root) {
		first := match.path.node().first
		lines = append(lines, int(m.positions.find(int(first)).line)+1)
		best = append(best, sort.Search(len(rows), func(i int) bool { return rows[i].start > first })-1)
	}
	if len(lines) == 0 {
		best = rank(rows, pattern)
	}

	shown := make([]bool, len(rows))
	for _, at := range best {
		if len(excerpts) == maxExcerpts {
			break
		} else if shown[at] {
			continue
		}
		from, to := max(at-linesBefore, 0), min(at+linesAfter+1, len(rows))
		for i := from; i < to; i++ {
			shown[i] = true
		}
		excerpts = append(excerpts, Excerpt{int(m.positions.find(int(rows[at].start)).line) + 1, printRows(rows, from, at, to)})
	}
	return lines, excerpts, nil
}

// A row is a line of the normal form, or a piece of a long one.
type row struct {
	start  int32 // the offset of its first token
	indent int
	text   string
}

func listRows(code []byte, show func(string) string) (rows []row) {
	var end int32
	indent := 0
	for t := range scan(code) {
		gap, text := string(code[end:t.start]), string(code[t.start:t.end])
		if t.kind == word || len(text) > 1 && strings.ContainsAny(text[:1], "\"'/`}") {
			text = show(text)
		}
		switch newline := strings.LastIndexByte(gap, '\n'); {
		case newline >= 0 || len(rows) == 0:
			indent = len(gap[newline+1:]) - len(strings.TrimLeft(gap[newline+1:], " "))
			rows = append(rows, row{t.start, indent, text})
		case len(rows[len(rows)-1].text)+len(text) >= maxWidth:
			rows = append(rows, row{t.start, indent + 4, text})
		case gap != "":
			rows[len(rows)-1].text += " " + text
		default:
			rows[len(rows)-1].text += text
		}
		end = t.end
	}
	return rows
}

var (
	wholeTerm = regexp.MustCompile(`"[^"]*"|[\w$]+`)
	wordTerm  = regexp.MustCompile(`[A-Za-z][a-z]{2,}`)
)

// terms returns the names and strings in text, the words in them, and each
// word with the one before it. A space sets the last two kinds apart.
func terms(text string) []string {
	all := wholeTerm.FindAllString(text, -1)
	previous := ""
	for _, word := range wordTerm.FindAllString(text, -1) {
		word = " " + strings.ToLower(word)
		all, previous = append(all, word, previous+word), word
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// rank returns the rows that share terms with the pattern, best first, down to
// half the best score. The rarer a term is in the module, the more it counts.
func rank(rows []row, pattern *node) (best []int) {
	var spelled []string // in the order of the text, as the walk is
	for path := range pattern.walk() {
		switch n := path.node(); {
		case n.kind == kindString:
			spelled = append(spelled, `"`+n.label+`"`)
		case n.kind == kindName || n.kind == kindIdentifier && n.label[0] != '$':
			spelled = append(spelled, n.label)
		}
	}
	wanted := terms(strings.Join(spelled, " "))
	holders := make([][]int, len(wanted))
	for i, r := range rows {
		for _, term := range terms(r.text) {
			if at, ok := slices.BinarySearch(wanted, term); ok {
				holders[at] = append(holders[at], i)
			}
		}
	}
	scores := make([]float64, len(rows))
	for _, holding := range holders {
		for _, i := range holding {
			if scores[i] == 0 {
				best = append(best, i)
			}
			scores[i] += 1 / math.Log(float64(1+len(holding)))
		}
	}
	slices.SortFunc(best, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	if weak := slices.IndexFunc(best, func(i int) bool { return scores[i] < scores[best[0]]/2 }); weak >= 0 {
		return best[:weak]
	}
	return best
}

// printRows prints rows[from:to], under the headings of the blocks around rows[at].
func printRows(rows []row, from, at, to int) string {
	var headings []int
	for i, indent := at-1, rows[at].indent; i >= 0; i-- {
		if rows[i].indent < indent {
			if indent = rows[i].indent; i < from {
				headings = append(headings, i)
			}
		}
	}
	// The outermost say most: which class, and which method.
	slices.Reverse(headings)
	printed := headings[:min(len(headings), maxHeadings)]
	for i := from; i < to; i++ {
		printed = append(printed, i)
	}

	var code strings.Builder
	for n, i := range printed {
		if n > 0 && i > printed[n-1]+1 {
			code.WriteString("  ...\n")
		}
		mark := "  "
		if i == at {
			mark = "> "
		}
		fmt.Fprintf(&code, "%s%*s%s\n", mark, min(rows[i].indent, maxIndent), "", rows[i].text)
	}
	return code.String()
}
