package plugin

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dsh-retry-five/patcher/msg"
)

const bom = "\uFEFF"

// A list is a patch file, parsed: a YAML sequence with a mapping for each row.
type list struct {
	text string     // the whole file
	root *yaml.Node // nil if the file holds nothing but comments
}

// version12 matches the header that DSH's reader takes, and ours only with a 1 at its end.
var version12 = regexp.MustCompile(`(?m)^(\x{FEFF}?%YAML[ \t]+1\.)2\b`)

// parse reads a patch file, and refuses one that DSH would not start with or
// might read otherwise than we do.
func parse(text string) (*list, error) {
	switch {
	case strings.ContainsRune(text, 0):
		return nil, errUnsafe(msg.T("it is not UTF-8 text", "它不是 UTF-8 文本"))
	case strings.ContainsAny(text, "\u0085\u2028\u2029"):
		return nil, errUnsafe(msg.T("it holds a Unicode line separator, on which YAML readers disagree", "其中有 Unicode 行分隔符，各种 YAML 解析器对它的理解不一致"))
	}
	// Like Node, the conversion replaces what is not UTF-8, such as a comment in GBK.
	decoder := yaml.NewDecoder(strings.NewReader(version12.ReplaceAllString(string([]rune(text)), "${1}1")))
	var document yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return &list{text: text}, nil
	case err != nil:
		return nil, errSyntax(err)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errUnsafe(msg.T("something follows its list", "列表之后还有其他内容"))
	}
	root := document.Content[0]
	if root.Kind == yaml.ScalarNode && root.ShortTag() == "!!null" && root.Value == "" {
		return &list{text: text}, nil
	}
	if root.Kind != yaml.SequenceNode {
		return nil, errUnsafe(msg.T("it is not a list", "它不是列表"))
	}
	for _, row := range root.Content {
		if resolve(row).Kind != yaml.MappingNode {
			return nil, errUnsafe(msg.T("the row on line %d is not a mapping", "第 %d 行的条目不是映射", row.Line))
		}
	}
	return &list{text, root}, nil
}

// errSyntax gives only the line: the parser's own words may quote the file.
func errSyntax(err error) error {
	if loadErr, ok := errors.AsType[*yaml.LoadError](err); ok && loadErr.Mark.Line > 0 {
		return errUnsafe(msg.T("this program's YAML reader stops near line %d", "本程序的 YAML 解析器读不懂第 %d 行附近的内容", loadErr.Mark.Line))
	}
	return errUnsafe(msg.T("this program's YAML reader stops at it", "本程序的 YAML 解析器读不懂它"))
}

// A reason says why a patch file is beyond us. It is the Err of the refusal.
type reason struct{ msg.Text }

func (r reason) Error() string { return r.EN }

func errUnsafe(why msg.Text) error {
	return &msg.Refusal{
		Code:  "config-unsafe",
		Cause: msg.T("%s in DSH's home cannot be edited safely: %s", "无法安全地修改 DSH 数据目录中的 %s：%s", PatchFile, why),
		Hint: msg.T(`make it a plain YAML list in UTF-8, with "- " before each row and each emoji written as itself, then run this again`,
			"请把它改成 UTF-8 编码的普通 YAML 列表（每个条目以“- ”开头，表情符号不要写成转义形式），然后重新运行"),
		Err: reason{why},
	}
}

// readList reads a patch file. data is nil if there is none, and the list is
// empty unless it could be parsed.
func readList(home, name string) (data []byte, l *list, err error) {
	data, err = readFile(home, name, maxListRead)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, new(list), nil
	case err != nil:
	case len(data) > maxSize+rowRoom:
		err = errTooLarge(name, int64(len(data)))
	default:
		l, err = parse(string(data))
	}
	return data, cmp.Or(l, new(list)), err
}

func (l *list) rows() []*yaml.Node {
	if l.root == nil {
		return nil
	}
	return l.root.Content
}

// offset returns where node begins in the text. The parser counts characters,
// and does not count a byte order mark.
func (l *list) offset(node *yaml.Node) int {
	line, column := 1, 1
	for i, r := range l.text {
		switch {
		case i == 0 && strings.HasPrefix(l.text, bom):
		case line == node.Line && column == node.Column:
			return i
		case r == '\n' || r == '\r' && !strings.HasPrefix(l.text[i:], "\r\n"):
			line, column = line+1, 1
		default:
			column++
		}
	}
	return len(l.text)
}

// lineStart returns where the line that holds offset at begins.
func (l *list) lineStart(at int) int {
	start := strings.LastIndexAny(l.text[:at], "\r\n") + 1
	if start == 0 && strings.HasPrefix(l.text, bom) {
		return len(bom)
	}
	return start
}

// newline returns the line ending that the file uses.
func (l *list) newline() string {
	if strings.Contains(l.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// field returns the value of key in a mapping, or a node of no kind.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping = resolve(mapping); mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				return resolve(pair[1])
			}
		}
	}
	return new(yaml.Node)
}

// lastValue returns the node in which node ends.
func lastValue(node *yaml.Node) *yaml.Node {
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	return node
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// same reports whether got means what want does, however each is laid out. If
// without is not nil, want is taken to lack that node.
func same(got, want []*yaml.Node, without *yaml.Node) bool {
	if i := slices.Index(want, without); i >= 0 {
		want = slices.Concat(want[:i], want[i+1:])
	}
	return slices.EqualFunc(got, want, func(a, b *yaml.Node) bool {
		return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && a.Anchor == b.Anchor && same(a.Content, b.Content, without)
	})
}
