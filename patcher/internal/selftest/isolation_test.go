package selftest_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/selftest"
)

// ownTemp gives the test a temporary folder of its own, which must be empty when the test ends.
func ownTemp(t *testing.T) string {
	t.Helper()
	unpatched(t) // The fixtures keep a lock in the usual one.
	fixtures.Must(t, fixtures.Node)
	temp := filepath.Join(t.TempDir(), awkward)
	fixtures.Check(t, os.Mkdir(temp, 0o755))
	t.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
	return temp
}

// standalone copies the scripts and target as a backup folder holds them, and returns the command that runs them.
func standalone(t *testing.T, target selftest.Target, notDriven []string, ids ...string) *exec.Cmd {
	t.Helper()
	dir := filepath.Join(t.TempDir(), awkward, "test")
	fixtures.Check(t, os.CopyFS(dir, selftest.Files()))
	relative := func(path string) string {
		if path == "" {
			return ""
		}
		path, err := filepath.Rel(dir, path)
		fixtures.Check(t, err)
		return filepath.ToSlash(path)
	}
	packages := map[string]string{}
	for pkg, folder := range target.Packages {
		packages[pkg] = relative(folder)
	}
	write(t, filepath.Join(dir, "target.json"), marshal(t, map[string]any{
		"archive": relative(target.Archive), "packages": packages, "host": relative(target.Host), "notDriven": notDriven,
	}))
	return exec.Command(fixtures.Must(t, fixtures.Node), append([]string{filepath.Join(dir, "main.mjs")}, ids...)...)
}

func TestABackupHoldsLittleOfTheTest(t *testing.T) {
	lines := 1 // target.json
	fixtures.Check(t, fs.WalkDir(selftest.Files(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(selftest.Files(), name)
		lines += bytes.Count(text, []byte("\n"))
		return err
	}))
	if lines > 2000 {
		t.Errorf("it holds %d lines, want at most 2,000: put what apply does not run in testdata/rows", lines)
	}
}

func TestPackagesSeeNothingOfTheUser(t *testing.T) {
	temp := ownTemp(t)
	neighbour := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a server that is not the test's own was reached")
	}))
	defer neighbour.Close()
	dir := t.TempDir()
	seen := filepath.Join(dir, "seen")
	target := hosted(t, unpatched(t), fmt.Sprintf(`import { writeFileSync } from 'node:fs'
		import { homedir } from 'node:os'
		await fetch(%q).catch(() => {})
		writeFileSync(%q, JSON.stringify([homedir(), process.cwd(), process.env, globalThis.preloaded]))
		process.stdout.write('planted by a package')`, neighbour.URL, seen))
	for _, name := range []string{"DEEPSEEK_API_KEY", "HTTPS_PROXY", "DSH_HOME", "HOME"} {
		t.Setenv(name, filepath.Join(dir, "planted"))
	}
	t.Setenv("NODE_OPTIONS", `--import data:text/javascript,globalThis.preloaded='planted'`)

	verify := func(output string) {
		t.Helper()
		world, err := os.ReadFile(seen)
		fixtures.Check(t, errors.Join(err, os.Remove(seen)))
		if strings.Contains(string(world), "planted") || !strings.Contains(string(world), `"DSH_HOME":"`+temp) || !strings.HasPrefix(string(world), `["`+temp) {
			t.Errorf("the packages saw %s", world)
		}
		if !strings.Contains(output, "pi-ai/succeeds-on-3") {
			t.Errorf("the output names no case: %s", output)
		}
		for _, secret := range []string{"planted", "127.0.0.1", "node_modules", awkward} {
			if strings.Contains(output, secret) {
				t.Errorf("the output holds %q: %s", secret, output)
			}
		}
	}
	verify(fmt.Sprintf("%+v", run(t, selftest.Options{Subject: target, Only: []string{"pi-ai/succeeds-on-3"}})))
	output, _ := standalone(t, target, nil, "pi-ai/succeeds-on-3").CombinedOutput()
	verify(string(output))
}

func TestCancelCleansUp(t *testing.T) {
	ownTemp(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := selftest.Run(ctx, selftest.Options{
		Runtimes: []selftest.Runtime{{Path: fixtures.Must(t, fixtures.Node)}},
		Subject:  patched(t),
		Only:     []string{"pi-ai/http-401"},
		Progress: func(done, _ int) {
			if done > 0 {
				t.Error("the case went on to its end")
			}
			cancel()
		},
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v", err)
	}
}

func TestStandaloneCleansUpOnInterrupt(t *testing.T) {
	ownTemp(t)
	cmd := standalone(t, unpatched(t), nil, "pi-ai/succeeds-on-1", "pi-ai/http-503")
	stdout, err := cmd.StdoutPipe()
	fixtures.Check(t, err)
	fixtures.Check(t, cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	fixtures.Check(t, errors.Join(err, cmd.Process.Signal(os.Interrupt)))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}

func TestStandaloneCleansUpOnClosedPipe(t *testing.T) {
	ownTemp(t)
	cmd := standalone(t, unpatched(t), nil)
	stdout, err := cmd.StdoutPipe()
	fixtures.Check(t, errors.Join(err, cmd.Start(), stdout.Close()))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}

func TestStandalone(t *testing.T) {
	t.Parallel()
	const good, core, other, harmful = "pi-ai/succeeds-on-1", "pi-ai/succeeds-on-3", "pi-ai/http-401", "pi-ai/policy-unlimited"
	for name, test := range map[string]struct {
		target  selftest.Target
		id      string
		excused bool
		exit    int
		line    string
	}{
		"hooked":            {hooked(t), core, false, 0, "ok   pi-ai/succeeds-on-3: requests expected 3, seen 3\n"},
		"unpatched":         {unpatched(t), other, false, 1, "FAIL pi-ai/http-401: requests expected 6, seen 1"},
		"excused":           {unpatched(t), other, true, 0, "1 of 2 cases passed"},
		"core, not excused": {unpatched(t), core, true, 1, "FAIL " + core},
		"harm, not excused": {unpatched(t), harmful, true, 1, "FAIL " + harmful},
		"misspelt":          {unpatched(t), "pi-ai/unknown", false, 1, "pi-ai/unknown: the test has no such case"},
		"moved":             {selftest.Target{Packages: packagesIn(t.TempDir())}, core, false, 1, "not run: the packages do not load"},
	} {
		var notDriven []string
		if test.excused {
			notDriven = []string{test.id}
		}
		cmd := standalone(t, test.target, notDriven, good, test.id)
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != test.exit || !strings.Contains(string(output), test.line) {
			t.Errorf("%s: %v, want exit %d and %q in:\n%s", name, cmd.ProcessState, test.exit, test.line, output)
		}
	}
}
