package selftest_test

import (
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/hook"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// staged returns target with a host module that holds code, and a hook for the modules at paths that is not yet written.
func staged(t *testing.T, target selftest.Target, host, code string, paths map[string]string) selftest.Target {
	t.Helper()
	var modules []hook.Module
	for path, pkg := range paths {
		original, err := os.ReadFile(filepath.Join(unpatched(t).Packages[pkg], "lib", "index.js"))
		fixtures.Check(t, err)
		modules = append(modules, hook.Module{Path: path, Original: original, Patched: patched(t).Sources[pkg]})
	}
	files, err := hook.Files(modules)
	fixtures.Check(t, err)
	target.Host, target.HostSource, target.HookFiles = write(t, host, code), hook.AddBlock([]byte(code)), files
	return target
}

// usualPaths maps the paths of the three modules to their packages.
func usualPaths() map[string]string {
	paths := map[string]string{}
	for _, pkg := range rules.Packages {
		paths["node_modules/@deepseek-ai/"+pkg+"/lib/index.js"] = pkg
	}
	return paths
}

// hooked returns the packages with a hook that is written, as apply leaves them.
func hooked(t *testing.T) selftest.Target {
	t.Helper()
	dir := filepath.Join(t.TempDir(), awkward)
	target := staged(t, unpatched(t), filepath.Join(dir, "host.mjs"), "", usualPaths())
	write(t, target.Host, string(target.HostSource))
	for name, data := range target.HookFiles {
		write(t, filepath.Join(dir, "local-fixes/upstream-retry-five", name), string(data))
	}
	return selftest.Target{Packages: target.Packages, Host: target.Host}
}

func TestHookIsTestedAsTheAppLoadsIt(t *testing.T) {
	fixtures.NeedsDownload(t)
	t.Parallel()
	const nested = "node_modules/other/node_modules/@deepseek-ai/" + retry + "/lib/index.js"
	paths := usualPaths()
	paths[nested] = retry
	sample := fixtures.Sample{Runnable: true, Edit: func(app string) error {
		return fixtures.LinkTree(unpatched(t).Packages[retry], filepath.Join(app, nested, "../.."))
	}}
	dir := filepath.Join(t.TempDir(), awkward)
	fixtures.Check(t, sample.Build(dir))
	archive := filepath.Join(sample.Resources(dir), "app.asar")
	app := selftest.Target{Archive: archive, Packages: packagesIn(archive)}

	for name, test := range map[string]struct {
		node func() (string, error)
		host string
		want selftest.Outcome
	}{
		"with a copy that nothing imports": {fixtures.Node, "", selftest.Passed},
		"on Node 24.9":                     {fixtures.OldNode, "", selftest.Passed},
		"after an import from the archive": {fixtures.Node, "import './app.asar/node_modules/@deepseek-ai/" + loop + "/lib/index.js'", selftest.Failed},
		"under a hook that the app starts later": {fixtures.Node, `import { registerHooks } from 'node:module'
			export const registerHostModuleFallback = () => registerHooks({ load: (url, context, next) =>
				({ ...next(url, context), ...url.includes('/dsh-llm-retry/') && { source: 'export function apply() {}' } }) })`, selftest.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, selftest.Options{
				Runtimes: []selftest.Runtime{{Path: fixtures.Must(t, test.node)}},
				Subject:  staged(t, app, filepath.Join(sample.Resources(dir), "host.mjs"), test.host, paths),
				Control:  app,
				Only:     retried,
			})
			if wantOutcome(t, result, test.want); result.HookOff != (test.want == selftest.Failed) {
				t.Errorf("result is %+v", result)
			}
		})
	}
}
