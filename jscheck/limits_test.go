package jscheck

import (
	"errors"
	"strings"
	"testing"
)

func TestDeepNestingIsRefused(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{
		"(", "[", "{", "`${", "f(", "(a,", "({a:", "function f(){", "class A{m(){", "!", "- ", "a=", "a+", "a.", "a?b:", "x=>", "a:",
		"new ", "new\n", "typeof ", "await ", "async x=>", "()", "[0]", "``", "a<", "<T>", "a as ", "a in ", "class extends ", "do ",
		"if(a)", "if(a)\n", "for(;;)", "while(a)", "if(a)b;else ", "if(a)b,c;else ", "if(a){}else ", "if(a)b\nelse ", "if(a)do;while(b);else ", "if(a)try{}catch{}else ", "a?function f(){}:", "/]/+", "')'+",
	} {
		src := []byte(strings.Repeat(unit, 1<<20/len(unit)))
		if err := Check("a.ts", src); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%q repeated: got %v", unit, err)
		}
	}
}

// These are short, but each level doubles the time that a parser takes.
func TestBacktrackingIsRefused(t *testing.T) {
	for _, around := range [][2]string{{"(a=", ")=>1"}, {"({a=", "}):T=>1"}, {"a?(b):c=>", ":d"}} {
		nested := func(n int) []byte { return []byte(strings.Repeat(around[0], n) + "1" + strings.Repeat(around[1], n)) }
		if err := Check("a.ts", nested(5)); err != nil {
			t.Errorf("%q, 5 deep: %v", around, err)
		}
		if err := Check("a.ts", nested(12)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%q, 12 deep: got %v", around, err)
		}
	}
}

func TestLongFlatCodeIsAccepted(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{
		"a();", "a()\n", "a=b\n", "a++\n", "if(a){}", "a,", "'(((';", "/[(]/;", "`(${a}(`;", "/*(*/", "//(\n", "if(a)/[(]/;", "a.if(b)/c;",
	} {
		if err := Check("a.js", []byte(strings.Repeat(unit, maxDepth+1)+"z")); err != nil {
			t.Errorf("%q repeated: %v", unit, err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	t.Parallel()
	src := []byte("f()" + strings.Repeat(" ", MaxSize-len("f()")))
	if err := Check("a.js", src); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	src = append(src, ' ')
	_, stripErr := StripTypes(src)
	_, applyErr := Apply("a.js", src, nil)
	for _, err := range []error{Check("a.js", src), stripErr, applyErr} {
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("over the limit: got %v", err)
		}
	}
}

func TestTokenLimit(t *testing.T) {
	t.Parallel()
	src := strings.Repeat(";", MaxTokens)
	if err := Check("a.js", []byte(src)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := Check("a.js", []byte(src+";")); !errors.Is(err, ErrTooManyTokens) || !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: got %v", err)
	}
}
