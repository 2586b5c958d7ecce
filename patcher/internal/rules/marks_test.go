package rules

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

func realModule(t testing.TB, pkg string) []byte {
	t.Helper()
	src, err := os.ReadFile(filepath.Join(fixtures.Must(t, fixtures.Harness), "node_modules/@deepseek-ai", pkg, "lib/index.js"))
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func crlf(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) }

func TestStripUndoesPatch(t *testing.T) {
	for _, pkg := range Packages {
		clean := realModule(t, pkg)
		for form, src := range map[string][]byte{
			"as published":    clean,
			"BOM and CRLF":    append([]byte("\uFEFF"), crlf(clean)...),
			"ends in comment": append(bytes.Clone(clean), "//# sourceMappingURL=index.js.map"...),
		} {
			patched, err := Patch(pkg, false, src)
			if err != nil {
				t.Fatalf("%s, %s: %v", pkg, form, err)
			}
			if before, after := Inspect(src), Inspect(patched); before != Unpatched || after != Patched {
				t.Errorf("%s, %s: went from %s to %s", pkg, form, before, after)
			}
			if !bytes.Equal(Strip(patched), src) {
				t.Errorf("%s, %s: Strip did not give the original", pkg, form)
			}
			if lines, crlfs := bytes.Count(patched, []byte("\n")), bytes.Count(patched, []byte("\r\n")); crlfs != 0 && crlfs != lines {
				t.Errorf("%s, %s: %d of %d lines end in CRLF", pkg, form, crlfs, lines)
			}
		}
	}
}

func TestInspect(t *testing.T) {
	src := realModule(t, "dsh-llm-retry")
	patched, err := Patch("dsh-llm-retry", false, src)
	if err != nil {
		t.Fatal(err)
	}
	with := func(from, to string) []byte { return []byte(strings.Replace(string(patched), from, to, 1)) }
	for name, test := range map[string]struct {
		src  []byte
		want State
	}{
		"converted to CRLF":         {crlf(patched), Patched},
		"edited outside our marks":  {append(with("validateConfig", "check"), "// more\n"...), Patched},
		"another rule set":          {with(ID(), "0123456789ab"), Outdated},
		"helper edited":             {with("return listener;", "return null;"), Altered},
		"one insertion removed":     {with(mark("retryFivePolicy(ctx, "), ""), Altered},
		"helpers cut off":           {patched[:findBlock(patched).start], Altered},
		"compiled without comments": {regexp.MustCompile(`/\*(r5<|>r5)\*/|// dsh-retry-five.*`).ReplaceAll(patched, nil), Built},
		"an older one, compiled":    {append(bytes.Clone(src), "function retryFivePolicy() {}"...), Built},
	} {
		if got := Inspect(test.src); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
	if !bytes.Equal(Strip(crlf(patched)), crlf(src)) {
		t.Error("Strip left something behind after a conversion to CRLF")
	}
}

func TestPatchRefusesTextLikeOurMarks(t *testing.T) {
	if _, err := Patch("dsh-llm-retry", false, append(realModule(t, "dsh-llm-retry"), mark("")...)); err == nil {
		t.Error("patched a module that could not be restored to the byte")
	}
}

func BenchmarkPatch(b *testing.B) {
	for _, pkg := range Packages {
		src := realModule(b, pkg)
		b.Run(pkg, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Patch(pkg, false, src); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
