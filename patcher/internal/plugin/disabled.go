package plugin

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const retryID, retryPackage = "llm-retry", "@deepseek-ai/dsh-llm-retry"

// RetryDisabled returns the patch files in a home that turn llm-retry off, so
// that nothing is retried by any route: [PatchFile], which has the last word
// for all profiles, or else each profiles/NAME/cordis.patch.yml that does. It
// passes over a file that it cannot read, and a condition written in JavaScript.
func RetryDisabled(home string) (files []string) {
	profiles, _ := fs.Glob(os.DirFS(home), path.Join("profiles", "*", PatchFile))
	for _, name := range append([]string{PatchFile}, profiles...) {
		data, _ := readFile(home, name)
		l, err := parse(string(data))
		if err != nil {
			continue
		}
		off, said := turnsOff(l.rows(), retryID, retryPackage)
		if off {
			files = append(files, name)
		}
		if said && name == PatchFile {
			break
		}
	}
	return files
}

// turnsOff reports whether the rows disable a plugin, and whether they say either way.
func turnsOff(rows []*yaml.Node, id, name string) (off, said bool) {
	for _, row := range slices.Backward(rows) {
		// DSH skips a row that gives the id with another name.
		named, value := field(row, "name").Value, field(row, "disabled")
		if field(row, "id").Value != id || named != "" && named != name || value.Kind == 0 {
			continue
		}
		switch value.ShortTag() {
		case "!!js", "!!null":
			return false, true
		case "!!str": // to DSH even "no" is text, and so true
			return value.Value != "", true
		}
		return !strings.EqualFold(value.Value, "false") && value.Value != "0", true
	}
	return false, false
}
