//go:build linux && more

package dsh_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
	"dsh-retry-five/fixtures/stored"
)

// A patch may be cut short, or a profile may have its own copy of a package. Status
// must then say "in force" just where the real DSH makes six requests.
func TestMoreStatusAgreesAboutPartOfAPatch(t *testing.T) {
	dir := func(root, pkg string) string { return filepath.Join(root, "node_modules/@deepseek-ai", pkg) }
	module := func(root string, i int) string { return filepath.Join(dir(root, fixtures.Packages[i]), "lib/index.js") }
	// A letter says where a module comes from: unpatched, today's patch, or that of the third or fourth release.
	from := map[rune]dshtest.App{'-': unpatched(t)}
	for _, letter := range "t34" {
		from[letter] = dshtest.Install(t, fixtures.V021, t.TempDir())
	}
	from['t'].RetryFive(t, "apply", "--no-test")
	fixtures.Check(t, errors.Join(stored.Third.Patch(from['3'].Root), stored.Fourth.Patch(from['4'].Root)))

	tests := map[string]func(*testing.T){}
	for _, tt := range []struct {
		modules, own   string // own is the profile's package
		plugin, agreed bool   // agreed is whether retries are in force
	}{
		{"t--", "", false, false},
		{"t--", "", true, true},
		{"tt-", "", false, true},
		{"t44", "", false, true},
		{"t33", "", false, true},
		{"tt4", "", false, true},
		{"tt3", "", false, true},
		{"44t", "", false, false},
		{"44-", "", false, false},
		{"44-", "", true, true},
		{"33-", "", true, false},
		{"ttt", "dsh-llm-retry", false, true},
		{"ttt", "dsh-llm-pi-ai", false, true},
		{"ttt", "dsh-agent-loop", false, false},
		{"ttt", "dsh-agent-loop", true, true},
		{"444", "dsh-llm-retry", false, false},
		{"444", "dsh-llm-retry", true, true},
	} {
		tests[fmt.Sprintf("%s, own %q, plugin %t", tt.modules, tt.own, tt.plugin)] = func(t *testing.T) {
			a, u := dshtest.Install(t, fixtures.V021, t.TempDir()), dshtest.NewUser(t)
			for i, letter := range tt.modules {
				fixtures.Check(t, errors.Join(os.Remove(module(a.Root, i)), os.Link(module(from[letter].Root, i), module(a.Root, i))))
			}
			if tt.own != "" {
				fixtures.Check(t, os.CopyFS(dir(filepath.Join(u.Home, "profiles/headless"), tt.own), os.DirFS(dir(from['-'].Root, tt.own))))
			}
			if tt.plugin {
				from['-'].Plugin(t, u, "apply", "--no-test")
			}
			var report struct{ Retries struct{ InForce bool } }
			fixtures.Check(t, json.Unmarshal([]byte(output(t, a, u, "status", "--json")), &report))
			m := dshtest.Serve(t, dshtest.Status(401))
			run := a.Start(t, u, m, "hello")
			_ = run.Cmd.Wait() // The task fails either way.
			if n := len(m.Requests()); report.Retries.InForce != tt.agreed || n != map[bool]int{false: 1, true: 6}[tt.agreed] {
				t.Errorf("status says in force: %t, and dsh sent %d requests\n%s", report.Retries.InForce, n, &run.Stderr)
			}
		}
	}
	dshtest.SideBySide(t, tests)
}
