//go:build browser && linux

package dsh_test

import (
	"bufio"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

var screenshots = flag.Bool("screenshots", false, "write the READMEs' pictures into docs/")

// browse opens address in Chromium, and plays there the function that testdata/name exports. That is given args.
func browse(t *testing.T, address, name string, args dshtest.Object) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("install Debian's chromium: %v", err)
	}
	pictures := t.TempDir()
	if *screenshots {
		pictures = filepath.Join(fixtures.Checkout(), "docs")
	}
	testdata := filepath.Join(fixtures.Checkout(), "e2e", "dsh", "testdata")
	// Only this text can import the tools' packages.
	_, err = fixtures.ToolScript(`import { chromium } from 'playwright-core'
		const [web, script, order] = process.argv.slice(1)
		await (await import(web)).browse(chromium, (await import(script)).default, JSON.parse(order))`,
		filepath.Join(testdata, "web.mjs"), filepath.Join(testdata, name),
		dshtest.JSON(dshtest.Object{"executablePath": chromium, "address": address, "pictures": pictures, "args": args}))
	fixtures.Check(t, err)
}

func TestBrowserPluginsPage(t *testing.T) {
	t.Parallel()
	m := dshtest.Serve(t, dshtest.Status(401))
	steps := []string{"before it is added", "once it is added", "while it is off", "when it is on again"}
	address := serveWeb(t, webApp(t), dshtest.NewUser(t), m)
	browse(t, address, "plugins-page.mjs", dshtest.Object{"tgz": releasedPackage(t), "steps": steps})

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

// webApp installs a 0.2.1 that can run "dsh web".
func webApp(t *testing.T) dshtest.App {
	a := dshtest.Install(t, fixtures.V021, t.TempDir())
	// Outside the wheel's executable, not every package that needs this one finds it.
	const picker = "node_modules/@deepseek-ai/dsh-host-directory-picker"
	fixtures.Check(t, fixtures.LinkTree(filepath.Join(a.Root, "node_modules/@deepseek-ai/dsh", picker+"-native", picker), filepath.Join(a.Root, picker)))
	return a
}

// serveWeb runs "dsh web" until the test ends, and returns its address.
func serveWeb(t *testing.T, a dshtest.App, u dshtest.User, m *dshtest.Model) string {
	u.Rows += fmt.Sprintf(webRows, u.Work)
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
