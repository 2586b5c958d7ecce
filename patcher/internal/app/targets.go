package app

import (
	"encoding/json"
	"io/fs"
	"slices"

	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// Unpatched returns the packages less any patch, for a test of the plugin.
func (a *App) Unpatched() (selftest.Target, error) {
	if a.Install.Checkout {
		built, _, err := a.builtTargets(false)
		return built, err
	}
	_, control := moduleTargets(a, nil)
	return control, nil
}

// editedTargets is [plan.Route.Targets] for a route that edits the modules themselves.
func (a *App) editedTargets(pending bool) (subject, control selftest.Target, err error) {
	var edits []Edit
	if pending {
		edits, err = a.Edits()
	}
	subject, control = moduleTargets(a, edits)
	return subject, control, err
}

// moduleTargets returns the install's modules with the edits, if any, and with no patch.
func moduleTargets(a *App, edits []Edit) (subject, control selftest.Target) {
	subject, control = testTarget(a, a.Install.Path), testTarget(a, a.Install.Path)
	for pkg, module := range testedCopies(a) {
		control.Sources[pkg] = rules.Strip(module.Source)
		if i := slices.IndexFunc(edits, func(e Edit) bool { return e.Path == module.Path }); i >= 0 {
			subject.Sources[pkg] = edits[i].Patched
		}
	}
	return subject, control
}

// testFiles returns the copy of the test for the backup folder, to be run from
// there. It has no control run, so it is told what to excuse.
func testFiles(a *App, host string, notDriven []string) map[string][]byte {
	locate := func(name string) string { return a.backup.From("test", name) }
	target := testTarget(a, locate)
	if host != "" {
		target.Host = locate(host)
	}
	// Neither strings nor embedded files can fail.
	config, _ := json.Marshal(map[string]any{"archive": target.Archive, "packages": target.Packages, "host": target.Host, "notDriven": notDriven})
	files := map[string][]byte{"test/target.json": append(config, '\n')}
	_ = fs.WalkDir(selftest.Files(), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files["test/"+name], _ = fs.ReadFile(selftest.Files(), name)
		}
		return nil
	})
	return files
}

// testedCopies returns the copy of each package that the test loads: the least nested one.
func testedCopies(a *App) map[string]install.Module {
	modules := map[string]install.Module{}
	for _, module := range a.Modules {
		if other, ok := modules[module.Package]; !ok || len(module.Dir) < len(other.Dir) {
			modules[module.Package] = module
		}
	}
	return modules
}

// testTarget describes the packages to the test, with each path spelled by locate.
func testTarget(a *App, locate func(string) string) selftest.Target {
	target := selftest.Target{Packages: map[string]string{}, Sources: map[string][]byte{}}
	if a.listed() {
		target.Archive = locate(a.Install.Archive)
	}
	for pkg, module := range testedCopies(a) {
		target.Packages[pkg] = locate(module.Dir)
	}
	return target
}
