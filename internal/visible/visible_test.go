package visible

import "testing"

func TestVisible(t *testing.T) {
	for _, c := range []struct {
		show       func(string) string
		text, want string
	}{
		{Line, `D:\程序 "1"\DSH`, `D:\程序 "1"\DSH`},
		{Line, "a\x1b[2J\r\n\t\a\x7f", `a\x1b[2J\r\n\t\a\x7f`},
		{Line, "\u009b\u202e\u2066\u200f\u2028", `\u009b\u202e\u2066\u200f\u2028`},
		{Line, "a\x9bb", "a\uFFFDb"},
		{Refusal, "a\n  b\ndsh-c\nhint: d", "a\n  b\ndsh-c\\nhint: d"},
		{Code, "a\r\n\tb\n\rc\x1b", "a\r\n\tb\n\\rc\\x1b"},
		{JSON, "{\n\"a\x7f\u202e包\"", "{\n\"a\\u007f\\u202e包\""},
	} {
		if got := c.show(c.text); got != c.want {
			t.Errorf("%q is shown as %q, want %q", c.text, got, c.want)
		}
	}
}
