package jscheck_test

import (
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/jscheck"
)

func asIs(token string) string { return token }

const streams = `$_.models.streamSimple($$$)`

func TestSearchGivesTheLinesOfMatches(t *testing.T) {
	src := "let a: number\r\n\r\nx.models.streamSimple()\r\n" + strings.Repeat("f()\r\n", 20) + "y.models['streamSimple'](1)"
	lines, excerpts, err := jscheck.Search("x.ts", []byte(src), streams, asIs)
	if err != nil || !slices.Equal(lines, []int{3, 24}) || len(excerpts) != 2 || !strings.Contains(excerpts[1].Code, `> y.models["streamSimple"](1);`) {
		t.Errorf("got %v, %+v, %v", lines, excerpts, err)
	}
	if _, _, err := jscheck.Search("x.js", []byte("let let"), streams, asIs); err == nil {
		t.Error("a module that does not parse was searched")
	}
	if lines, excerpts, err := jscheck.Search("x.js", nil, streams, asIs); len(lines)+len(excerpts) > 0 || err != nil {
		t.Errorf("in an empty module: %v, %v, %v", lines, excerpts, err)
	}
}

func TestSearchFindsTheNearestCodeInAMinifiedModule(t *testing.T) {
	noise := strings.Repeat("a.models.get(1);b.stream(2);", 30)
	for changed, want := range map[string]string{
		"s.models.streamPlain(m)":  "s.models.streamPlain(m)",
		"s.catalog.streamSimple()": "s.catalog.streamSimple()",
		"(0,streamSimple)(m)":      "streamSimple)(m)",
	} {
		src := noise + "\nclass Adapter{async*run(s){" + noise + "yield*" + changed + ";" + noise + "}}" + noise
		lines, excerpts, err := jscheck.Search("x.js", []byte(src), streams, asIs)
		if err != nil || len(lines) > 0 || len(excerpts) == 0 || len(excerpts) > 4 {
			t.Fatalf("got %v, %+v, %v", lines, excerpts, err)
		}
		_, marked, _ := strings.Cut(excerpts[0].Code, "\n> ")
		marked, _, _ = strings.Cut(marked, "\n")
		if excerpts[0].Line != 2 || !strings.Contains(marked, want) || !strings.HasPrefix(excerpts[0].Code, "  class Adapter {\n    async *run(s) {\n  ...\n") {
			t.Errorf("line %d:\n%s", excerpts[0].Line, excerpts[0].Code)
		}
	}
}

func TestSearchShowsOnlyWhatShowReturnsAndLittleOfIt(t *testing.T) {
	src := "x.models.other(/* secret */ 'secret', `secret ${secret} secret`, tag`secret`, /secret/, 77, { secret }, " + strings.Repeat("more,", 5000) + "0) // secret"
	_, excerpts, err := jscheck.Search("x.js", []byte(src), streams, func(token string) string {
		return strings.NewReplacer("secret", "_", "77", "_").Replace(token)
	})
	if err != nil || len(excerpts) != 1 {
		t.Fatalf("got %+v, %v", excerpts, err)
	}
	if code := excerpts[0].Code; strings.Contains(code, "secret") || strings.Contains(code, "77") || !strings.Contains(code, "x.models.other(") || len(code) > 4000 {
		t.Errorf("got %d bytes:\n%s", len(code), code)
	}
}
