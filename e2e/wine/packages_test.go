//go:build wine && linux

package wine

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

// testPackages runs the packages' own tests as Windows programs. They find
// no Node, Git or Go there, so they run with -short.
func (m *machine) testPackages(t *testing.T) {
	// Wine takes long over each name in a path, so the temporary folder is a short one.
	fixtures.Check(t, os.Mkdir(filepath.Join(m.prefix, "drive_c/t"), 0o755))
	// The first only computes. The second is slow under Wine, and the random walk changes layouts too.
	const skip = "^(TestVerdictOnEveryMix|TestUpdateChangesTheLayout)$"
	// So many tests and subtests must pass, since a skip would fail nothing.
	for pkg, least := range map[string]int{"internal/cli": 22, "patcher": 75, "patcher/internal/txn": 9} {
		t.Run(path.Base(pkg), func(t *testing.T) {
			exe := filepath.Join(t.TempDir(), "tests.exe")
			goForWindows(t, "test", "-c", "-o", exe, "./"+pkg)
			cmd := m.typed(t, `set TMP=C:\t& "%TESTS%" -test.short -test.v -test.timeout=20m "-test.skip=`+skip+`"`, "")
			cmd.Env = append(cmd.Env, "TESTS="+m.windowsPath(exe))
			cmd.Dir = filepath.Join(fixtures.Checkout(), pkg)
			out, err := fixtures.Run(cmd)
			fixtures.Check(t, err)
			passed := strings.Count(out, "--- PASS")
			if t.Logf("%d passed, %d skipped", passed, strings.Count(out, "--- SKIP")); passed < least {
				t.Errorf("at least %d should pass:\n%s", least, out)
			}
		})
	}
}

// goForWindows runs a build with the release's settings, so that they share Go's build cache.
func goForWindows(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = fixtures.Checkout()
	cmd.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false")
	_, err := fixtures.Run(cmd)
	fixtures.Check(t, err)
}
