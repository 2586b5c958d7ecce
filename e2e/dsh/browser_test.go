//go:build browser && linux

package dsh_test

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

var screenshots = flag.Bool("screenshots", false, "write the READMEs' pictures of the card into docs/")

func TestThePluginsPage(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("install Debian's chromium: %v", err)
	}
	script, err := os.ReadFile("testdata/plugins-page.mjs")
	fixtures.Check(t, err)
	pictures := t.TempDir()
	if *screenshots {
		pictures = filepath.Join(fixtures.Checkout(), "docs")
	}

	m := dshtest.Serve(t, dshtest.Status(401))
	steps := []string{"before it is added", "once it is added", "while it is off", "when it is on again"}
	_, err = fixtures.ToolScript(string(script), append([]string{chromium, serveWeb(t, m), releasedPackage(t), pictures}, steps...)...)
	fixtures.Check(t, err)

	// A request holds the whole conversation, so it belongs to the last step that it names.
	have := make([]int, len(steps))
	for _, body := range m.Requests() {
		for i, step := range slices.Backward(steps) {
			if strings.Contains(body, step) {
				have[i]++
				break
			}
		}
	}
	if want := []int{1, 6, 1, 6}; !slices.Equal(have, want) {
		t.Errorf("%v requests, want %v, at the steps %q", have, want, steps)
	}
}

// webRows keeps the Plugins page from asking public registries, and gives the
// user a workspace. client-hmr reloads the page whenever another test links the
// same files, and the wheel lacks a package of office-to-pdf.
const webRows = `- { id: ui-plugin-manager, config: { registryProbeEnabled: false } }
- { id: plugin-manager, config: { fallbackRegistries: [] } }
- { id: workspace-controller, config: { documentsDirectory: %q } }
- { id: client-hmr, disabled: true }
- { id: office-to-pdf, disabled: true }
`

// serveWeb runs 0.2.1's "dsh web" until the test ends, and returns its address.
func serveWeb(t *testing.T, m *dshtest.Model) string {
	a, u := dshtest.Install(t, fixtures.V021, t.TempDir()), dshtest.NewUser(t)
	u.Rows = fmt.Sprintf(webRows, u.Work)
	// Outside the wheel's executable, not every package that needs this one finds it.
	const picker = "node_modules/@deepseek-ai/dsh-host-directory-picker"
	fixtures.Check(t, fixtures.LinkTree(filepath.Join(a.Root, "node_modules/@deepseek-ai/dsh", picker+"-native", picker), filepath.Join(a.Root, picker)))

	cmd := a.Profile(t, u, m.URL, "web", "--host", "127.0.0.1", "--port", "0", "--no-open")
	givePnpm(t, u, cmd)
	cmd.Stderr = t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	fixtures.Check(t, err)
	fixtures.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's end cancels it.
	line, err := bufio.NewReader(stdout).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
	if !ok {
		t.Fatalf("dsh web printed %q: %v", line, err)
	}
	return address
}
