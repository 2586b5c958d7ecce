//go:build wine && linux

package wine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

var appliedToFiles = outcome{Patched: true, Changed: true, Route: "files"}

// moduleOf returns the first, second or third module that apply replaces in a loose install.
func moduleOf(root string, i int) string {
	return filepath.Join(root, "resources/app/node_modules/@deepseek-ai", fixtures.Packages[i], "lib/index.js")
}

// scannedApply starts an apply whose last staged file a scanner has open, until letGo.
func (m *machine) scannedApply(t *testing.T, root string) (apply *process, staged string, letGo func()) {
	t.Helper()
	// A staged file lasts only a moment, unless apply has to wait for an earlier one's target.
	goOn := m.startApp(t, m.standin, moduleOf(root, 0))
	hold, letGo := m.startHolder(t, m.standin)
	apply = start(t, m.ours(t, "apply", m.windowsPath(root)))
	staged = moduleOf(root, 2) + ".retry-five-new"
	dshtest.Eventually(t, "apply to stage its files", func() bool { return exists(staged) })
	hold(staged)
	goOn()
	return apply, staged, letGo
}

func (m *machine) testScannerLetsGo(t *testing.T) {
	root := m.install(t, fixtures.Sample{Layout: fixtures.Loose})
	original := snap(t, root)
	apply, staged, letGo := m.scannedApply(t, root)
	time.Sleep(5 * time.Second)
	if !exists(staged) {
		t.Error("the scanner was not in the way")
	}
	letGo()
	apply.expect(t, appliedToFiles)
	m.expect(t, outcome{Changed: true, Route: "files"}, "restore", m.windowsPath(root))
	original.expect(t, root)
}

func (m *machine) testScannerStays(t *testing.T) {
	root := m.install(t, fixtures.Sample{Layout: fixtures.Loose})
	original := snap(t, root)
	apply, staged, letGo := m.scannedApply(t, root)
	apply.expectInUse(t, fixtures.Packages[2])
	// The two modules before it are undone. The staged file alone cannot be removed yet.
	left := snap(t, root)
	delete(left, strings.TrimPrefix(staged, root+"/"))
	fixtures.Contents(left).MustEqual(t, root, fixtures.Contents(original))

	start(t, m.ours(t, "apply", m.windowsPath(root))).expectInUse(t, fixtures.Packages[2])
	letGo()
	m.expect(t, appliedToFiles, "apply", m.windowsPath(root))
	m.expect(t, outcome{Changed: true, Route: "files"}, "restore", m.windowsPath(root))
	original.expect(t, root)
}

// Windows says "access denied" both here and in the next test.
func (m *machine) testModuleHeld(t *testing.T) {
	root := m.install(t, fixtures.Sample{Layout: fixtures.Loose})
	original := snap(t, root)
	defer m.startApp(t, m.standin, moduleOf(root, 2))()
	start(t, m.ours(t, "apply", m.windowsPath(root))).expectInUse(t, fixtures.Packages[2])
	original.expect(t, root)
}

func (m *machine) testModuleReadOnly(t *testing.T) {
	root := m.install(t, fixtures.Sample{Layout: fixtures.Loose})
	original := snap(t, root)
	fixtures.Check(t, os.Chmod(moduleOf(root, 2), 0o444))
	m.expect(t, refused("no-permission"), "apply", m.windowsPath(root))
	original.expect(t, root)
}

// expectInUse wants a refusal that names the package's module and the likely cause, and not the user's rights.
func (p *process) expectInUse(t *testing.T, pkg string) {
	t.Helper()
	p.expect(t, refused("file-in-use"))
	said := p.stdout.String()
	if !strings.Contains(said, "virus scanner") || !strings.Contains(said, pkg+"/lib/index.js ") || strings.Contains(said, "administrator") {
		t.Errorf("the refusal does not name the cause:\n%s", said)
	}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
