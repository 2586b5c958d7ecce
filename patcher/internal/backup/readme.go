package backup

import (
	_ "embed"
	"io"
	"strings"
	"text/template"
)

//go:embed README.tmpl
var readmeText string

// Each name goes into a command as one literal word, whatever it holds.
var readme = template.Must(template.New("README").Funcs(template.FuncMap{
	"sh": func(name string) string { return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'" },
	"ps": func(name string) string {
		// PowerShell ends a string at typographic quotes too.
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛", "/", `\`).Replace(name) + "'"
	},
}).Parse(readmeText))

// WriteReadme writes the folder's README.
func (m Manifest) WriteReadme(w io.Writer) error {
	type step struct{ From, To string }
	var steps []step
	for _, file := range m.Files {
		steps = append([]step{{Folder + "/" + file.Backup, file.Path}}, steps...)
	}
	return readme.Execute(w, map[string]any{"Route": m.Route, "Files": m.Files, "Steps": steps, "Folder": Folder})
}
