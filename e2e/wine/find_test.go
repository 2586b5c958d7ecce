//go:build wine && linux

package wine

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
)

// testFind runs with no ROOT, so it must have the machine to itself.
func (m *machine) testFind(t *testing.T) {
	root, other := m.install(t, fixtures.Sample{}), filepath.Join(m.prefix, "drive_c", "Chat")
	fixtures.Check(t, os.MkdirAll(filepath.Join(other, "resources/app/node_modules"), 0o755))
	reg := func(args ...string) {
		t.Helper()
		_, err := fixtures.Run(m.command(t, "reg", append(args, "/f")...))
		fixtures.Check(t, err)
	}
	const uninstall, guid = `\Software\Microsoft\Windows\CurrentVersion\Uninstall\`, "63aba052-5613-58ee-9049-667734229a73"
	reg("add", "HKCU"+uninstall+"chat", "/v", "InstallLocation", "/d", m.windowsPath(other))
	m.expect(t, refused("not-found"), "status")

	reg("add", "HKCU"+uninstall+guid, "/v", "UninstallString", "/d", `"`+m.windowsPath(root)+`\Uninstall DSH Desktop.exe" /currentuser`)
	m.expect(t, applied, "apply")
	reg("delete", "HKCU"+uninstall+guid)

	reg("add", "HKLM"+uninstall+guid, "/v", "DisplayName", "/d", "DSH Desktop 0.5.0")
	reg("add", `HKLM\Software\`+guid, "/v", "InstallLocation", "/d", m.windowsPath(root))
	m.expect(t, restored, "restore")
	reg("delete", "HKLM"+uninstall+guid)
	m.expect(t, refused("not-found"), "status")

	standin, err := os.ReadFile(m.standin)
	exe := filepath.Join(root, "DSH Desktop.exe")
	fixtures.Check(t, cmp.Or(err, os.WriteFile(exe, standin, 0o755)))
	quit := m.startApp(t, exe)
	m.expect(t, outcome{Exit: 3, Running: true}, "status")
	quit()

	// The stand-in plays Node, running the dsh command that npm has installed.
	prefix := m.install(t, fixtures.Sample{Layout: fixtures.NPM})
	node, script := filepath.Join(other, "node.exe"), filepath.Join(prefix, fixtures.Command)
	fixtures.Check(t, cmp.Or(os.MkdirAll(filepath.Dir(script), 0o755), os.WriteFile(script, nil, 0o644), os.WriteFile(node, standin, 0o755)))
	quit = m.startApp(t, node, script)
	m.expect(t, outcome{Exit: 3, Running: true, Route: "files"}, "status")
	quit()
}
