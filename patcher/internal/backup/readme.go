package backup

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf16"
)

//go:embed README.tmpl
var readmeText string

// Each name goes into a command as one literal word, whatever it holds, and no
// name puts a control character into the file.
var readmeTemplate = template.Must(template.New("README").Funcs(template.FuncMap{
	"cell": func(name string) string {
		quoted := strconv.QuoteToGraphic(name)
		return "`" + strings.NewReplacer("`", `\x60`, "|", `\|`).Replace(quoted[1:len(quoted)-1]) + "`"
	},
	"sh": func(name string) string {
		name = strings.ReplaceAll(name, "'", `'\''`)
		if !strings.ContainsFunc(name, unprintable) {
			return "'" + name + "'"
		}
		// $( ) drops only a final newline, and our names end in an extension.
		name = strings.NewReplacer(`'\''`, `'\''`, `\`, `\\`).Replace(name)
		return `"$(printf %b '` + spellOut(name, func(r rune) (code string) {
			for _, b := range []byte(string(r)) {
				code += fmt.Sprintf(`\0%03o`, b)
			}
			return code
		}) + `')"`
	},
	"ps": func(name string) string {
		// PowerShell ends a string at typographic quotes too.
		name = "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛", "/", `\`).Replace(name) + "'"
		if !strings.ContainsFunc(name, unprintable) {
			return name
		}
		return "(" + spellOut(name, func(r rune) (code string) {
			for _, unit := range utf16.AppendRune(nil, r) {
				code += fmt.Sprintf("' + [char]%d + '", unit)
			}
			return code
		}) + ")"
	},
}).Parse(readmeText))

func unprintable(r rune) bool { return !unicode.IsGraphic(r) }

// spellOut replaces each unprintable character of name by its code.
func spellOut(name string, code func(rune) string) string {
	var text strings.Builder
	for _, r := range name {
		if unprintable(r) {
			text.WriteString(code(r))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// A row is a changed file, by its path from the resources folder, and its original's name.
type row struct{ Path, Backup string }

func readme(route string, rows []row) ([]byte, error) {
	steps := slices.Clone(rows)
	slices.Reverse(steps)
	var text bytes.Buffer
	err := readmeTemplate.Execute(&text, map[string]any{"Route": route, "Files": rows, "Steps": steps, "Folder": folderName})
	return text.Bytes(), err
}
