package jscheck

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

// nodeAccepts reports which sources Node compiles as ES modules. That is all
// "node --check" does, but this takes one process for all of them.
func nodeAccepts(t *testing.T, sources []string) []bool {
	t.Helper()
	const script = `
		const sources = JSON.parse(fs.readFileSync(0, 'utf8'))
		const accepts = source => { try { return !!new vm.SourceTextModule(source) } catch { return false } }
		console.log(JSON.stringify(sources.map(accepts)))`
	input, err := json.Marshal(sources)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(fixtures.Must(t, fixtures.Node), "--experimental-vm-modules", "-e", script)
	cmd.Stdin = strings.NewReader(string(input))
	out, err := fixtures.Run(cmd)
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []bool
	if err := json.Unmarshal([]byte(out), &verdicts); err != nil || len(verdicts) != len(sources) {
		t.Fatalf("Node printed %q: %v", out, err)
	}
	return verdicts
}

var wellFormed = []string{
	``,
	"#!/usr/bin/env node\nf()",
	"\uFEFFf()\r\ng()\u2028h()",
	`await f(); for await (const x of y) g(x)`,
	`import a, * as b from "a"; import "c"; export * from "d"; export * as e from "e"`,
	"import {\n a, // one\n b as c\n} from 'a'\nexport {\n a as 'x;y',\n c\n}",
	`import data from "./a.json" with { type: "json" }`,
	`export default class {}`,
	`export default async function* () {}`,
	`export const a = 1, { b } = c; export function f() {}`,
	`import("a", { with: { type: "json" } }); import.meta.url`,
	"x = `\nimport a from 'b';\n${`${y}`}\nexport {\n`; tag`\\u${1}`",
	"x = (\n/*\nimport this\n*/\n1); y = [\n/*\nexport that\n*/\n2]",
	"f(x, /*\nimport this\n*/ y); z = /*\nexport that\n*/ 3; w = a ? /*\n#! */ b : c",
	`class A { #a = 1; static #b() {} static { A.#b() } has(o) { return #a in o && o?.#a } }`,
	`class A extends B { async *m() { yield* super[k]() } static async *[Symbol.asyncIterator]() {} }`,
	`a ??= b; a ||= c; a &&= d; a **= 2; a?.[b]?.(c) ?? d`,
	`1_000n + 0b1n + 0o7 + 1e400`,
	`/[[a-z]--[aeiou]]/v; /(?<a>.)\k<a>(?<!b)/dgs; /\p{Script=Han}/u; /(?i:a)/`,
	`if (a) /[(]/.test(b); x = a++ / 2 / b`,
	`const 重试 = "😀", 𠮷 = { 𠮷: 1, 次数: 重试 }; 𠮷.𠮷`,
	`try {} catch {} function f() { return new.target }`,
	`let async, of, using, get; for (using of of); using = async; async (x) => x`,
	`({ a = 1, b: [c, ...d], ...e } = f); ({ get, async *set() {}, await: 1, import: 2 })`,
	`a: for (;;) { b: { break b } continue a }`,
	"f()\n//# sourceMappingURL=missing.js.map",
}

var malformed = []string{
	`f(`, `}`, `a b`, `"open`, "`open", `/* open`, `/open`, `a ?? b || c`, `-1 ** 2`, `1 = 2`, `a?.b = 1`,
	`let a; let a`, `function f() {} function f() {}`, `import a from "a"; function a() {}`, `const a`,
	`export { missing }`, `let a; export { a, a }`, `{ import "a" }`,
	`return`, `break`, `continue a`, `with (a) {}`, `010`, `delete a`, `var await`, `yield 1`, `new.target`,
	`function f() { await x }`, `function f() { super.x }`, `class A { m() { this.#x } }`,
	`class A { constructor() {} constructor() {} }`, `@decorator class A {}`, `let a: number`, `<div/>`, `<!-- a`,
}

var assignsToCall = regexp.MustCompile(`\) ?=\s`)

func TestCheckAgreesWithNode(t *testing.T) {
	t.Parallel()
	sources := slices.Concat(wellFormed, malformed)
	for _, s := range builds(t) {
		sources = append(sources, string(s.src))
	}
	// Mutants of a real module: each loses, doubles or swaps one token.
	src := builds(t)[2].src
	tokens := slices.Collect(scan(src))
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		at, stranger := tokens[random.IntN(len(tokens))], tokens[random.IntN(len(tokens))]
		old := string(src[at.start:at.end])
		choices := []string{"", old + " " + old, string(src[stranger.start:stranger.end])}
		sources = append(sources, string(src[:at.start])+choices[random.IntN(len(choices))]+string(src[at.end:]))
	}

	for i, accepted := range nodeAccepts(t, sources) {
		if i < len(wellFormed)+len(malformed) && accepted != (i < len(wellFormed)) {
			t.Errorf("%q is in the wrong list", sources[i])
		}
		err := Check("a.js", []byte(sources[i]))
		// The standard forbids "f() = 1" in a module, but V8 throws only on running it.
		if accepted && err != nil && strings.HasSuffix(err.Error(), "Invalid assignment target") && assignsToCall.MatchString(sources[i]) {
			continue
		}
		if (err == nil) != accepted {
			t.Errorf("source %d, %.80q: Node accepts it: %v, but Check gives %v", i, sources[i], accepted, err)
		}
	}
}

// The verdicts of nodeAccepts are those of the command.
func TestNodeCheck(t *testing.T) {
	t.Parallel()
	sources := []string{`await f()`, `export { missing }`, `return`}
	for i, accepted := range nodeAccepts(t, sources) {
		file := filepath.Join(t.TempDir(), "a.mjs")
		if err := os.WriteFile(file, []byte(sources[i]), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := exec.Command(fixtures.Must(t, fixtures.Node), "--check", file).Run(); (err == nil) != accepted {
			t.Errorf("%q: compiles: %v, but node --check gives %v", sources[i], accepted, err)
		}
	}
}

func TestCheckTypeScript(t *testing.T) {
	for _, src := range []string{
		`let a: number = <number>b`,
		`using a = b, c = d; await using e = f; for (using g of h); for await (await using i of j); if (k) for (using l = m;;);`,
		`@sealed class A { @field accessor a = 1; constructor(private b: string) {} }`,
		`export namespace N { export const a = 1 } export enum E { A } export type T = 1; declare module "m" {}`,
	} {
		for _, name := range []string{"a.ts", "a.mts", `C:\源码\A.TS`} {
			if err := Check(name, []byte(src)); err != nil {
				t.Errorf("%s: %v", src, err)
			}
		}
	}
}

func TestSyntaxErrorPosition(t *testing.T) {
	for _, test := range []struct {
		src          string
		line, column int
	}{
		{"a b", 1, 3},
		{"\uFEFFa b", 1, 3},
		{"a\r\n'重试😀' b", 2, 7},
		{"a\u2028b\rc d", 3, 3},
		{"a\r\n\r\n/*重试😀*/ @b class C {}", 3, 9}, // only goja refuses this one
	} {
		err := Check("a.js", []byte(test.src))
		got, ok := errors.AsType[*SyntaxError](err)
		if !ok || got.Name != "a.js" || got.Line != test.line || got.Column != test.column || got.Text == "" {
			t.Errorf("%q: got %v, want an error at a.js:%d:%d", test.src, err, test.line, test.column)
		}
	}
}

func TestStripTypes(t *testing.T) {
	got, err := StripTypes([]byte("import { a } from 'a'\nimport type { T } from 't'\n" +
		"async function* unused(x?: T) { using y = x!; yield y?.b ?? `重试${1}` }"))
	want := "import { a } from \"a\";\nasync function* unused(x) {\n  using y = x;\n  yield y?.b ?? `重试${1}`;\n}\n"
	if string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := StripTypes([]byte("let a: = 1")); err == nil {
		t.Error("malformed TypeScript is accepted")
	}
}
