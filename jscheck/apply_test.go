package jscheck

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// expectWrap checks one edit. In want, « and » mark where its insertions go.
func expectWrap(t *testing.T, name string, edit Edit, want string) {
	t.Helper()
	src := strings.NewReplacer("«", "", "»", "").Replace(want)
	want = strings.NewReplacer("«", edit.Before, "»", edit.After).Replace(want)
	if got, err := Apply(name, []byte(src), []Edit{edit}); string(got) != want {
		t.Errorf("%s in %q:\n got %q, %v\nwant %q", edit.Find, src, got, err, want)
	}
}

func TestMatch(t *testing.T) {
	for _, test := range [][2]string{
		{`f("a")`, `«f('a')»`},
		{`f("a")`, "«f(`a`)»"},
		{`f("a")`, `«f("\x61",)»`},
		{`f("重试")`, `"😀"; «f('重试')»`},
		{`f(1000, undefined, true)`, `«f(1e3, void 0, !0)»`},
		{`a.b()`, `«a["b"]()»; a[b]()`},
		{`a.b()`, "«a // one\r\n\t. /* two */ b ( )» // three"},
		{`a.b()`, `«( /* f(x) ( */ (a)).b()»`},
		{`a.b()`, "\uFEFF«a.b()»"},
		{`a.b()`, "#!/bin/node\n'\u2028'; «a.b()»"},
		{`a.b()`, "'a.b()'; /a.b()/; `a.b() ${«a.b()»}` // a.b()"},
		{`a.b()`, `a?.b(); a.b?.(); new a.b(); «a.b()»`},
		{`a.b()`, `export default «a.b()»`},
		{`a.b()`, `for (x in «a.b()»);`},
		{`a.b()`, `for (using x of «a.b()»);`},
		{`f({ a: a })`, `«f({ a })»`},
		{`f({ a })`, `let a; a => «f({ "a": a })»`},
		{`f(e)`, `let e; f(e2); try {} catch (e) { «f(e)» }`},
		{`f($x, $x)`, `f(a, b); «f(a.b, a . b)»`},
		{`f($_, $_)`, `f(a); «f(a, b)»; f(a, b, c)`},
		{`f($x)`, `f(); f(...a); «f($y)»`},
		{`f(1, $$$)`, `f(); f(2); «f(1)»`},
		{`f(1, $$$)`, `«f(1, 2, ...c)»`},
		{`$a * 2 ** $b`, `a * 2 * b; (a * 2) ** b; «(a + 1) * 2 ** (b - 1)»`},
		{`$_?.f() ?? $_`, `a.f() ?? b; a?.f() || b; «a?.f() ?? b»`},
	} {
		for _, name := range []string{"a.js", "a.ts"} {
			expectWrap(t, name, Edit{Find: test[0], Before: "w(", After: ")"}, test[1])
		}
	}
}

func TestWrapCapture(t *testing.T) {
	edit := Edit{Find: `f($x)`, Node: "$x", Before: "w(", After: ")"}
	for _, want := range []string{
		`f((«a»))`, `f(«(a) + (b)»)`, `f(«(a)++»)`, `f(«!(a in b)»)`, `f(«(a, b).c»)`, `f(«a / b / c»)`,
		`f(«new A»)`, `f(«new A()»)`, `f(«new (a())()»)`, `f(«a || new A()»)`, `f(«1.5e-3»)`, `f(«/[/)]/g»)`, `f(«"//)"»)`,
		"f(«`a${b}c) ${{ d }}`»)", `f(«"a" + "b"»)`, `f(«a?.b.c»)`, `f(«import.meta.url»)`, `f(«import("a")»)`, `f(«await a»)`,
		`f(«a => a»)`, `f(«async (a) => { a }»)`, `f(«() => ({})»)`, `f(«function () {}»)`, `f(«class { #a }»)`, "f(«{ a, // }\n}» // )\n)",
		`function* g() { f(«yield* a») }`, `class A extends B { #a; m() { f(«super.b(this.#a)») } }`, `let a; f(«(a, { b = a }) => ({ a })»)`,
	} {
		expectWrap(t, "a.js", edit, want)
	}
	for _, want := range []string{
		`f<T>(«a!»)`, `f(«a as A<B, { c: 1; d: 2 }> | C» /* c */)`, `f(«{} satisfies A as B», )`, `f(<A>«a»)`, `f(«(<A>a).b»)`, `f(«(a as A).b!.c»)`,
		`f(«a ?? b as B»)`, `f(«a! / b!»)`, `f(«new A<B>()»)`, `f(«new A<B>»)`, `f(«<T,>(a?: T): a is T => a!»)`, `(f as F)!(«a»)`,
	} {
		expectWrap(t, "a.ts", edit, want)
	}
}

func TestWrapWithComments(t *testing.T) {
	edit := marked(`$x.f()`, "$x", "w(", ")")
	for _, want := range []string{
		`function g(){return «a».f()}`, `function g(){return«[]».f()}`, `function*g(){yield*«a».f()}`, `function*g(){yield*(«a»).f()}`,
		`2**«a».f()`, `«/a/».f()`, `typeof«""».f()`, "b\n«a»\n.f()", `b/ «a».f()`,
	} {
		expectWrap(t, "a.js", edit, want)
	}
}

func TestWrapGeneratorBody(t *testing.T) {
	edit := Edit{Find: `f()`, Node: GeneratorBody, Before: "yield* w(async function* () {", After: "}, this)"}
	for _, want := range []string{
		`async function*g(){«f()»}`,
		"x = { async *g({ a } = {}) /* { */ {« // {\n yield f() // }\n»} }",
		`class A { #a; static async *#g(): G<{ a: 1 }> {«return f(); this.#a»} }`,
		`async function* g() {« using a = b; { await using c = f() } »}`,
		`async function* g() { async function* h() {« f() »} }`,
		`async function* g() {« function* h() { async () => { f(); arguments } } »}`,
		`async function* g() {« async function* h(a = f()) {} »}`,
		`async function* g(a) {« "use strict"; var b = a; () => { var a }; { let a } f() »}`,
	} {
		expectWrap(t, "a.ts", edit, want)
	}
}

func TestCapturesAreCopied(t *testing.T) {
	edit := Edit{Find: `f($a, $ab)`, Node: "$ab", Before: "w($ab, a$a, $a, ", After: ", $a)"}
	got, err := Apply("a.js", []byte("f(x // $ab\r\n.y, $a)"), []Edit{edit})
	want := "f(x // $ab\r\n.y, w($a, a$a, x // $ab\r\n.y, $a, x // $ab\r\n.y))"
	if string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestNestedEdits(t *testing.T) {
	got, err := Apply("a.js", []byte(`async function*g(){a.f(b)}`), []Edit{
		{Find: `$x.f($_)`, Node: "$x", Before: "inner(", After: ",1)"},
		{Find: `$x.f($_)`, Before: "first($x,", After: ",2)"},
		{Find: `$_.f($_)`, Before: "second(", After: ",3)"},
		{Find: `b`, Node: GeneratorBody, Before: "try{", After: "}finally{}"},
	})
	if want := `async function*g(){try{first(a,second(inner(a,1).f(b),3),2)}finally{}}`; string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestUnsafeWrapIsRefused(t *testing.T) {
	const meaning, syntax = "change the meaning", "does not parse"
	body := Edit{Find: `f()`, Node: GeneratorBody, Before: "yield* async function* () {", After: "}()"}
	for _, test := range []struct {
		src    string
		edit   Edit
		reason string
	}{
		{`2 * f()`, Edit{Find: `f()`, Before: "1 + "}, meaning},
		{`new f()`, Edit{Find: `f`, Before: "w(", After: ")"}, meaning},
		{"a\nf()", Edit{Find: `f()`, Before: "(", After: ", 1)"}, meaning},
		{`() => { return f() }`, Edit{Find: `f()`, Before: "\nw(", After: ")"}, meaning},
		{`() => { return[] }`, Edit{Find: `[]`, Before: "w(", After: ")"}, meaning},
		{"a/f()\nb", marked(`f()`, "", "w(", ")"), meaning},
		{`f((a, b))`, Edit{Find: `f($x)`, Before: "w($x, ", After: ")"}, meaning},
		{`f(await a)`, Edit{Find: `f($_)`, Before: "w(() => ", After: ")"}, syntax},
		{`a?.b.f()`, Edit{Find: `$x.f()`, Node: "$x", Before: "w(", After: ")"}, "extent"},
		{`a?.b.f(c)`, Edit{Find: `$x.f($y)`, Node: "$y", Before: "w($x, ", After: ")"}, "$x cannot be copied"},
		{`async function g() { f() }`, body, "not in the body"},
		{`async function* g() { f(); () => arguments }`, body, "arguments"},
		{`async function* g(a) { var a; f() }`, body, "parameter a"},
		{`x = { async *g() { f(); super.g() } }`, body, syntax},
	} {
		out, err := Apply("a.js", []byte(test.src), []Edit{test.edit})
		got, ok := errors.AsType[*MatchError](err)
		if out != nil || !ok || len(got.Lines) != 1 || !strings.Contains(got.Reason, test.reason) {
			t.Errorf("%q: got %q, %v; want a refusal with %q", test.src, out, err, test.reason)
		}
	}
}

func TestEveryFailureIsReported(t *testing.T) {
	out, err := Apply("a.js", []byte("f(1)\r\n2 * g()\r\nf(2); h()"), []Edit{
		{Name: "unsafe", Find: `g()`, Before: "1 + "},
		{Name: "fine", Find: `h()`, Before: "w(", After: ")"},
		{Name: "twice", Find: `f($_)`},
		{Name: "never", Find: `k()`},
	})
	want := []string{
		"unsafe: `g()` matches on line 2, but the inserted code would change the meaning of the code around it",
		"twice: `f($_)` matches 2 times, on lines 1, 3",
		"never: `k()` matches nowhere",
	}
	if out != nil || err == nil || !slices.Equal(strings.Split(err.Error(), "\n"), want) {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestEditsThatClashAreAllRefused(t *testing.T) {
	_, err := Apply("a.js", []byte(`f()`), []Edit{{Find: `f()`, Before: "2 * "}, {Find: `f()`, Before: "1 + "}})
	if err == nil || strings.Count(err.Error(), "with the other edits") != 2 {
		t.Errorf("got %v", err)
	}
}

func TestMalformedEdit(t *testing.T) {
	for want, edit := range map[string]Edit{
		"malformed pattern":   {Find: `f(`},
		"malformed wrapper":   {Find: `f($x)`, Before: "w("},
		"does not capture $y": {Find: `f($x)`, Before: "w($y, ", After: ")"},
		"does not capture $_": {Find: `f($_)`, Node: "$_"},
	} {
		if _, err := Apply("a.js", []byte(`f(a)`), []Edit{edit}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
