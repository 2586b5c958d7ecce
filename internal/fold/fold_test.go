package fold

import (
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "",
		"one two three four":         "one two|three four",
		"  one  two":                 "  one  two",
		`in D:\a-very-long-path now`: `in|D:\a-very-long-path|now`,
		"一二三四五六七":                    "一二三四五|六七",
		"一二三四五。六":                    "一二三四|五。六",
		"一二三四（五）":                    "一二三四|（五）",
		"一二三四 DSH，五":                 "一二三四|DSH，五",
	} {
		if got := strings.Join(Lines(text, 10), "|"); got != want {
			t.Errorf("%q is folded as %q, want %q", text, got, want)
		}
	}
}
