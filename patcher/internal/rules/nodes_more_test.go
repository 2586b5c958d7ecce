//go:build more

package rules_test

import (
	"io/fs"
	"os"
	"slices"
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
	for _, name := range []string{"wire", "connections", "tls", "actors", "protocols", "server", "websocket"} {
		code, err := fs.ReadFile(os.DirFS("../selftest/testdata/rows"), name+".mjs")
		fixtures.Check(t, err)
		rows[name+".mjs"] = &fstest.MapFile{Data: code}
	}
	subject := patchedTarget(t, buildGeneration(t, generations.Generation{Base: fixtures.V021}))
	// Each is here for a fault of its own, so the case for that must be among those that ran.
	for name, node := range map[string]struct {
		path  func() (string, error)
		fault string
	}{
		"22": {fixtures.Node22, "deepseek/stop-after-collection"},
		"26": {fixtures.Node26, "deepseek/damaged-record"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runtimes := []selftest.Runtime{{Path: fixtures.Must(t, node.path)}}
			ran := passesWith(t, selftest.Options{Runtimes: runtimes, Subject: subject, Rows: rows, Only: chosenCases()})
			if *casesFlag == "" && !slices.ContainsFunc(ran, func(c selftest.Case) bool { return c.ID == node.fault }) {
				t.Errorf("%s did not run", node.fault)
			}
		})
	}
}
