package plugin

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"dsh-retry-five/patcher/msg"
)

const rowID = "retry-five"

// The comment on our row. The second tells remove that the file may go too.
const (
	addedMark   = "# added by dsh-retry-five"
	createdMark = "# added by dsh-retry-five, with this file"
)

// A row is the one that loads the plugin. Its values are printable ASCII with
// no single quote, so they stay text in YAML and in any encoding of the file.
type row struct {
	// url is a file URL, since releases disagree on what a relative name means.
	url string
	// guard turns the row off if the file is gone, which would stop older
	// releases from starting. One app evaluates it with only process in scope.
	guard string
}

// newRow returns the row for the module at an absolute, slash-separated path.
func newRow(module string) (row, error) {
	// Node imports no URL that holds an encoded backslash, and names files in UTF-8.
	if strings.Contains(module, `\`) || !utf8.ValidString(module) {
		return row{}, msg.Refuse("bad-home",
			msg.T("DSH cannot load a plugin from a path that holds a backslash or is not UTF-8", "路径中含有反斜杠或不是 UTF-8 编码，DSH 无法从中加载插件"),
			msg.T("rename the home's folder", "请给 DSH 数据目录改名"))
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(module, "/")}
	if share, ok := strings.CutPrefix(module, "//"); ok {
		address.Host, address.Path, _ = strings.Cut(share, "/")
	}
	var literal strings.Builder
	for _, unit := range utf16.Encode([]rune(module)) {
		if unit < ' ' || unit > '~' || unit == '"' || unit == '\'' {
			fmt.Fprintf(&literal, `\u%04x`, unit)
		} else {
			literal.WriteByte(byte(unit))
		}
	}
	return row{
		url:   strings.ReplaceAll(address.String(), "'", "%27"),
		guard: `!process.getBuiltinModule("fs").existsSync("` + literal.String() + `")`,
	}, nil
}

// SampleRow returns the row as it would be for a home named /HOME.
func SampleRow() []byte {
	r, _ := newRow("/HOME/" + ModuleFile)
	return []byte(r.block(addedMark, "\n") + "\n")
}

// block returns the row for a block list, from its dash to its last quote.
// newline holds the list's indentation too.
func (r row) block(mark, newline string) string {
	return strings.Join([]string{
		"- insert: " + mark,
		"    - id: " + rowID,
		"      name: '" + r.url + "'",
		"      disabled: !!js '" + r.guard + "'",
	}, newline)
}

// flow returns the row for a list in brackets.
func (r row) flow() string {
	return fmt.Sprintf("{ insert: [{ id: %s, name: '%s', disabled: !!js '%s' }] }", rowID, r.url, r.guard)
}

// An entry is a plugin with our id, in the insert list of a row.
type entry struct{ row, insert, node *yaml.Node }

func (l *list) entries() (found []entry) {
	for _, row := range l.rows() {
		insert := field(row, "insert")
		for _, node := range insert.Content {
			if field(node, "id").Value == rowID {
				found = append(found, entry{row, insert, node})
			}
		}
	}
	return found
}

// ours reports whether we wrote the entry, for this home or before it was moved.
func (e entry) ours() bool { return strings.HasSuffix(field(e.node, "name").Value, "/"+ModuleFile) }

// loads reports whether the list has r, and no other entry with its id.
func (l *list) loads(r row) bool {
	entries := l.entries()
	if len(entries) != 1 {
		return false
	}
	guard := field(entries[0].node, "disabled")
	return field(entries[0].node, "name").Value == r.url && guard.Value == r.guard && guard.Tag == "!!js"
}
