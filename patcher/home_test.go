package patcher_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher"
)

// wholeOlder is a module that is whole, and not this release's.
const wholeOlder = "export function apply() {}"

func TestAPluginThatIsCutShortIsNotInForce(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	fixtures.Check(d, stored.Second.Plugin(d.home))
	if r := d.status(); r.Retries.By != patcher.ByPlugin {
		t.Errorf("an earlier release's plugin: %+v, %+v", r.Retries, r.Plugin)
	}
	whole, err := stored.Second.PluginCode()
	fixtures.Check(d, err)
	for _, left := range []int{0, len(whole) / 2} {
		d.write(".dsh/retry-five/plugin.mjs", string(whole[:left]))
		d.says(d.status(), patcher.RetriesStale, false, "only part", "apply --route plugin")
		d.expect(d.status(), patcher.PluginIncomplete, false, "incomplete")
	}
	if r := d.apply(viaPlugin).Retries; r.State != patcher.RetriesOn {
		t.Errorf("after apply: %+v", r)
	}
}

func TestOurRowCommentedOut(t *testing.T) {
	for _, keepFolder := range []bool{true, false} {
		d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
		fixtures.Check(d, os.Remove(filepath.Join(d.home, "cordis.patch.yml")))
		d.apply(viaPlugin)
		commented := regexp.MustCompile(`(?m)^.`).ReplaceAllString(d.rows(), "# $0")
		if d.write(".dsh/cordis.patch.yml", commented); !keepFolder {
			fixtures.Check(d, os.RemoveAll(filepath.Join(d.home, "retry-five")))
		}
		if r := d.status(); r.Retries.InForce || !hasNote(r, "config-empty") {
			t.Errorf("no warning: %+v", r.Notes)
		} else if next := r.Retries.Next.EN; !strings.HasPrefix(next, "Add a line") || !strings.Contains(next, "apply") {
			t.Errorf("[] after the row that apply adds would stop DSH: %s", next)
		}
		d.says(d.apply(untested), patcher.RetriesDisabled, false, "DSH does not start with ~/.dsh/cordis.patch.yml", "[]")
		report := d.ok(patcher.Restore(t.Context(), d.root, viaPlugin))
		if d.says(report, patcher.RetriesOn, true, "patched", ""); !report.Changed || d.rows() != commented+"[]\n" {
			t.Errorf("restore left %q", d.rows())
		}
	}
}

func TestAPatchFileThatCannotBeRead(t *testing.T) {
	for why, later := range map[string]string{
		"near line 8": `- { id: a, config: "\ud83d\ude80" }` + "\r\n",
		"1 MiB":       strings.Repeat("# a comment\r\n", 100_000),
	} {
		d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
		d.apply(viaPlugin)
		d.write(".dsh/cordis.patch.yml", d.rows()+later)
		for _, opts := range []patcher.Options{{}, viaPlugin} {
			report := d.ok(patcher.StatusWith(d.root, opts))
			d.says(report, patcher.RetriesUnsure, false, "~/.dsh/cordis.patch.yml cannot be read", "plain YAML")
			d.says(report, patcher.RetriesUnsure, false, why, "plain YAML")
		}
		d.expect(d.ok(patcher.Restore(t.Context(), d.root, viaPlugin)), patcher.PluginAbsent, false)
		if d.rows() != usersRows+later {
			t.Errorf("%s: restore left %.200q", why, d.rows())
		}
	}
}

// addPackage puts the package in a profile, as DSH does, and returns its folder.
func (d desk) addPackage(profile string, on bool) string {
	manifest := `{"dependencies": {"dsh-retry-five": "file:x.tgz"}, "dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "dsh-retry-five"]}}}`
	if !on {
		manifest = strings.Replace(manifest, `, "dsh-retry-five"]`, "]", 1)
	}
	dir := filepath.Join(filepath.Dir(d.write(".dsh/profiles/"+profile+"/package.json", manifest)), "node_modules", "dsh-retry-five")
	fixtures.Check(d, os.RemoveAll(dir))
	fixtures.Check(d, os.CopyFS(dir, os.DirFS(filepath.Join(fixtures.Checkout(), "plugin"))))
	return dir
}

func TestThePackageInAProfile(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	lists := func(report *patcher.Report, by patcher.Provider, note string, on, outdated bool) {
		t.Helper()
		if len(report.Packages) != 1 || report.Retries.By != by || !hasNote(report, note) {
			t.Fatalf("got %+v by %q, with %+v", report.Packages, report.Retries.By, report.Notes)
		}
		if p := report.Packages[0]; p.Profile != "web" || p.On != on || p.Outdated != outdated || p.AtWork != (by == patcher.ByPackage) {
			t.Errorf("got %+v", p)
		}
	}
	d.addPackage("web", false)
	d.says(d.status(), patcher.RetriesDisabled, false, `switched off in profile "web"`, "Plugins page")
	lists(d.status(), "", "package-off", false, false)

	dir := d.addPackage("web", true)
	d.write(".dsh/profiles/desktop/package.json", "{}") // which only an app starts
	d.says(d.status(), patcher.RetriesOn, true, `switched on in profile "web"`, "")
	lists(d.ok(patcher.Restore(t.Context(), d.root, viaPlugin)), patcher.ByPackage, "package", true, false)
	for _, name := range []string{".dsh/profiles/web/cordis.patch.yml", ".dsh/cordis.patch.yml"} {
		d.write(name, "- { id: dsh-retry-five, disabled: true }")
		lists(d.status(), "", "package-off", false, false)
		d.write(name, "[]")
	}

	headless := d.write(".dsh/profiles/headless/package.json", "{}")
	d.says(d.status(), patcher.RetriesOff, false, `on in profile "web", but not in profile "headless"`, "apply --route plugin")
	fixtures.Check(d, os.Remove(headless))

	lists(d.apply(viaPlugin), patcher.ByPlugin, "package", true, false)
	lists(d.apply(untested), patcher.ByPatch, "package", true, false)
	d.ok(patcher.Restore(t.Context(), d.root, viaPlugin))
	d.ok(patcher.Restore(t.Context(), d.root, untested))

	d.rewrite(filepath.Join(dir, "plugin.mjs"), `(?s).+`, wholeOlder)
	d.rewrite(filepath.Join(dir, "package.json"), `"version": "\d+`, `"version": "0`)
	d.says(d.status(), patcher.RetriesStale, true, `an older version of the plugin dsh-retry-five is switched on in profile "web"`, "uninstall")
	lists(d.status(), patcher.ByPackage, "package-outdated", true, true)
	d.rewrite(filepath.Join(dir, "package.json"), `"version": "0`, `"version": "99`)
	lists(d.status(), patcher.ByPackage, "package", true, false)

	fixtures.Check(d, os.RemoveAll(dir))
	d.says(d.status(), patcher.RetriesStale, false, "missing or damaged", "uninstall")
}

func TestDiagnoseNamesOnlyDSHsOwnProfiles(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	d.addPackage("web", true)
	d.addPackage("acme", false)
	found, err := patcher.Diagnose(t.Context(), d.root, "", untested)
	if fixtures.Check(d, err); !strings.Contains(found.Text, "in profile web: on true") || !strings.Contains(found.Text, "in profile …: on false") || strings.Contains(found.Text, "acme") {
		t.Error(found.Text)
	}
}

func TestAHomeThatIsNotThereYet(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	_, err := patcher.Apply(t.Context(), d.root, patcher.Options{Route: patcher.Plugin, Home: filepath.Join(d.dir, "new")})
	d.refused(err, "not-found", "make the folder")
}
