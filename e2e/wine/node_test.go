//go:build wine && linux

package wine

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

// testBehaviour runs apply with its behaviour test, on Windows' Node and the packages of the Windows dsh.
func (m *machine) testBehaviour(t *testing.T) {
	node := m.folder(t, "我的 Node")
	fixtures.Check(t, fixtures.LinkTree(filepath.Dir(fixtures.Must(t, fixtures.WindowsNode)), node))
	harness := filepath.Join(fixtures.Must(t, fixtures.WindowsTree), "node_modules")
	fill := func(app string) error {
		modules := filepath.Join(app, "node_modules")
		return cmp.Or(os.RemoveAll(modules), fixtures.LinkCode(harness, modules))
	}
	// To pack takes long, so two routes share an app.
	for layout, routes := range map[fixtures.Layout][]string{fixtures.Packed: {"archive", "hook"}, fixtures.Loose: {"files"}} {
		root := m.install(t, fixtures.Sample{Layout: layout, Host: true, Edit: fill})
		for _, route := range routes {
			t.Run(route, func(t *testing.T) {
				m.applyTested(t, root, route, node)
				m.expect(t, outcome{Changed: true, Route: route}, "restore", m.windowsPath(root))
			})
		}
	}
}

// applyTested wants every case to pass on the Node in that folder, and no temporary file to stay.
func (m *machine) applyTested(t *testing.T, root, route, node string) {
	t.Helper()
	temp, longAgo := m.folder(t, "临时 文件"), time.Unix(1e9, 0)
	fixtures.Check(t, os.Chtimes(temp, longAgo, longAgo))
	cmd := m.typed(t, `set "TMP=%OUR_TEMP%" & "%PROGRAM%" --json apply "%DSH%" --route `+route, root)
	cmd.Env = append(cmd.Env, "WINEPATH="+m.windowsPath(node), "OUR_TEMP="+m.windowsPath(temp))
	apply := start(t, cmd)
	apply.expect(t, outcome{Patched: true, Changed: true, Route: route})

	var report struct {
		Test struct {
			Outcome, Reason, Runtime string
			Cases, NotCovered        []struct{}
			NotDriven, Missing       []string
		}
	}
	apply.decode(t, &report)
	test := report.Test
	t.Logf("%d cases on %s", len(test.Cases), test.Runtime)
	leftOut := len(test.NotDriven) + len(test.Missing) + len(test.NotCovered)
	if test.Outcome != "passed" || !strings.HasPrefix(test.Runtime, "node 24.") || leftOut > 0 {
		t.Errorf("want every case to pass, and got %+v", test)
	}

	info, err := os.Stat(temp)
	fixtures.Check(t, err)
	if info.ModTime().Equal(longAgo) {
		t.Error("the test did not use the temporary folder that it was given")
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("the temporary folder still holds %v (%v)", left, err)
	}
}
