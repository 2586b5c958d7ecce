package backup

import (
	"bytes"
	_ "embed"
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

func (m manifest) readme() ([]byte, error) {
	type step struct{ From, To string }
	var steps []step
	for _, file := range m.Files {
		steps = append([]step{{folderName + "/" + file.Backup, file.Path}}, steps...)
	}
	var text bytes.Buffer
	err := readme.Execute(&text, map[string]any{"Route": m.Route, "Files": m.Files, "Steps": steps, "Folder": folderName})
	return text.Bytes(), err
}
