package selftest_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/selftest"
)

type entry = map[string]any

// pack writes an archive by hand, since the official packer refuses odd names.
// A string is a file's content, and an entry goes into the header as it is.
func pack(t *testing.T, archive string, files map[string]any) {
	t.Helper()
	root, data := entry{}, ""
	for path, file := range files {
		names, folder := strings.Split(path, "/"), root
		for _, name := range names[:len(names)-1] {
			if folder[name] == nil {
				folder[name] = entry{"files": entry{}}
			}
			folder = folder[name].(entry)["files"].(entry)
		}
		if content, ok := file.(string); ok {
			file = entry{"offset": strconv.Itoa(len(data)), "size": len(content)}
			data += content
		}
		folder[names[len(names)-1]] = file
	}
	write(t, archive, fixtures.Frame(marshal(t, entry{"files": root}), data))
}

func TestArchiveLayouts(t *testing.T) {
	for name, node := range map[string]func() (string, error){"current": fixtures.Node, "24.9": fixtures.OldNode} {
		t.Run(name, func(t *testing.T) { testArchiveLayouts(t, fixtures.Must(t, node)) })
	}
}

func testArchiveLayouts(t *testing.T, node string) {
	temp := ownTemp(t) // An entry that got out of the run's folder would be left here.
	const store = "node_modules/.pnpm/loop@1/node_modules/"
	const own = store + "@deepseek-ai/" + loop
	dir := t.TempDir()
	archive, seen := filepath.Join(dir, awkward, "app.asar"), filepath.Join(dir, "seen")
	exports := func(value string) string { return "module.exports = " + strconv.Quote(value) }

	write(t, filepath.Join(archive+".unpacked", "node_modules/native-linux/addon"), "unpacked")
	write(t, filepath.Join(temp, "node_modules/above/index.js"), exports("found above the archive"))
	t.Cleanup(func() { fixtures.Check(t, os.RemoveAll(filepath.Join(temp, "node_modules"))) })
	pack(t, archive, map[string]any{
		"node_modules/@deepseek-ai/" + piAi + "/lib/index.js":  "",
		"node_modules/@deepseek-ai/" + retry + "/lib/index.js": "",
		"node_modules/@deepseek-ai/" + loop:                    entry{"link": own},

		own + "/package.json": `{"type": "module"}`,
		own + "/lib/index.js": `import { writeFileSync } from 'node:fs'
			import sibling from 'sibling'
			import nested from 'nested'
			import native from 'native'
			import linked from './linked.cjs'
			const above = await import('above').then(module => module.default, () => 'refused')
			writeFileSync(` + strconv.Quote(seen) + `, [sibling, nested, native, linked, above].join())`,
		own + "/lib/linked.cjs":                   entry{"link": "shared/说明.cjs"},
		"shared/说明.cjs":                           exports("linked"),
		own + "/node_modules/nested/index.js":     "const deep = require('deep'); module.exports = deep",
		own + "/node_modules/nested/package.json": `{"dependencies": {"deep": "1"}}`,
		"node_modules/deep/index.js":              exports("nested"),
		"node_modules/nested/index.js":            exports("hoisted"),

		store + "sibling":                  entry{"link": "packages/sibling"},
		"packages/sibling/index.js":        "module.exports = require('required')",
		"node_modules/required/index.js":   exports("required"),
		"node_modules/native/package.json": `{"optionalDependencies": {"native-linux": "1", "native-win32": "1"}}`,
		"node_modules/native/index.js":     "module.exports = require('fs').readFileSync(__dirname + '/../native-linux/addon', 'utf8')",
		"node_modules/native-linux/addon":  entry{"unpacked": true, "size": 8},
		"node_modules/native-linux/absent": entry{"unpacked": true, "size": 8},

		"node_modules/required/../../../../escaped": "out by dots",
		"node_modules/required/odd": entry{"files": entry{
			"../../../../../escaped": entry{"offset": "0", "size": 1},
			"junk":                   nil,
			"out":                    entry{"link": "../.."},
			"ring":                   entry{"link": "node_modules/required/odd/ring"},
			"up":                     entry{"link": "node_modules/required"},
		}},
	})

	target := selftest.Target{Archive: archive, Packages: packagesIn(archive)}
	result := run(t, selftest.Options{Runtimes: []selftest.Runtime{{Path: node}}, Subject: target, Control: target, Only: quick})
	wantOutcome(t, result, selftest.NotRun)
	wantReason(t, result, "cannot drive")
	got, err := os.ReadFile(seen)
	if want := "required,nested,unpacked,linked,refused"; string(got) != want {
		t.Errorf("the package saw %q (%v), want %q", got, err, want)
	}
}
