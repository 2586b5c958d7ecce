package hook

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestBlock(t *testing.T) {
	for _, test := range []struct{ before, after string }{
		{"", "export {}\n"},
		{"\uFEFF", "export {}\r\n"},
		{"#!/usr/bin/env node\n", "export {}"},
	} {
		host := test.before + test.after
		hooked := string(AddBlock(AddBlock([]byte(host))))
		added, ok := strings.CutPrefix(strings.TrimSuffix(hooked, test.after), test.before)
		if !ok || strings.ReplaceAll(added, "\r", "") != block || strings.Contains(added, "\r") != strings.Contains(host, "\r") {
			t.Errorf("AddBlock(%q) = %q", host, hooked)
		}
		if got := string(RemoveBlock([]byte(hooked))); got != host || HasBlock([]byte(got)) || !HasBlock([]byte(hooked)) {
			t.Errorf("RemoveBlock gave %q, want %q", got, host)
		}
	}
}

func TestSuffixes(t *testing.T) {
	for _, test := range []struct{ paths, want []string }{
		{
			[]string{"resources/app.asar/node_modules/@s/a/i.js", "resources/app.asar/node_modules/@s/b/i.js"},
			[]string{"/node_modules/@s/a/i.js", "/node_modules/@s/b/i.js"},
		}, {
			[]string{"resources/app.asar/dsh/node_modules/a/i.js", "resources/app.asar/node_modules/.pnpm/@s+b@1 #中/i.js"},
			[]string{"/dsh/node_modules/a/i.js", "/node_modules/.pnpm/@s+b@1%20%23%E4%B8%AD/i.js"},
		},
	} {
		var modules []Module
		for _, path := range test.paths {
			modules = append(modules, Module{Path: path})
		}
		if got := suffixes(modules); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestOnlyOtherCodeMakesTheScriptOutdated(t *testing.T) {
	ours := script
	modules := []Module{{Path: "node_modules/a/i.js", Original: []byte("a"), Patched: []byte("b")}}
	for added, want := range map[string]bool{"// A comment.\n/**\n * Another.\n */\n": true, "more()\n": false} {
		script = append([]byte(added), ours...)
		files, err := Files(modules)
		script = ours
		folder := fstest.MapFS{}
		for name, data := range files {
			folder[name] = &fstest.MapFile{Data: data}
		}
		if copies, current := Served(folder, modules); err != nil || copies == nil || current != want {
			t.Errorf("with %q: served %q, current %t, %v", added, copies, current, err)
		}
	}
}
