package jscheck

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"dsh-retry-five/fixtures"
)

// marked returns an edit whose insertions are bracketed by comments.
func marked(find, node, before, after string) Edit {
	return Edit{find, find, node, "/*<*/" + before + "/*>*/", "/*<*/" + after + "/*>*/"}
}

var insertion = regexp.MustCompile(`(?s)/\*<\*/.*?/\*>\*/`)

var (
	adapterEdits = []Edit{
		marked(`$_.models.streamSimple($$$)`, GeneratorBody, ` yield* origin(async function* (theCall) {`, `}, this) `),
		marked(`$_.models.streamSimple($model, $_, $options)`, "$options", `theCall.watch($model, `, `)`),
	}
	loopEdits = []Edit{
		marked(`$_?.stream($request, $$$) ?? this.loopCtx.llm.stream($request, $$$)`, "", `guard(this, $request, () => `, `)`),
		marked(`$dispatch.waterfall("agent/request-error", $$$)`, "$dispatch", `cap(this, `, `)`),
	}
	retryEdits = []Edit{
		marked(`$_.on("agent/request-error", $listener)`, "$listener", `policy(`, `)`),
		marked(`$config.initialDelayMs * 2 ** $exponent`, "$exponent", `clamp($config, `, `)`),
	}
)

// A sample is a module, with edits that apply to it.
type sample struct {
	name  string
	src   []byte
	edits []Edit
}

func readSample(t testing.TB, name, path string, edits []Edit) sample {
	t.Helper()
	src, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return sample{name, src, edits}
}

// builds returns the published builds of the real packages.
func builds(t testing.TB) []sample {
	rc8 := filepath.Join(fixtures.Must(t, fixtures.Harness), "node_modules", "@deepseek-ai")
	rc6 := filepath.Join(fixtures.Must(t, fixtures.Tools), "node_modules")
	build := func(dir, name string, edits []Edit) sample {
		return readSample(t, name+".js", filepath.Join(dir, name, "lib", "index.js"), edits)
	}
	return []sample{
		build(rc8, "dsh-llm-pi-ai", adapterEdits),
		build(rc8, "dsh-agent-loop", loopEdits),
		build(rc8, "dsh-llm-retry", retryEdits),
		build(rc6, "dsh-agent-loop-rc6", loopEdits),
		build(rc6, "dsh-llm-retry-rc6", retryEdits),
	}
}

func typed(t testing.TB) sample {
	return readSample(t, "typed.ts", "testdata/typed.ts", slices.Concat(adapterEdits, loopEdits, retryEdits))
}

// awkward returns s with a BOM, CRLF, and wide characters and line separators
// ahead of the code on its lines.
func (s sample) awkward() sample {
	text := strings.NewReplacer("\n", "\r\n", "const ", "const /* 重试😀 */ ", "import ", "/*\u2028\u2029*/import ").Replace(string(s.src))
	return sample{"awkward-" + s.name, []byte("\uFEFF" + text), s.edits}
}

func (s sample) minified(t testing.TB) sample {
	t.Helper()
	out, err := transform(s.name, s.src, api.TransformOptions{
		Format: api.FormatESModule, Charset: api.CharsetUTF8, MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	return sample{"minified-" + s.name + ".js", out.Code, s.edits}
}

func TestApplyToWholeModules(t *testing.T) {
	t.Parallel()
	var results []string // in JavaScript
	for _, original := range append(builds(t), typed(t)) {
		for _, s := range []sample{original, original.awkward(), original.minified(t), original.minified(t).awkward()} {
			out, err := Apply(s.name, s.src, s.edits)
			if err != nil {
				t.Errorf("%s: %v", s.name, err)
				continue
			}
			if got, want := len(insertion.FindAll(out, -1)), 2*len(s.edits); got != want {
				t.Errorf("%s: %d insertions, want %d", s.name, got, want)
			}
			if !bytes.Equal(insertion.ReplaceAll(out, nil), s.src) {
				t.Errorf("%s: deleting the insertions does not give the original", s.name)
			}
			if !isTypeScript(s.name) {
				results = append(results, string(out))
			}
		}
	}
	for i, accepted := range nodeAccepts(t, results) {
		if !accepted {
			t.Errorf("Node refuses result %d", i)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, s := range builds(b)[:3] {
		b.Run(s.name, func(b *testing.B) {
			b.SetBytes(int64(len(s.src)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Apply(s.name, s.src, s.edits); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
