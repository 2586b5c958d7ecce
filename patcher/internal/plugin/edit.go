package plugin

import (
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dsh-retry-five/patcher/msg"
)

// A YAML writer would lose the user's layout, so the text is spliced instead.
// The parser says where, and no result is used until the parser has read it back.

// create returns a patch file that holds only r.
func create(r row) string { return r.block(createdMark, "\n") + "\n" }

// add returns the text with r as one more row. The list has no entry with our id.
func (l *list) add(r row) (string, error) {
	for _, text := range l.withRow(r) {
		after, err := parse(text)
		if err != nil || !after.loads(r) || !same(l.rows(), after.rows(), after.entries()[0].row) {
			continue
		}
		// A file of comments alone stops DSH, so it is not given back.
		if back, err := after.remove(); err == nil && (back.text == l.text || l.root == nil) {
			return text, nil
		}
	}
	return "", errUnsafe(msg.T("a row cannot be added to its list without changing the others", "无法在不影响其他条目的前提下向列表中添加条目"))
}

// withRow lists the ways to splice r in, best first.
func (l *list) withRow(r row) []string {
	newline := l.newline()
	if l.root == nil {
		return []string{l.appended(r.block(addedMark, newline))}
	}

	at := l.offset(l.root)
	if !isFlow(l.root) {
		at = l.dash(l.root.Content[0])
	}
	before, after := l.text[:at], l.text[at:]
	indent := before[l.lineStart(at):]
	block := r.block(addedMark, newline+indent)
	if !isFlow(l.root) {
		// The last row may end in a way that nothing can follow. After a dash
		// with no value, DSH's reader would take our row into that inner list.
		first := before + block + newline + indent + after
		if last := lastValue(l.root); last.Kind == yaml.ScalarNode && last.Value == "" {
			return []string{first}
		}
		return []string{l.appended(indent + block), first}
	}

	var texts []string
	if rest, ok := strings.CutPrefix(after, "[]"); ok {
		texts = append(texts, before+block+rest) // so that rows can be appended as usual
	}
	flow := r.flow()
	if len(l.rows()) > 0 {
		flow += ", "
	}
	return append(texts, before+strings.Replace(after, "[", "["+flow, 1))
}

// appended returns the text with more lines, and a final newline if it had one.
func (l *list) appended(lines string) string {
	if l.lineStart(len(l.text)) == len(l.text) {
		return l.text + lines + l.newline()
	}
	return l.text + l.newline() + lines
}

// dash returns the offset of the dash before an item of a block list.
func (l *list) dash(item *yaml.Node) int {
	// Only comments lie between the two, and they may hold a dash of their own.
	for end := l.offset(item); end > 0; {
		start := strings.LastIndexAny(l.text[:end], "\r\n") + 1
		line, _, _ := strings.Cut(l.text[start:end], "#")
		if i := strings.LastIndexByte(line, '-'); i >= 0 {
			return start + i
		}
		end = start - 1
	}
	return 0
}

// remove returns the list without our entries. Its text is "" if the file is
// ours and holds nothing else: DSH does not start with an empty one.
func (l *list) remove() (*list, error) {
	entries := l.entries()
	i := slices.IndexFunc(entries, entry.ours)
	if i < 0 {
		return l, nil
	}
	// The user may have put a plugin of their own beside ours.
	parent, item := l.root, entries[i].row
	if len(entries[i].insert.Content) > 1 {
		parent, item = entries[i].insert, entries[i].node
	}
	for text := range l.withoutItem(parent, item) {
		after, err := parse(text)
		if err != nil || after.root == nil || !same(after.rows(), l.rows(), item) {
			continue
		}
		if strings.Trim(text, bom+" \r\n") == "[]" && strings.Contains(l.text, createdMark) {
			return new(list), nil
		}
		return after.remove()
	}
	return nil, msg.Refuse("config-unsafe",
		msg.T("the %s row on line %d of %s cannot be taken out without changing the others", "无法在不影响其他条目的前提下移除 %[3]s 第 %[2]d 行的 %[1]s 条目", rowID, item.Line, PatchFile),
		msg.T("delete that row in an editor (leave [] if it is the only one), then run this again", "请用编辑器删除该条目（若没有其他条目，请留下 []），然后重新运行"))
}

// withoutItem yields the ways to cut item out of the sequence parent, shortest
// cut first. The parser tells where a node begins but not where it ends, which
// is at a closing mark or a line's end soon after its last value begins.
func (l *list) withoutItem(parent, item *yaml.Node) iter.Seq[string] {
	const maxEnds = 32
	return func(yield func(string) bool) {
		for end, tried := l.offset(lastValue(item))+1, 0; end <= len(l.text) && tried < maxEnds; end++ {
			rest := l.text[end:]
			if rest != "" && !strings.ContainsAny(rest[:1], "\r\n") && !strings.ContainsAny(l.text[end-1:end], `'"}`) {
				continue
			}
			if tried++; !yield(l.cut(parent, item, rest)) {
				return
			}
		}
	}
}

// cut joins the text before item to rest, without the item's dash or comma.
func (l *list) cut(parent, item *yaml.Node, rest string) string {
	if isFlow(parent) {
		if next, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), ","); ok {
			rest = strings.TrimPrefix(next, " ")
		}
		return l.text[:l.offset(item)] + rest
	}
	dash := l.dash(item)
	if len(parent.Content) == 1 {
		return l.text[:dash] + "[]" + rest
	}
	before := l.text[:l.lineStart(dash)]
	if rest == "" { // the file had no final newline
		return strings.TrimSuffix(before, l.newline())
	}
	return before + strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(rest, " \t"), "\r"), "\n")
}
