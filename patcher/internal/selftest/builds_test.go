package selftest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

const (
	piAi  = "dsh-llm-pi-ai"
	loop  = "dsh-agent-loop"
	retry = "dsh-llm-retry"

	// awkward is a folder name that breaks careless conversions to URLs.
	awkward = "我的 DSH #1 100%25"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	fixtures.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	fixtures.Check(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

// script writes a shell script. Another process does the writing, since a file
// cannot be run while the fork of a parallel test holds it open for that.
func script(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "node")
	fixtures.Check(t, exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, path, text).Run())
	return path
}

// nodeAfter returns a runtime that runs some shell commands and then Node.
func nodeAfter(t *testing.T, commands string) []selftest.Runtime {
	t.Helper()
	return []selftest.Runtime{{Path: script(t, fmt.Sprintf("%s\nexec '%s' \"$@\"", commands, fixtures.Must(t, fixtures.Node)))}}
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	fixtures.Check(t, err)
	return string(text)
}

// packagesIn returns the folders of the three packages in an app.
func packagesIn(app string) map[string]string {
	folders := map[string]string{}
	for _, pkg := range rules.Packages {
		folders[pkg] = filepath.Join(app, "node_modules", "@deepseek-ai", pkg)
	}
	return folders
}

func unpatched(t *testing.T) selftest.Target {
	t.Helper()
	return selftest.Target{Packages: packagesIn(fixtures.Must(t, fixtures.Harness))}
}

func patched(t *testing.T) selftest.Target {
	t.Helper()
	target := unpatched(t)
	sources, err := patchedSources()
	fixtures.Check(t, err)
	target.Sources = maps.Clone(sources)
	return target
}

var patchedSources = sync.OnceValues(func() (map[string][]byte, error) {
	app, err := fixtures.Harness()
	sources := map[string][]byte{}
	for pkg, folder := range packagesIn(app) {
		source, readErr := os.ReadFile(filepath.Join(folder, "lib", "index.js"))
		patched, patchErr := rules.Patch(pkg, false, source)
		sources[pkg], err = patched, errors.Join(err, readErr, patchErr)
	}
	return sources, err
})

// broken returns the patched packages with one piece of text replaced in pkg.
func broken(t *testing.T, pkg, old, replacement string) selftest.Target {
	t.Helper()
	return replaced(t, patched(t), pkg, old, replacement)
}

func replaced(t *testing.T, target selftest.Target, pkg, old, replacement string) selftest.Target {
	t.Helper()
	if target.Sources == nil {
		source, err := os.ReadFile(filepath.Join(target.Packages[pkg], "lib", "index.js"))
		fixtures.Check(t, err)
		target.Sources = map[string][]byte{pkg: source}
	}
	if !bytes.Contains(target.Sources[pkg], []byte(old)) {
		t.Fatalf("%s has no %q to break", pkg, old)
	}
	target.Sources[pkg] = bytes.ReplaceAll(target.Sources[pkg], []byte(old), []byte(replacement))
	return target
}

// overridden returns the patched packages with code that runs after ours, in its scope.
func overridden(t *testing.T, code string) selftest.Target {
	t.Helper()
	return broken(t, loop, "retryFiveStream = ", code+"; retryFiveStream = ")
}

// noGuard is code that leaves every reply unjudged.
const noGuard = "guard = (ctx, agent, request, open) => open()"

// hosted returns target with a host module that holds code.
func hosted(t *testing.T, target selftest.Target, code string) selftest.Target {
	t.Helper()
	target.Host = write(t, filepath.Join(t.TempDir(), awkward, "host.mjs"), code)
	return target
}

// run tests subject against the unpatched packages, unless opts names others.
func run(t *testing.T, opts selftest.Options) selftest.Result {
	t.Helper()
	if opts.Runtimes == nil {
		opts.Runtimes = []selftest.Runtime{{Path: fixtures.Must(t, fixtures.Node)}}
	}
	if opts.Control.Packages == nil {
		opts.Control = unpatched(t)
	}
	result, err := selftest.Run(t.Context(), opts)
	fixtures.Check(t, err)
	return result
}

func wantOutcome(t *testing.T, result selftest.Result, want selftest.Outcome) {
	t.Helper()
	if result.Outcome != want {
		t.Fatalf("outcome is %s, want %s: %+v", result.Outcome, want, result)
	}
}

func withPlugin(target selftest.Target, source string) selftest.Target {
	target.Plugin = []byte(source)
	return target
}
