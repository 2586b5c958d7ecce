package hook_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/hook"
)

const (
	all  = "patched patched patched"
	none = "plain plain plain"
)

// otherHook returns code that registers a load hook, which gives module b the source in expression.
func otherHook(expression string) string {
	return `process.getBuiltinModule('node:module').registerHooks({ load(url, context, next) {
		const loaded = next(url, context)
		return url.endsWith('/b/index.mjs') ? { ...loaded, source: ` + expression + ` } : loaded
	} })`
}

func TestAllOrNone(t *testing.T) {
	const edit, replace = "loaded.source + '\\n// theirs'", `"export default 'plain'"`
	for name, node := range map[string]func() (string, error){"current": fixtures.Node, "24.9": fixtures.OldNode} {
		for _, test := range []struct{ name, host, early, want, warning string }{
			{name: "nothing else", want: all},
			{name: "a harmless import", host: "import './early.mjs'", want: all},
			{name: "an import that loads one", host: "import './early.mjs'", early: "import 'b'", want: none, warning: "loaded before the hook"},
			{name: "an earlier hook edits one", host: "import './early.mjs'", early: otherHook(edit), want: none, warning: "another hook"},
			{name: "a later hook edits one", host: otherHook(edit), want: all},
			{name: "a later hook replaces one", host: otherHook(replace), want: none, warning: "another hook"},
		} {
			t.Run(name+"/"+test.name, func(t *testing.T) {
				dir := app(t, map[string]string{"host.mjs": string(hook.AddBlock([]byte(test.host))), "early.mjs": test.early})
				var stderr strings.Builder
				cmd := exec.Command(fixtures.Must(t, node), filepath.Join(dir, "start.mjs"))
				cmd.Stderr = &stderr
				got, err := cmd.Output()
				if err != nil || strings.TrimSpace(string(got)) != test.want {
					t.Errorf("the app loaded %q (%v), want %q", got, err, test.want)
				}
				if warnings := stderr.String(); !strings.Contains(warnings, test.warning) || strings.Count(warnings, "\n") != min(len(test.warning), 1) {
					t.Errorf("it warned %q, want %q once", warnings, test.warning)
				}
			})
		}
	}
}

// app writes files, three modules and their hook, and a start.mjs that prints what each module exports.
func app(t *testing.T, files map[string]string) string {
	t.Helper()
	files["start.mjs"] = `import './host.mjs'
		const states = []
		for (const name of 'abc') states.push((await import(name)).default)
		console.log(...states)`
	var modules []hook.Module
	for _, name := range []string{"a", "b", "c"} {
		source := func(state string) []byte { return fmt.Appendf(nil, "export default '%s' // %s", state, name) }
		module := hook.Module{Path: "node_modules/" + name + "/index.mjs", Original: source("plain"), Patched: source("patched")}
		files[module.Path], files["node_modules/"+name+"/package.json"] = string(module.Original), `{"main": "index.mjs"}`
		modules = append(modules, module)
	}
	ours, err := hook.Files(modules)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range ours {
		files["local-fixes/upstream-retry-five/"+name] = string(data)
	}
	dir := filepath.Join(t.TempDir(), "我的 DSH #1")
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
