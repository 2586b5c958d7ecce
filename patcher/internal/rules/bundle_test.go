package rules

import (
	"bytes"
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/jscheck"
)

func TestCommentsAreNoPartOfTheCode(t *testing.T) {
	builtWith := func(pattern, replacement string) []byte {
		code, err := build(func(name string) ([]byte, error) {
			text, err := sources.ReadFile(name)
			return regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)), err
		}, `import "./mount-loop.ts"; export * from "./mount-pi-ai.ts"`, api.BuildOptions{Format: api.FormatESModule})
		fixtures.Check(t, err)
		return code
	}
	code := builtWith(`^`, "")
	if !bytes.Equal(code, builtWith(`(?m)^(\s*(//|/\*\*| \*) )`, "$1 Reworded. ")) ||
		!bytes.Equal(code, builtWith(`maxRetries: 5,\n`, "// A new one.\nmaxRetries: 5, // And another.\n")) {
		t.Error("other comments give other code, which would make every install outdated")
	}
	if bytes.Equal(code, builtWith(`maxRetries: 5`, "maxRetries: 4")) {
		t.Error("a change to the code does not show")
	}
}

func TestTheModulesHaveNoCircle(t *testing.T) {
	names, err := fs.Glob(sources, "js/*.ts")
	fixtures.Check(t, err)
	imports := regexp.MustCompile(`from '\./(.+\.ts)'`)
	reached := map[string]bool{}
	var visit func(chain ...string)
	visit = func(chain ...string) {
		name := chain[len(chain)-1]
		if slices.Index(chain, name) < len(chain)-1 {
			t.Fatal(strings.Join(chain, " imports "))
		}
		if reached[name] {
			return
		}
		reached[name] = true
		text, err := sources.ReadFile("js/" + name)
		fixtures.Check(t, err)
		for _, match := range imports.FindAllSubmatch(text, -1) {
			visit(append(chain, string(match[1]))...)
		}
	}
	for _, name := range []string{"mount-pi-ai.ts", "mount-loop.ts", "mount-retry.ts", "mount-plugin.ts"} {
		visit(name)
	}
	if len(reached) != len(names) {
		t.Errorf("the mounts reach %d of the %d modules", len(reached), len(names))
	}
}

// Patch relies on this, and does not parse the block each time.
func TestEachMountParses(t *testing.T) {
	for _, set := range sets {
		for name, mount := range map[string]func() ([]byte, error){"index.js": set.mount.javascript, "index.ts": set.mount.typescript} {
			code, err := mount()
			fixtures.Check(t, cmp.Or(err, jscheck.Check(name, appendBlock(nil, code))))
		}
	}
}

func TestPluginImportsNothing(t *testing.T) {
	plugin, err := Plugin()
	if found := regexp.MustCompile(`\bimport\b|\brequire\(|@deepseek-ai`).Find(plugin); err != nil || found != nil {
		t.Errorf("the plugin holds %q: %v", found, err)
	}
}
