package patcher_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
)

const disablesRetry = "\uFEFF- id: llm-retry\r\n  disabled: true\r\n"

var untested = patcher.Options{NoTest: true}

// A desk is a user with one install.
type desk struct {
	pluginUser
	root string
}

func newDesk(t *testing.T, sample fixtures.Sample) desk {
	u := newPluginUser(t)
	return desk{u, u.install(sample)}
}

func (d desk) apply(opts patcher.Options) *patcher.Report {
	d.Helper()
	return d.ok(patcher.Apply(d.Context(), d.root, opts))
}

func (d desk) status() *patcher.Report {
	d.Helper()
	return d.ok(patcher.Status(d.root))
}

func moduleIn(app string, pkg int) string {
	return filepath.Join(app, "node_modules", "@deepseek-ai", fixtures.Packages[pkg], "lib", "index.js")
}

// rewrite replaces what expr matches in a file.
func (d desk) rewrite(name, expr, with string) {
	d.Helper()
	data, err := os.ReadFile(name)
	fixtures.Check(d, err)
	changed := regexp.MustCompile(expr).ReplaceAllString(string(data), with)
	if changed == string(data) {
		d.Fatalf("%s has no %s", name, expr)
	}
	fixtures.Check(d, os.Remove(name)) // It may be a hard link.
	fixtures.Check(d, os.WriteFile(name, []byte(changed), 0o644))
}

// says checks a verdict. An empty next means that there must be no next step.
func (d desk) says(report *patcher.Report, state patcher.RetryState, inForce bool, summary, next string) {
	d.Helper()
	r := report.Retries
	if r.State != state || r.InForce != inForce || strings.HasPrefix(r.Summary.EN, "Retries are in force") != inForce ||
		!strings.Contains(r.Summary.EN, summary) || !strings.Contains(r.Next.EN, next) || (next == "") != (r.Next.EN == "") {
		d.Errorf("got %s, %t, %q, %q\nwant %s, %t, %q, %q", r.State, r.InForce, r.Summary.EN, r.Next.EN, state, inForce, summary, next)
	}
	if strings.Contains(r.Summary.ZH+r.Next.ZH, "%!") || strings.HasPrefix(r.Summary.ZH, "重试已生效") != inForce {
		d.Errorf("in Chinese: %q, %q", r.Summary.ZH, r.Next.ZH)
	}
}

func hasNote(report *patcher.Report, code string) bool {
	return slices.ContainsFunc(report.Notes, func(n patcher.Note) bool { return n.Code == code })
}

func TestRetriesFollowApplyAndRestore(t *testing.T) {
	for route, sample := range map[patcher.Route]fixtures.Sample{
		patcher.Archive: {}, patcher.Hook: {Host: true}, patcher.Files: {Layout: fixtures.NPM},
	} {
		t.Run(string(route), func(t *testing.T) {
			d := newDesk(t, sample)
			before := d.status()
			d.says(before, patcher.RetriesOff, false, "not patched", `"dsh-retry-five apply"`)
			if r := before.Retries; len(before.Notes) > 0 || len(r.OtherPlugins) > 0 || !strings.Contains(r.Checked.EN, "none found") {
				t.Errorf("with no other plugin: %v, %+v", before.Notes, r)
			}
			d.says(d.apply(patcher.Options{Route: route, DryRun: true}), patcher.RetriesOff, false, "not patched", "apply")
			d.says(d.apply(patcher.Options{Route: route, NoTest: true}), patcher.RetriesOn, true, "patched", "")
			d.says(d.apply(untested), patcher.RetriesOn, true, "patched", "")
			d.says(d.status(), patcher.RetriesOn, true, "patched", "")
			// Asking about the plugin does not hide the patch.
			d.says(d.ok(patcher.StatusWith(d.root, viaPlugin)), patcher.RetriesOn, true, "patched", "")
			d.says(d.ok(patcher.Restore(t.Context(), d.root, untested)), patcher.RetriesOff, false, "not patched", "apply")
		})
	}
}

func TestRetriesByThePlugin(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	d.says(d.ok(patcher.StatusWith(d.root, viaPlugin)), patcher.RetriesOff, false, "no plugin", "apply --route plugin")
	d.says(d.apply(viaPlugin), patcher.RetriesOn, true, "plugin is installed in ~/.dsh", "")
	report := d.status()
	if d.says(report, patcher.RetriesOn, true, "plugin", ""); report.Patched {
		t.Error("the plugin counts as a patch")
	}
	d.apply(untested)
	d.says(d.ok(patcher.Restore(t.Context(), d.root, untested)), patcher.RetriesOn, true, "plugin", "")

	rows := d.rows()
	d.write(".dsh/cordis.patch.yml", rows+"- { id: retry-five, disabled: true }\n")
	d.says(d.status(), patcher.RetriesDisabled, false, "~/.dsh/cordis.patch.yml disables the plugin", "remove the row")
	d.write(".dsh/cordis.patch.yml", rows+"- { id: llm-retry, disabled: true }\n")
	d.says(d.status(), patcher.RetriesDisabled, false, "disables DSH's llm-retry", "remove the row")
	d.write(".dsh/cordis.patch.yml", rows)

	module := d.write(".dsh/retry-five/plugin.mjs", wholeOlder)
	d.says(d.status(), patcher.RetriesStale, true, "another version", "apply --route plugin")
	fixtures.Check(d, os.Remove(module))
	d.says(d.status(), patcher.RetriesStale, false, "only part", "apply --route plugin")
	d.says(d.ok(patcher.Restore(t.Context(), d.root, viaPlugin)), patcher.RetriesOff, false, "no plugin", "apply --route plugin")
}

func TestRetriesAndTheHome(t *testing.T) {
	const profile, retry, shadow = ".dsh/profiles/web/", "node_modules/@deepseek-ai/dsh-llm-retry/", "node_modules/@deepseek-ai/dsh-agent-loop/"
	for name, tt := range map[string]struct {
		files               map[string]string
		state               patcher.RetryState
		summary, next, note string
		others              []string
	}{
		"disabled": {map[string]string{".dsh/cordis.patch.yml": disablesRetry},
			patcher.RetriesDisabled, "~/.dsh/cordis.patch.yml disables DSH's llm-retry", "remove the row", "retry-disabled", nil},
		"disabled in a profile": {map[string]string{profile + "cordis.patch.yml": disablesRetry},
			patcher.RetriesDisabled, "not in force in every profile", "profiles/web/cordis.patch.yml", "retry-disabled", nil},
		"enabled again by the home": {map[string]string{profile + "cordis.patch.yml": disablesRetry, ".dsh/cordis.patch.yml": "- { id: llm-retry, disabled: false }"},
			patcher.RetriesOn, "patched", "", "updates", nil},
		"replaced": {map[string]string{profile + "node_modules/dsh-llm-retry-any/package.json": "{}", profile + "cordis.patch.yml": disablesRetry},
			patcher.RetriesOverridden, "replaces llm-retry", "Remove that plugin", "plugin-replaces", []string{"dsh-llm-retry-any"}},
		"shadowed": {map[string]string{profile + shadow + "package.json": "{}", profile + shadow + "lib/index.js": ""},
			patcher.RetriesOverridden, `in profile "web" loads in place`, "Remove that copy", "shadowed", nil},
		"with an llm-retry of its own": {map[string]string{profile + retry + "package.json": "{}", profile + retry + "lib/index.js": ""},
			patcher.RetriesOn, "patched", "", "updates", nil},
		"capped": {map[string]string{profile + "node_modules/dsh-reconnect/package.json": "{}"},
			patcher.RetriesOn, "patched", "", "plugin-capped", []string{"dsh-reconnect"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
			for name, data := range tt.files {
				d.write(name, data)
			}
			d.says(d.status(), patcher.RetriesOff, false, "not patched", "apply")
			for _, report := range []*patcher.Report{d.apply(untested), d.status()} {
				d.says(report, tt.state, tt.state == patcher.RetriesOn, tt.summary, tt.next)
				if !report.Patched || !hasNote(report, tt.note) || !slices.Equal(report.Retries.OtherPlugins, tt.others) {
					t.Errorf("got %+v, %q", report, report.Retries.OtherPlugins)
				}
			}
			// The app keeps a home of its own.
			d.root = d.install(fixtures.Sample{})
			if report := d.apply(untested); len(report.Retries.OtherPlugins) > 0 || !report.Retries.InForce {
				t.Errorf("another home has counted: %+v", report.Retries)
			}
		})
	}
}

func TestRetriesWithLessThanThePatch(t *testing.T) {
	patched := func(t *testing.T, route patcher.Route) (desk, string) {
		d := newDesk(t, fixtures.Sample{Layout: fixtures.Loose, Host: true})
		d.apply(patcher.Options{Route: route, NoTest: true})
		return d, filepath.Join(d.root, "resources", "app")
	}
	t.Run("outdated", func(t *testing.T) {
		d, app := patched(t, patcher.Files)
		d.rewrite(moduleIn(app, 1), `rules \w+,`, "rules 000000000000,")
		d.says(d.status(), patcher.RetriesStale, true, "enough of the patch", "apply")
		d.rewrite(moduleIn(app, 0), `rules \w+,`, "rules 000000000000,")
		d.rewrite(moduleIn(app, 2), `rules \w+,`, "rules 000000000000,")
		d.says(d.status(), patcher.RetriesStale, true, "another version of this program", "apply")
	})
	t.Run("partial", func(t *testing.T) {
		d, app := patched(t, patcher.Files)
		d.rewrite(moduleIn(app, 2), `(?s).+`, fixtures.StandIns[2])
		d.says(d.status(), patcher.RetriesStale, true, "enough of the patch", `"dsh-retry-five apply"`)
		d.apply(untested)
		d.rewrite(moduleIn(app, 1), `(?s).+`, fixtures.StandIns[1])
		d.says(d.status(), patcher.RetriesStale, false, "only part", `"dsh-retry-five apply"`)
		d.says(d.apply(viaPlugin), patcher.RetriesOn, true, "plugin", "")
	})
	t.Run("altered", func(t *testing.T) {
		d, app := patched(t, patcher.Files)
		d.rewrite(moduleIn(app, 2), `r5<\*/retryFivePolicy`, "r5<*/retryFiveOther")
		d.says(d.status(), patcher.RetriesBlocked, false, "edited", "put the original file back")
	})
	t.Run("inactive hook", func(t *testing.T) {
		d, app := patched(t, patcher.Hook)
		d.rewrite(moduleIn(app, 1), `^`, "// updated\n")
		d.says(d.status(), patcher.RetriesStale, false, "hook no longer applies", "apply")
		d.says(d.apply(viaPlugin), patcher.RetriesOn, true, "plugin", "")
	})
}

func TestThePluginIsTheNextStepWhereApplyWouldRefuse(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	d.rewrite(moduleIn(d.root, 0), "streamSimple", "streamPlain")
	d.says(d.status(), patcher.RetriesNoFit, false, "rules do not fit", "apply --route plugin")
	d.says(d.apply(viaPlugin), patcher.RetriesOn, true, "plugin", "")

	d.root = d.install(fixtures.Sample{Platform: "windows", Pinned: true})
	d.says(d.status(), patcher.RetriesBlocked, false, "cannot be changed", "apply --route plugin")
}

// age makes every file in dir look written at that distance from now.
func (d desk) age(dir string, by time.Duration) {
	fixtures.Check(d, filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Chtimes(name, time.Time{}, time.Now().Add(by))
	}))
}

// A copy of the test binary stands in for the app, and runs until its input ends.
func init() {
	if os.Getenv("PATCHER_TEST_IDLE") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}
}

func TestRetriesInARunningApp(t *testing.T) {
	sample := fixtures.Sample{Layout: fixtures.Loose, Platform: runtime.GOOS}
	d := newDesk(t, sample)
	self, err := os.Executable()
	fixtures.Check(d, err)
	program, err := os.ReadFile(self)
	fixtures.Check(d, err)
	exe := filepath.Join(d.root, "helper.exe")
	fixtures.Check(d, os.WriteFile(exe, program, 0o755))
	app := exec.Command(exe)
	t.Setenv(fixtures.ProcVariable, "")
	app.Env = append(os.Environ(), "PATCHER_TEST_IDLE=1")
	input, err := app.StdinPipe()
	fixtures.Check(d, err)
	fixtures.Check(d, app.Start())
	defer func() { _, _ = input.Close(), app.Wait() }()
	time.Sleep(50 * time.Millisecond) // Files are dated by a coarser clock than processes.

	d.says(d.apply(untested), patcher.RetriesRestart, false, "running since before", "Quit DSH")
	d.says(d.status(), patcher.RetriesRestart, false, "running since before", "Quit DSH")
	d.says(d.apply(viaPlugin), patcher.RetriesRestart, false, "running since before", "Quit DSH")
	d.age(d.dir, -time.Hour)
	d.says(d.status(), patcher.RetriesOn, true, "plugin", "")
	d.ok(patcher.Restore(t.Context(), d.root, viaPlugin))
	d.age(sample.Resources(d.root), time.Hour)
	d.says(d.status(), patcher.RetriesUnsure, false, "may have been started before", "Quit DSH")
	d.age(sample.Resources(d.root), -time.Hour)
	d.says(d.status(), patcher.RetriesOn, true, "patched", "")
	d.says(d.ok(patcher.Restore(t.Context(), d.root, untested)), patcher.RetriesOff, false, "keeps the code", "apply")
	d.says(d.apply(viaPlugin), patcher.RetriesRestart, false, "may not have loaded it", "Quit DSH")

	// The card's switch acts at once, so nothing says to quit.
	d.ok(patcher.Restore(t.Context(), d.root, viaPlugin))
	d.addPackage("web", false)
	report := d.ok(patcher.StatusWith(d.root, patcher.Options{Home: d.home}))
	if d.says(report, patcher.RetriesDisabled, false, "switched off", "Switch it on"); !report.Running || hasNote(report, "app-running") {
		t.Errorf("running is %t, with %+v", report.Running, report.Notes)
	}
}

func TestRetriesInACheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out what needs Git")
	}
	u := newPluginUser(t)
	d := desk{u, filepath.Join(u.dir, "harness")}
	sources := []string{"llm/llm-pi-ai/src/adapter.ts", "core/agent-loop/src/agent.ts", "llm/llm-retry/src/index.ts"}
	for i, name := range sources {
		d.write("harness/packages/"+name, fixtures.StandIns[i])
	}
	for _, args := range []string{"init", "add .", "-c user.name=x -c user.email=x@example.com commit -m sources"} {
		_, err := fixtures.Run(exec.Command("git", append([]string{"-C", d.root}, strings.Fields(args)...)...))
		fixtures.Check(d, err)
	}
	build := func() {
		for _, name := range sources {
			source, err := os.ReadFile(filepath.Join(d.root, "packages", name))
			fixtures.Check(d, err)
			d.write(filepath.Join("harness/packages", name, "../../lib/index.js"), string(source))
		}
	}

	build()
	d.says(d.status(), patcher.RetriesOff, false, "not patched", "apply")
	d.says(d.apply(untested), patcher.RetriesRebuild, false, "not yet rebuilt", "pnpm run build")
	build()
	d.says(d.status(), patcher.RetriesOn, true, "patched", "")
	d.age(filepath.Join(d.root, "packages/core/agent-loop/lib"), -time.Hour)
	d.says(d.status(), patcher.RetriesRebuild, false, "build is older", "pnpm run build")
	d.says(d.ok(patcher.Restore(t.Context(), d.root, untested)), patcher.RetriesRebuild, true, "the build still is", "pnpm run build")
}
