package jscheck

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
)

// compilerSpans prints, for each file, the kinds of TypeScript node that have
// each "start-end" in bytes. A cast counts as what it holds.
const compilerSpans = `
import ts from 'typescript'
import { readFileSync } from 'node:fs'
const names = Object.fromEntries(Object.entries(ts.SyntaxKind).filter(([name]) => !/^(First|Last)/.test(name)).map(([name, kind]) => [kind, name]))
const isCast = n => ts.isAsExpression(n) || ts.isSatisfiesExpression(n) || ts.isNonNullExpression(n) || ts.isParenthesizedExpression(n)
console.log(JSON.stringify(process.argv.slice(1).map(path => {
	const text = readFileSync(path, 'utf8'), bytes = [0], spans = {}
	for (const c of text) bytes.push(...Array(c.length).fill(bytes.at(-1) + Buffer.byteLength(c)))
	const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest)
	file.forEachChild(function visit(node) {
		let inner = node
		while (isCast(inner)) inner = inner.expression
		;(spans[bytes[node.getStart(file)] + '-' + bytes[node.end]] ??= []).push(names[inner.kind])
		node.forEachChild(visit)
	})
	return spans
})))`

// compilerKinds gives TypeScript's names for goja's kinds of expression.
var compilerKinds = map[string][]string{
	"ArrayLiteral":          {"ArrayLiteralExpression"},
	"ArrowFunctionLiteral":  {"ArrowFunction"},
	"AssignExpression":      {"BinaryExpression"},
	"AwaitExpression":       {"AwaitExpression"},
	"BinaryExpression":      {"BinaryExpression"},
	"BracketExpression":     {"ElementAccessExpression"},
	"CallExpression":        {"CallExpression", "TemplateExpression"},
	"ConditionalExpression": {"ConditionalExpression"},
	"DotExpression":         {"PropertyAccessExpression", "ElementAccessExpression"},
	"Identifier":            {"Identifier"},
	"NewExpression":         {"NewExpression"},
	"ObjectLiteral":         {"ObjectLiteralExpression"},
	"OptionalChain":         {"PropertyAccessExpression", "ElementAccessExpression", "CallExpression"},
	"PrivateDotExpression":  {"PropertyAccessExpression"},
	"SequenceExpression":    {"BinaryExpression"},
	"UnaryExpression":       {"PrefixUnaryExpression", "PostfixUnaryExpression", "TypeOfExpression", "VoidExpression", "DeleteExpression", "Identifier"},
	"YieldExpression":       {"YieldExpression"},
}

func TestSpansAgreeWithTypeScript(t *testing.T) {
	t.Parallel()
	var samples []sample
	for _, s := range append(builds(t)[:3], typed(t)) {
		samples = append(samples, s, s.awkward(), s.minified(t).awkward())
	}
	compareSpans(t, samples, 150)
}

// compareSpans checks every function body, and about so many expressions spread
// evenly over each sample. A span may be refused now and then, but never wrong.
func compareSpans(t *testing.T, samples []sample, perSample int) {
	dir := t.TempDir()
	var files []string
	for _, s := range samples {
		file := filepath.Join(dir, s.name)
		if err := os.WriteFile(file, s.src, 0o644); err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	out, err := fixtures.ToolScript(compilerSpans, files...)
	if err != nil {
		t.Fatal(err)
	}
	var known []map[string][]string
	if err := json.Unmarshal([]byte(out), &known); err != nil {
		t.Fatal(err)
	}

	exact, refused := 0, 0
	for i, s := range samples {
		m, err := parse(s.name, s.src)
		if err != nil {
			t.Fatal(err)
		}
		compare := func(got span, err error, kinds ...string) {
			have := known[i][fmt.Sprintf("%d-%d", got.start, got.end)]
			switch {
			case err != nil:
				refused++
			case slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(have, kind) }):
				exact++
			default:
				t.Errorf("%s: %q is %v, want one of %v", s.name, s.src[got.start:got.end], have, kinds)
			}
		}
		l := newLocator(m)
		var expressions []lineage
		for path := range m.root.walk() {
			if n := path.node(); n.kind == kindFunction {
				inside, err := l.inside(n.kids[2])
				compare(span{inside.start - 1, inside.end + 1}, err, "Block")
			} else if compilerKinds[n.kind] != nil {
				expressions = append(expressions, slices.Clone(path))
			}
		}
		for run := range slices.Chunk(expressions, len(expressions)/perSample+1) {
			got, err := l.expression(run[0])
			compare(got, err, compilerKinds[run[0].node().kind]...)
		}
	}
	t.Logf("%d exact, %d refused", exact, refused)
	if exact == 0 || refused > exact/20 {
		t.Error("too many spans are refused")
	}
}
