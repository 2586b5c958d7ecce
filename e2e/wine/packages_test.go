//go:build wine && linux

package wine

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

// testPackages runs the packages' own tests as Windows programs. The prefix has
// no Node, Git or Go, so they run with -short.
func (m *machine) testPackages(t *testing.T) {
	// So many tests and subtests must pass, since a skip would fail nothing.
	for pkg, least := range map[string]int{"internal/cli": 22, "patcher": 75, "patcher/internal/txn": 9} {
		t.Run(path.Base(pkg), func(t *testing.T) {
			t.Parallel()
			// That test is slow under Wine, and the random walk changes layouts too.
			cmd := m.command(t, buildTests(t, pkg), "-test.short", "-test.v", "-test.timeout=20m", "-test.skip=TestUpdateChangesTheLayout")
			cmd.Dir = filepath.Join(fixtures.Checkout(), pkg)
			out, err := fixtures.Run(cmd)
			check(t, err)
			passed := strings.Count(out, "--- PASS")
			if t.Logf("%d passed, %d skipped", passed, strings.Count(out, "--- SKIP")); passed < least {
				t.Errorf("at least %d should pass:\n%s", least, out)
			}
		})
	}
}

// buildTests compiles a package's tests for Windows, with testdata/remove.go among them.
func buildTests(t *testing.T, pkg string) (exe string) {
	t.Helper()
	dir, root := t.TempDir(), fixtures.Checkout()
	exe, overlay := filepath.Join(dir, "tests.exe"), filepath.Join(dir, "overlay.json")
	source, err := os.ReadFile("testdata/remove.go")
	check(t, err)
	added := filepath.Join(dir, "remove.go")
	config, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(root, pkg, "wine_test.go"): added}})
	check(t, cmp.Or(err, os.WriteFile(overlay, config, 0o644),
		os.WriteFile(added, []byte(strings.Replace(string(source), "package main", "package "+path.Base(pkg), 1)), 0o644)))
	goForWindows(t, "test", "-c", "-overlay", overlay, "-ldflags=-checklinkname=0", "-o", exe, "./"+pkg)
	return exe
}

// goForWindows runs a build with the release's settings, so that they share Go's build cache.
func goForWindows(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = fixtures.Checkout()
	cmd.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0", "GOFLAGS=-trimpath")
	_, err := fixtures.Run(cmd)
	check(t, err)
}
