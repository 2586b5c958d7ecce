package patcher_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// A pluginUser has a folder of their own, with a home for the dsh command in it.
type pluginUser struct {
	*testing.T
	dir, home string
}

const usersRows = "# mine\r\n- id: llm-pi-ai\r\n  config: { apiKey: sk-secret }\r\n"

var viaPlugin = patcher.Options{Route: patcher.Plugin, NoTest: true}

func newPluginUser(t *testing.T) pluginUser {
	dir := filepath.Join(t.TempDir(), "张 O'Brien #1")
	u := pluginUser{t, dir, filepath.Join(dir, ".dsh")}
	fixtures.BecomeUser(t, dir)
	t.Setenv(fixtures.ProcVariable, dir)
	u.write(".dsh/profiles/web/package.json", "{}")
	u.write(".dsh/cordis.patch.yml", usersRows)
	return u
}

func (u pluginUser) write(name, data string) string {
	u.Helper()
	name = filepath.Join(u.dir, name)
	fixtures.Check(u, os.MkdirAll(filepath.Dir(name), 0o755))
	fixtures.Check(u, os.WriteFile(name, []byte(data), 0o644))
	return name
}

func (u pluginUser) rows() string {
	u.Helper()
	data, err := os.ReadFile(filepath.Join(u.home, "cordis.patch.yml"))
	fixtures.Check(u, err)
	return string(data)
}

func (u pluginUser) install(sample fixtures.Sample) string {
	u.Helper()
	root := u.TempDir()
	sample.StandIn = true
	fixtures.Check(u, sample.Build(root))
	return root
}

// ok checks that a command has succeeded, with a report that is safe to paste.
func (u pluginUser) ok(report *patcher.Report, err error) *patcher.Report {
	u.Helper()
	fixtures.Check(u, err)
	text, err := json.Marshal(report)
	if fixtures.Check(u, err); strings.Contains(string(text), "Brien") || strings.Contains(string(text), "sk-secret") {
		u.Errorf("the report gives away a path or a credential: %s", text)
	}
	return report
}

// expect checks the plugin's state, and the notes about it, in order.
func (u pluginUser) expect(report *patcher.Report, state patcher.PluginState, inForce bool, notes ...string) {
	u.Helper()
	var got []string
	for _, note := range report.Notes {
		if code, ok := strings.CutPrefix(note.Code, "plugin-"); ok {
			got = append(got, code)
		}
	}
	if p := report.Plugin; p == nil || p.State != state || p.InForce != inForce || !slices.Equal(got, notes) {
		u.Errorf("got %+v with notes %q; want %s, %v, %q", p, got, state, inForce, notes)
	}
}

func (u pluginUser) refused(err error, code, hint string) {
	u.Helper()
	if refusal, ok := errors.AsType[*msg.Refusal](err); !ok || refusal.Code != code || !strings.Contains(refusal.Hint.EN, hint) {
		u.Errorf("got %#v, want %s with %q in its hint", err, code, hint)
	}
}

func TestPluginComesAndGoes(t *testing.T) {
	u, ctx := newPluginUser(t), t.Context()
	root := u.install(fixtures.Sample{Layout: fixtures.NPM})
	u.expect(u.ok(patcher.StatusWith(root, viaPlugin)), patcher.PluginAbsent, false)

	dry := u.ok(patcher.Apply(ctx, root, patcher.Options{Route: patcher.Plugin, DryRun: true}))
	if !strings.Contains(dry.Diff, "+    - id: retry-five") || !strings.Contains(dry.Diff, "+++ b/retry-five/plugin.mjs") || u.rows() != usersRows {
		t.Errorf("the dry run wrote, or showed:\n%s", dry.Diff)
	}

	report := u.ok(patcher.Apply(ctx, root, viaPlugin))
	u.expect(report, patcher.PluginInstalled, true, "restart", "listed")
	if !report.Patched || !report.Changed || report.Route != patcher.Plugin || report.Plugin.Home != "~/.dsh" || !strings.HasPrefix(u.rows(), usersRows) {
		t.Errorf("apply: %+v\n%s", report, u.rows())
	}
	if u.ok(patcher.Apply(ctx, root, viaPlugin)).Changed {
		t.Error("the second apply changed something")
	}

	u.write(".dsh/retry-five/plugin.mjs", wholeOlder)
	report = u.ok(patcher.StatusWith(root, viaPlugin))
	if u.expect(report, patcher.PluginOutdated, true, "outdated"); report.Patched {
		t.Error("an older plugin counts as the current one")
	}
	u.expect(u.ok(patcher.Apply(ctx, root, viaPlugin)), patcher.PluginInstalled, true, "restart", "listed")

	u.write(".dsh/cordis.patch.yml", u.rows()+"- { id: retry-five, disabled: true }\r\n")
	u.expect(u.ok(patcher.StatusWith(root, viaPlugin)), patcher.PluginInstalled, false, "off")
	u.write(".dsh/cordis.patch.yml", strings.Replace(u.rows(), "{ id: retry-five", "{ id: llm-retry", 1))
	u.expect(u.ok(patcher.StatusWith(root, viaPlugin)), patcher.PluginInstalled, false)

	fixtures.Check(u, os.RemoveAll(filepath.Join(u.home, "retry-five")))
	u.expect(u.ok(patcher.StatusWith(root, viaPlugin)), patcher.PluginIncomplete, false, "incomplete")
	report = u.ok(patcher.Restore(ctx, root, viaPlugin))
	if u.expect(report, patcher.PluginAbsent, false); !report.Changed || u.rows() != usersRows+"- { id: llm-retry, disabled: true }\r\n" {
		t.Errorf("restore: %+v\n%s", report, u.rows())
	}
	if u.ok(patcher.Restore(ctx, root, viaPlugin)).Changed {
		t.Error("the second restore changed something")
	}
}

func TestCommandsWithoutThePluginRouteKeepTheirMeaning(t *testing.T) {
	u, ctx := newPluginUser(t), t.Context()
	root, files := u.install(fixtures.Sample{Layout: fixtures.NPM}), patcher.Options{NoTest: true}
	report := u.ok(patcher.Apply(ctx, root, files))
	if report.Plugin != nil || u.rows() != usersRows || !slices.ContainsFunc(report.Notes, func(n patcher.Note) bool { return n.Code == "updates" }) {
		t.Errorf("with no plugin: %+v", report)
	}
	u.expect(u.ok(patcher.Apply(ctx, root, viaPlugin)), patcher.PluginInstalled, true, "aside", "restart", "listed")
	withPlugin := u.rows()

	u.expect(u.ok(patcher.Restore(ctx, root, files)), patcher.PluginInstalled, true, "in-force")
	report = u.ok(patcher.Status(root))
	if u.expect(report, patcher.PluginInstalled, true, "in-force"); report.Patched || report.Route != patcher.Files || u.rows() != withPlugin {
		t.Errorf("status: %+v", report)
	}
	if report = u.ok(patcher.Apply(ctx, root, files)); !report.Changed || report.Route != patcher.Files {
		t.Errorf("apply: %+v", report)
	}
	u.ok(patcher.Restore(ctx, root, viaPlugin))
	if report = u.ok(patcher.Status(root)); !report.Patched || report.Plugin != nil {
		t.Errorf("with the plugin removed: %+v", report)
	}
}

func TestPluginAfterAnUpdate(t *testing.T) {
	u := newPluginUser(t)
	root := u.install(fixtures.Sample{Layout: fixtures.NPM})
	u.ok(patcher.Apply(t.Context(), root, viaPlugin))
	manifest := filepath.Join(root, "node_modules/@deepseek-ai/dsh-llm-pi-ai/package.json")
	fixtures.Check(u, os.WriteFile(manifest, []byte(`{"version":"9.0.0"}`), 0o644))
	u.expect(u.ok(patcher.StatusWith(root, viaPlugin)), patcher.PluginInstalled, true, "unproven")
	u.expect(u.ok(patcher.Status(root)), patcher.PluginInstalled, true, "unproven", "in-force")
	// Only a test that passes clears it.
	d := desk{u, root}
	for _, report := range []*patcher.Report{d.apply(viaPlugin), d.apply(patcher.Options{Route: patcher.Plugin}), d.status()} {
		if d.says(report, patcher.RetriesOn, true, "not yet tested on this version", "apply --route plugin"); !report.Retries.Untested || report.Changed {
			t.Errorf("%+v", report)
		}
	}
}

func TestPluginWithNoInstallToRead(t *testing.T) {
	u, opts := newPluginUser(t), patcher.Options{Route: patcher.Plugin}
	sdk := u.write("venv/lib/python3.12/site-packages/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-x64", "")
	_, err := patcher.Apply(t.Context(), sdk, opts)
	u.refused(err, "home-needed", "--home")
	_, err = patcher.Apply(t.Context(), filepath.Join(u.dir, "typo"), patcher.Options{Route: patcher.Plugin, Home: u.home})
	u.refused(err, "not-found", "")

	for root, home := range map[string]string{sdk: u.home, u.write("DSH.AppImage", ""): "", u.write("app/resources/app.asar", "cut"): ""} {
		opts.Home = home
		report := u.ok(patcher.Apply(t.Context(), root, opts))
		if !report.Patched || report.Test.Outcome != "not-run" || len(report.Modules) > 0 {
			t.Errorf("%s: %+v", root, report)
		}
		_, err := patcher.Test(t.Context(), root, opts)
		u.refused(err, "test-not-run", "give an install")
		if u.ok(patcher.Restore(t.Context(), root, opts)); u.rows() != usersRows {
			t.Errorf("%s: restore left %q", root, u.rows())
		}
	}
}

func TestPluginMakesAnAppsHomeAndKeepsAGivenOne(t *testing.T) {
	u, ctx := newPluginUser(t), t.Context()
	root := u.install(fixtures.Sample{Pinned: true, Platform: "windows"})
	_, err := patcher.Apply(ctx, root, patcher.Options{NoTest: true})
	if u.refused(err, "archive-pinned", "apply --route plugin"); !patcher.PluginSolves(err) {
		t.Error("PluginSolves says no")
	}
	report := u.ok(patcher.Apply(ctx, root, viaPlugin))
	if !strings.HasSuffix(report.Plugin.Home, "/dsh-desktop/harness") || !hasNote(report, "home-unused") || u.rows() != usersRows {
		t.Errorf("%+v, %+v", report.Plugin, report.Notes)
	}
	u.expect(u.ok(patcher.Status(root)), patcher.PluginInstalled, true, "in-force")

	given := viaPlugin
	given.Home = t.TempDir()
	u.ok(patcher.Apply(ctx, root, given))
	u.ok(patcher.Restore(ctx, root, given))
	if left, err := fs.ReadDir(os.DirFS(given.Home), "."); err != nil || len(left) > 0 {
		t.Errorf("the home holds %v, %v", left, err)
	}
}

func TestPluginStandsAsideForAnOlderPatch(t *testing.T) {
	fixtures.NeedsDownload(t)
	root := t.TempDir()
	if err := errors.Join(fixtures.Sample{Release: fixtures.V021, Layout: fixtures.NPM}.Build(root), stored.First.Patch(root)); err != nil {
		t.Fatal(err)
	}
	u := newPluginUser(t)
	u.expect(u.ok(patcher.Apply(t.Context(), root, viaPlugin)), patcher.PluginInstalled, true, "aside-outdated", "restart", "listed")
}

// oneCase returns a Node on which the behaviour test has one case, which fails unless our code works.
func oneCase(t *testing.T) string {
	return fixtures.Must(t, func() (string, error) { return fixtures.FewCases(t.TempDir(), "pi-ai/http-401") })
}

func TestTheBehaviourTestGatesThePlugin(t *testing.T) {
	node, root := oneCase(t), t.TempDir()
	err := fixtures.Sample{Layout: fixtures.NPM, Runnable: true}.Build(root)
	u, opts := newPluginUser(t), patcher.Options{Route: patcher.Plugin, Node: node}
	fixtures.Check(u, err)
	_, err = patcher.Test(t.Context(), root, opts)
	u.refused(err, "test-not-run", "apply --route plugin")

	// It was installed on another version, with which this one shares the home.
	other := desk{u, u.install(fixtures.Sample{Layout: fixtures.NPM})}
	other.rewrite(filepath.Join(other.root, "node_modules/@deepseek-ai/dsh-llm-pi-ai/package.json"), `0\.1\.0`, "9.0.0")
	other.apply(viaPlugin)
	if report := u.ok(patcher.Apply(t.Context(), root, opts)); report.Changed || report.Test == nil || report.Test.Outcome != "passed" ||
		report.Test.Subject.EN != "the dsh command with harness 0.1.0-rc.8" {
		t.Errorf("%+v", report.Test)
	}
	other.says(other.status(), patcher.RetriesOn, true, "plugin", "")

	// With no patch, Test takes the plugin by itself. A failure is held against that code, on that version.
	d := desk{u, root}
	u.write(".dsh/retry-five/plugin.mjs", wholeOlder)
	_, err = patcher.Test(t.Context(), root, patcher.Options{Node: node})
	u.refused(err, "test-failed", "apply --route plugin")
	d.says(d.status(), patcher.RetriesUnsure, false, "has failed the behaviour test", "newest")
	other.says(other.status(), patcher.RetriesStale, true, "another version", "apply")
	if report := d.apply(viaPlugin); hasNote(report, "plugin-failed") {
		t.Errorf("the new code is blamed: %+v", report.Notes)
	}

	// Test runs the code that is installed, and a patch in the install does not cover for it.
	u.ok(patcher.Apply(t.Context(), root, patcher.Options{NoTest: true}))
	u.write(".dsh/retry-five/plugin.mjs", wholeOlder)
	report, err := patcher.Test(t.Context(), root, opts)
	u.refused(err, "test-failed", "--route plugin")
	desk{u, root}.says(report, patcher.RetriesOn, true, "patched", "")
}

// spoilRetry gives llm-retry a list of its own to go by, as an update might. It returns the way back.
func (d desk) spoilRetry() (mend func()) {
	const list = `["SERVER", "RATE_LIMIT", "TIMEOUT", "TRANSPORT", "EMPTY_RESPONSE"]`
	d.rewrite(moduleIn(d.root, 2), `policy\.retryableCodes\.includes`, list+".includes")
	return func() { d.rewrite(moduleIn(d.root, 2), regexp.QuoteMeta(list), "policy.retryableCodes") }
}

func TestApplyRecordsAFailedTestOfThePlugin(t *testing.T) {
	node, root := oneCase(t), t.TempDir()
	err := fixtures.Sample{Layout: fixtures.NPM, Runnable: true}.Build(root)
	d, opts := desk{newPluginUser(t), root}, patcher.Options{Route: patcher.Plugin, Node: node}
	fixtures.Check(d, err)
	before := fixtures.Snapshot(t, d.home)
	d.apply(viaPlugin)
	d.rewrite(filepath.Join(root, "node_modules/@deepseek-ai/dsh-llm-pi-ai/package.json"), `0\.1\.0`, "9.0.0")
	mend := d.spoilRetry()
	_, err = patcher.Apply(t.Context(), root, opts)
	d.refused(err, "test-failed", "diagnose")
	d.expect(d.apply(viaPlugin), patcher.PluginInstalled, false, "failed")

	const failures = ".dsh/retry-five-failed.json"
	record, err := os.ReadFile(filepath.Join(d.dir, failures))
	fixtures.Check(d, err)
	mend()
	d.apply(opts)
	d.expect(d.status(), patcher.PluginInstalled, true, "in-force")

	d.write(failures, string(record))
	d.ok(patcher.Restore(t.Context(), root, viaPlugin))
	fixtures.Snapshot(t, d.home).MustEqual(t, "the home", before)
}

func TestTestTakesThePackageWhereThatIsAllThereIs(t *testing.T) {
	node, root := oneCase(t), t.TempDir()
	err := fixtures.Sample{Layout: fixtures.NPM, Runnable: true}.Build(root)
	d := desk{newPluginUser(t), root}
	fixtures.Check(d, err)
	d.addPackage("web", false)
	_, err = patcher.Test(t.Context(), root, patcher.Options{Node: node})
	d.refused(err, "test-not-run", "status")
	d.addPackage("web", true)
	before := fixtures.Snapshot(t, d.home)

	// A failure is recorded until a test passes.
	mend := d.spoilRetry()
	_, err = patcher.Test(t.Context(), root, patcher.Options{Node: node})
	d.refused(err, "test-failed", "plugin's newest version in DSH")
	d.says(d.status(), patcher.RetriesUnsure, false, `plugin dsh-retry-five in profile "web" has failed`, "newest")
	mend()
	d.says(d.ok(patcher.Test(t.Context(), root, patcher.Options{Node: node})), patcher.RetriesOn, true, `switched on in profile "web"`, "")
	fixtures.Snapshot(t, d.home).MustEqual(t, "the home", before)
}

// Without --home, the next step would put the plugin or the patience in another home.
func TestNextStepKeepsTheHome(t *testing.T) {
	u := newPluginUser(t)
	opts := patcher.Options{Route: patcher.Plugin, Home: t.TempDir()}
	fixtures.Check(u, os.WriteFile(filepath.Join(opts.Home, "retry-five.json"), nil, 0o644))
	report := u.ok(patcher.StatusWith(u.install(fixtures.Sample{Layout: fixtures.NPM}), opts))
	unusable := report.Notes[slices.IndexFunc(report.Notes, func(n patcher.Note) bool { return n.Code == "patience-unusable" })]
	for _, next := range []msg.Text{report.Retries.Next, unusable.Text} {
		if !strings.Contains(next.EN, "--home") || !strings.Contains(next.ZH, "--home") {
			t.Errorf("the next step is %q", next)
		}
	}
}
