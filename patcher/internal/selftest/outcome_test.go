package selftest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/selftest"
)

// quick is a case that needs no wait.
var quick = []string{"pi-ai/succeeds-on-1"}

// without returns a host module that makes packages absent.
func without(pkgs ...string) string {
	return fmt.Sprintf(`import { registerHooks } from 'node:module'
		registerHooks({ resolve: (name, context, next) => next(%q.split(' ').includes(name) ? name + '-absent' : name, context) })`,
		strings.Join(pkgs, " "))
}

func wantReason(t *testing.T, result selftest.Result, want string) {
	t.Helper()
	if !strings.Contains(result.Reason.EN, want) || result.Reason.ZH == "" {
		t.Errorf("reason is %+v, want %q in it", result.Reason, want)
	}
}

func TestPackagesThatLoadOnlyUnpatchedFail(t *testing.T) {
	t.Parallel()
	subject := broken(t, retry, "import { randomUUID }", "import { planted, randomUUID }")
	result := run(t, selftest.Options{Subject: subject, Only: quick})
	wantOutcome(t, result, selftest.Failed)
	wantReason(t, result, "load unpatched, but not patched (SyntaxError)")
}

func TestPackagesThatNeverLoadAreNotRun(t *testing.T) {
	t.Parallel()
	missing := selftest.Target{Packages: packagesIn(t.TempDir())}
	result := run(t, selftest.Options{Subject: missing, Control: missing})
	wantOutcome(t, result, selftest.NotRun)
	wantReason(t, result, "even unpatched (Error ENOENT)")
}

func TestUndrivableCoreIsNotRun(t *testing.T) {
	t.Parallel()
	// pi-ai speaks a protocol that the server does not, while the other adapter passes.
	const otherProtocol = `const { fetch } = globalThis
		globalThis.fetch = (url, init) => fetch(new Headers(init.headers).has('x-deepseek-harness-user-id') ? url : new URL('/v9', url), init)`
	result := run(t, selftest.Options{
		Subject: hosted(t, patched(t), otherProtocol),
		Control: hosted(t, unpatched(t), otherProtocol),
		Only:    []string{"pi-ai/succeeds-on-1", "deepseek/succeeds-on-3"},
	})
	wantOutcome(t, result, selftest.NotRun)
	wantReason(t, result, "cannot drive")
	if len(result.Cases) != 1 || !slices.Equal(result.NotDriven, quick) {
		t.Errorf("result is %+v", result)
	}
}

func TestAbsentPackageDoesNotFailAGoodPatch(t *testing.T) {
	t.Parallel()
	absent, ids := []string{"@deepseek-ai/dsh-compaction-basic", "@deepseek-ai/dsh-llm-deepseek"}, []string{"pi-ai/overflow-compacted", "deepseek/http-401"}
	result := run(t, selftest.Options{
		Subject: hosted(t, patched(t), without(absent...)),
		Control: hosted(t, unpatched(t), without(absent...)),
		Only:    slices.Concat(ids, quick),
	})
	wantOutcome(t, result, selftest.Passed)
	slices.Sort(result.Lacks)
	if len(result.Cases) != 1 || !slices.Equal(result.NotDriven, ids) || !slices.Equal(result.Lacks, []string{absent[0] + "-absent", absent[1] + "-absent"}) {
		t.Errorf("result is %+v", result)
	}
}

func TestMissingPackageIsNamed(t *testing.T) {
	t.Parallel()
	// The loop imports the first as it loads, and pi-ai the second at its first request.
	for pkg, reason := range map[string]string{"@deepseek-ai/dsh-session": "cannot load", "openai": "cannot drive"} {
		result := run(t, selftest.Options{Subject: hosted(t, patched(t), without(pkg)), Control: hosted(t, unpatched(t), without(pkg)), Only: quick})
		wantOutcome(t, result, selftest.NotRun)
		wantReason(t, result, reason)
		if !strings.Contains(result.Reason.EN, "lacks "+pkg) || !strings.Contains(result.Reason.ZH, "缺少 "+pkg) {
			t.Errorf("the reason does not name %s: %+v", pkg, result.Reason)
		}
	}
}

func TestMissingCommonJSPackageIsNamed(t *testing.T) {
	t.Parallel()
	target := hosted(t, unpatched(t), "process.getBuiltinModule('module').createRequire(import.meta.url)('absent/file.js')")
	wantReason(t, run(t, selftest.Options{Subject: target, Control: target, Only: quick}), "(the install lacks absent)")
}

func TestMissingLayerIsNamedAndFailsNothing(t *testing.T) {
	t.Parallel()
	// Without the guard, the tool runs on what is left of the cut call, as it does unpatched.
	guarded := []string{"pi-ai/cut-call", "pi-ai/blank-after-tool"}
	opts := selftest.Options{Subject: overridden(t, noGuard), Only: slices.Concat(guarded, quick)}
	result := run(t, opts)
	wantOutcome(t, result, selftest.Passed)
	if !slices.Equal(result.Missing, []string{"guard"}) || !slices.Equal(result.NotDriven, guarded) || len(result.Cases) != 1 {
		t.Errorf("result is %+v", result)
	}
	opts.Strict = true
	wantOutcome(t, run(t, opts), selftest.Failed)
}

const runTools = "await executeToolCalls(this.loopCtx, turn, step, toolCalls, signal, () => {}); "

// Each fault is the release's own, so the control fails too.
func TestHarmFailsWhateverTheControlSays(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ pkg, old, replacement, id string }{
		"the SDK retries too": {piAi, "maxRetries: 0", "maxRetries: 3", "pi-ai/http-503"},
		"a tool runs twice":   {loop, "const { concluded } =", runTools + "const { concluded } =", "deepseek/tool-runs-once"},
		"a request follows a cancel": {retry, "clearTimeout(timer);",
			"clearTimeout(timer); setTimeout(() => fetch(globalThis.lastURL, { method: 'POST', body: '{}' }).catch(() => {}), 1000);", "pi-ai/cancel-in-wait"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const remember = `process.getBuiltinModule('diagnostics_channel').subscribe('undici:request:create',
				({ request }) => { globalThis.lastURL = request.origin + request.path })`
			build := func(target selftest.Target) selftest.Target {
				return hosted(t, replaced(t, target, test.pkg, test.old, test.replacement), remember)
			}
			result := run(t, selftest.Options{Subject: build(patched(t)), Control: build(unpatched(t)), Only: append([]string{test.id}, quick...)})
			wantOutcome(t, result, selftest.Failed)
			if len(result.Cases) != 2 {
				t.Errorf("result is %+v", result)
			}
		})
	}
}

func TestLinkedAndProfileCopiesFindTheirDependencies(t *testing.T) {
	t.Parallel()
	subject, elsewhere := patched(t), packagesIn(filepath.Join(t.TempDir(), awkward))
	fixtures.Check(t, os.CopyFS(elsewhere[retry], os.DirFS(subject.Packages[retry])))
	fixtures.Check(t, os.Symlink(subject.Packages[loop], elsewhere[loop]))
	subject.Packages[retry], subject.Packages[loop] = elsewhere[retry], elsewhere[loop]
	wantOutcome(t, run(t, selftest.Options{Subject: subject, Only: []string{"pi-ai/succeeds-on-3"}}), selftest.Passed)
}

func TestUnknownCaseIsNotRun(t *testing.T) {
	t.Parallel()
	result := run(t, selftest.Options{Subject: patched(t), Only: []string{"pi-ai/unknown"}})
	wantOutcome(t, result, selftest.NotRun)
	wantReason(t, result, "no such case")
}

func TestFirstUsableRuntimeWins(t *testing.T) {
	t.Parallel()
	posing := func(guard, field, version string) string {
		const pose = `set -- --import 'data:text/javascript,Object.defineProperty(process.versions,%q,{value:%q})' "$@"`
		return nodeAfter(t, guard+"\n"+fmt.Sprintf(pose, field, version))[0].Path
	}
	app := posing(`[ "$ELECTRON_RUN_AS_NODE" = 1 ] || exit`, "electron", "43.0.0")
	unusable := []selftest.Runtime{{Path: filepath.Join(t.TempDir(), "absent")}, {Path: posing("", "node", "22.18.0")}, {Path: app}}

	result := run(t, selftest.Options{Runtimes: unusable, Subject: patched(t), Only: quick})
	wantOutcome(t, result, selftest.NotRun)
	wantReason(t, result, "no Node 22.19")

	result = run(t, selftest.Options{Runtimes: append(unusable, selftest.Runtime{Path: app, Electron: true}), Subject: patched(t), Only: quick})
	wantOutcome(t, result, selftest.Passed)
	if !strings.HasPrefix(result.Runtime, "electron 43.0.0 (node ") {
		t.Errorf("runtime is %q", result.Runtime)
	}
}
