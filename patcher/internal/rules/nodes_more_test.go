//go:build more

package rules_test

import (
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/generations"
	"dsh-retry-five/patcher/internal/selftest"
)

// Nodes differ in their fetch, and the patch and the plugin watch that with the same code.
// So one of the two is enough, on one release, with the shipped rows and those of the wire.
func TestMoreOtherNodesPassAtTheFirstTry(t *testing.T) {
	t.Parallel()
	rows := fstest.MapFS{}
	for _, name := range []string{"wire", "actors", "protocols", "server", "websocket"} {
		code, err := fs.ReadFile(os.DirFS("../selftest/testdata/rows"), name+".mjs")
		fixtures.Check(t, err)
		rows[name+".mjs"] = &fstest.MapFile{Data: code}
	}
	subject := patchedTarget(t, buildGeneration(t, generations.Generation{Base: fixtures.V021}))
	for name, node := range map[string]func() (string, error){"22": fixtures.Node22, "26": fixtures.Node26} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			passesWith(t, selftest.Options{Runtimes: []selftest.Runtime{{Path: fixtures.Must(t, node)}}, Subject: subject, Rows: rows, Only: chosenCases()})
		})
	}
}
