package plugin

import (
	"regexp"
	"strings"
)

// In a file that cannot be parsed, our row is known by its text alone.

const (
	anyURL   = `'(file://[^'\r\n]*/retry-five/plugin\.mjs)'`
	anyGuard = `!!js '[^'\r\n]*'`
	nextLine = `\r?\n *`
)

var (
	blockRow = regexp.MustCompile(`(?m)^\x{FEFF}?( *)- insert: (?:` + addedMark + `|` + createdMark + `)` + nextLine +
		`- id: ` + rowID + nextLine + `name: ` + anyURL + nextLine + `disabled: ` + anyGuard + `(?:[ \t]*(?:\r?\n|\z)|[ \t]+(#))`)
	flowRow = regexp.MustCompile(`\[(\{ insert: \[\{ id: ` + rowID + `, name: ` + anyURL + `, disabled: ` + anyGuard + ` \}\] \}(?:, )?)`)

	// firstContent matches up to the first thing that is no comment, directive or document mark.
	firstContent = regexp.MustCompile(`\A\x{FEFF}?(?:(?:[ \t]*(?:#.*)?|%.*|---[ \t]*(?:#.*)?)\r?\n)*( *)(?:--- +)?`)
)

func onlyComments(text string) bool { return firstContent.FindString(text+"\n") == text+"\n" }

// cutVerbatim returns text without our row, and the URL that the row gives. The
// URL is "" unless the row is one of the list's own, and is as we wrote it.
func cutVerbatim(text string) (rest, url string) {
	start := firstContent.FindStringSubmatch(text)
	if at := flowRow.FindStringSubmatchIndex(text); at != nil && at[0] == len(start[0]) {
		return text[:at[2]] + text[at[3]:], text[at[4]:at[5]]
	}
	for _, at := range blockRow.FindAllStringSubmatchIndex(text, -1) {
		indent, before, after := text[at[2]:at[3]], text[:at[2]], text[at[1]:]
		if at[6] >= 0 { // the user's comment stays
			after = text[at[6]:]
		}
		// A deeper row is text in another, and a deeper line after ours belongs to it.
		if indent != start[1] || !onlyComments(after) && len(firstContent.FindStringSubmatch(after)[1]) > len(indent) {
			continue
		}
		if after == "" && !strings.HasSuffix(text, "\n") { // the file had no final newline
			before = strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")
		}
		return before + after, text[at[4]:at[5]]
	}
	return text, ""
}
