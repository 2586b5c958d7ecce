package plugin

import (
	"errors"
	"strings"
	"testing"

	"dsh-retry-five/patcher/msg"

	"dsh-retry-five/fixtures"
)

var sampleRow = row{url: "file:///h/retry-five/plugin.mjs", guard: `!exists("/h")`}

// spell writes out the row where a sample has BLOCK or FLOW, in the
// indentation and line ending around it.
func spell(text string) string {
	l := &list{text: text}
	if at := strings.Index(text, "BLOCK"); at >= 0 {
		text = strings.Replace(text, "BLOCK", sampleRow.block(addedMark, l.newline()+text[l.lineStart(at):at]), 1)
	}
	return strings.Replace(text, "FLOW", sampleRow.flow(), 1)
}

// samples are files that DSH starts with, before and after the row is added.
var samples = []struct{ name, before, after string }{
	{"a row", "- id: a\n", "- id: a\nBLOCK\n"},
	{"comments", "# 头\n- id: a # why\n\n# foot\n", "# 头\n- id: a # why\n\n# foot\nBLOCK\n"},
	{"a tag", "- id: a\n  disabled: !!js process.env.X === '1'\n", "- id: a\n  disabled: !!js process.env.X === '1'\nBLOCK\n"},
	{"an insert", "- insert:\n  - {id: b, name: b}\n", "- insert:\n  - {id: b, name: b}\nBLOCK\n"},
	{"an alias", "- &a {id: a}\n- *a\n", "- &a {id: a}\n- *a\nBLOCK\n"},
	{"indented", "  - id: a\n    config: {}\n", "  - id: a\n    config: {}\n  BLOCK\n"},
	{"a dash alone", "-\n  id: a\n", "-\n  id: a\nBLOCK\n"},
	{"CRLF", "- id: a\r\n", "- id: a\r\nBLOCK\r\n"},
	{"a BOM", bom + "- id: a\n", bom + "- id: a\nBLOCK\n"},
	{"no final newline", "- id: a", "- id: a\nBLOCK"},
	{"no final CRLF", "- id: a\r\n- id: b", "- id: a\r\n- id: b\r\nBLOCK"},
	{"a comment in GBK", "# \xd6\xd0\xce\xc4\n- id: a\n", "# \xd6\xd0\xce\xc4\n- id: a\nBLOCK\n"},
	{"a document start", "%YAML 1.1\n---\n- id: a\n", "%YAML 1.1\n---\n- id: a\nBLOCK\n"},
	{"a header for YAML 1.2", "%YAML 1.2\n---\n- id: a\n", "%YAML 1.2\n---\n- id: a\nBLOCK\n"},
	{"a comment after the dash", "- # mine - keep\n  # a - b\n  id: a\n", "- # mine - keep\n  # a - b\n  id: a\nBLOCK\n"},
	{"a document end", "---\n- id: a\n...\n", "---\nBLOCK\n- id: a\n...\n"},
	{"text that keeps blank lines", "- id: a\n  text: |+\n    x\n\n", "- id: a\n  text: |+\n    x\n\nBLOCK\n"},
	{"text at the very end", bom + "- id: a\n  text: |\n    x", bom + "BLOCK\n- id: a\n  text: |\n    x"},
	{"an item commented out", "- id: a\n  config:\n    - # b\n", "BLOCK\n- id: a\n  config:\n    - # b\n"},
	{"our row as text", "- id: a\n  text: |\n    - insert:\n      - id: retry-five\n", "- id: a\n  text: |\n    - insert:\n      - id: retry-five\nBLOCK\n"},
	{"[]", "[]\n", "BLOCK\n"},
	{"[] alone", "[]", "BLOCK"},
	{"[] among comments", bom + "# []\r\n[] # none\r\n# end\r\n", bom + "# []\r\nBLOCK # none\r\n# end\r\n"},
	{"[] indented", "  []\n", "  BLOCK\n"},
	{"[] after the document start", "--- []\n", "--- [FLOW]\n"},
	{"[ ]", "[ ]\n", "[FLOW ]\n"},
	{"a flow list", "[{id: 甲}, {id: b}]\n", "[FLOW, {id: 甲}, {id: b}]\n"},
	{"JSON", "[\n  {\"id\": \"a\"}\n]\n", "[FLOW, \n  {\"id\": \"a\"}\n]\n"},
}

func mustParse(t *testing.T, text string) *list {
	t.Helper()
	l, err := parse(text)
	fixtures.Check(t, err)
	return l
}

func refused(t *testing.T, err error, code, words string) {
	t.Helper()
	r, ok := errors.AsType[*msg.Refusal](err)
	if !ok || r.Code != code || !strings.Contains(r.Cause.EN, words) || strings.Contains(r.Cause.ZH+r.Hint.ZH, "%!") {
		t.Errorf("got %#v, want a refusal %s that says %q", err, code, words)
	}
}

func TestAddAndRemoveKeepEveryOtherByte(t *testing.T) {
	for _, tt := range samples {
		t.Run(tt.name, func(t *testing.T) {
			got, err := mustParse(t, tt.before).add(sampleRow)
			if fixtures.Check(t, err); got != spell(tt.after) {
				t.Fatalf("added:\n got %q\nwant %q", got, spell(tt.after))
			}
			back, err := mustParse(t, got).remove()
			if fixtures.Check(t, err); back.text != tt.before {
				t.Errorf("removed:\n got %q\nwant %q", back.text, tt.before)
			}
		})
	}
}

func TestRemoveLeavesLaterEdits(t *testing.T) {
	created := create(sampleRow)
	const name = "file:///old/retry-five/plugin.mjs"
	for _, tt := range []struct{ name, before, want string }{
		{"our file", created, ""},
		{"our file, saved by Notepad", bom + strings.ReplaceAll(created, "\n", "\r\n"), ""},
		{"our file, with a row after", created + "- id: a\n", "- id: a\n"},
		{"our file, with a comment", "# mine\n" + created, "# mine\n[]\n"},
		{"rows around", "- id: a\nBLOCK\n# about b\n- id: b\n", "- id: a\n# about b\n- id: b\n"},
		{"a comment at its end", "- id: a\nBLOCK # mine\n", "- id: a\n# mine\n"},
		{"the other rows deleted", "# mine\nBLOCK\n", "# mine\n[]\n"},
		{"a plugin beside ours", "BLOCK\n    - id: b\n      name: b\n", "- insert: " + addedMark + "\n    - id: b\n      name: b\n"},
		{"twice", "BLOCK\n- id: a\n- FLOW\n", "- id: a\n"},
		{"last in brackets", "[{id: a}, FLOW]\n", "[{id: a}, ]\n"},
		{"written out again by a tool", "- insert:\n  - disabled: !!js >-\n      a\n      b\n    id: retry-five\n    name: >-\n      " + name + "\n- id: a\n", "- id: a\n"},
		{"spread over lines", "- {\n  insert: [\n    {id: retry-five, name: \"" + name + "\"},\n  ],\n  }\n- id: a\n", "- id: a\n"},
		{"another plugin with our id", "- insert: [{id: retry-five, name: x}]\n", "- insert: [{id: retry-five, name: x}]\n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := mustParse(t, spell(tt.before)).remove()
			if fixtures.Check(t, err); got.text != tt.want {
				t.Errorf("\n got %q\nwant %q", got.text, tt.want)
			}
		})
	}
	_, err := mustParse(t, spell("- id: a\n- &ours FLOW\n- {id: b, config: *ours}\n")).remove()
	refused(t, err, "config-unsafe", "line 2")
}

func TestCommentsAloneBecomeAnEmptyList(t *testing.T) {
	for before, want := range map[string]string{"# mine\n": "# mine\n[]\n", "# mine": "# mine\n[]", "---\n": "---\n[]\n", bom: bom + "[]\n"} {
		text, err := mustParse(t, before).add(sampleRow)
		fixtures.Check(t, err)
		got, err := mustParse(t, text).remove()
		if fixtures.Check(t, err); got.text != want {
			t.Errorf("%q became %q, want %q", before, got.text, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, words := range map[string]string{
		"\xff\xfe[\x00]\x00":          "not UTF-8",
		"- id: a\n- id: 'b\n":         "near line",
		"- id: a\n\t- id: b\n":        "near line 2",
		"id: a\n":                     "not a list",
		"null\n":                      "not a list",
		"- id: a\n- b\n":              "line 2 is not a mapping",
		"- id: a\n---\n- id: b\n":     "follows",
		"[]\n- id: a\n":               "near line 2",
		"# a\u2028- id: a\n- id: b\n": "line separator",
	} {
		_, err := parse(text)
		refused(t, err, "config-unsafe", words)
	}
}

// FuzzAdd checks without the parser what add checks with it: the result is the
// file with the row spliced in at one place, and removal undoes that.
func FuzzAdd(f *testing.F) {
	for _, tt := range samples {
		f.Add(tt.before)
		f.Add(spell(tt.after))
	}
	f.Fuzz(func(t *testing.T, before string) {
		l, err := parse(before)
		if err != nil {
			return
		}
		if len(l.entries()) > 0 {
			if left, err := l.remove(); err == nil && left.text != "" && mustParse(t, left.text).root == nil {
				t.Fatalf("removal left no list: %q", left.text)
			}
			return
		}
		after, err := l.add(sampleRow)
		if err != nil {
			return
		}
		start := 0
		for start < len(before) && before[start] == after[start] {
			start++
		}
		if !strings.HasSuffix(after, before[start:]) && !strings.HasSuffix(after, strings.TrimPrefix(before[start:], "[]")) {
			t.Fatalf("%q is more than a splice of %q", after, before)
		}
		back, err := mustParse(t, after).remove()
		if fixtures.Check(t, err); l.root != nil && back.text != before {
			t.Fatalf("%q came back as %q", before, back.text)
		}
	})
}
