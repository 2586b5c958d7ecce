package patcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/patcher"
)

type texts = map[string]string

const (
	webRows     = ".dsh/profiles/web/cordis.patch.yml"
	webManifest = ".dsh/profiles/web/package.json"
	webMarket   = ".dsh/profiles/web/.dsh-market/state.json"
	webPackages = ".dsh/profiles/web/node_modules/"
)

// withBundle gives the profile web our package, and after it one whose own rows disable llm-retry.
func withBundle(more texts) texts {
	more[webManifest] = `{"dsh": {"profile": {"bundles": ["dsh-retry-five", "dsh-model-retry"]}}}`
	more[webPackages+"dsh-model-retry/package.json"] = `{"dsh": {"bundle": {"patch": ["a.yml", "./b.yml"]}}}`
	more[webPackages+"dsh-model-retry/a.yml"] = "[]"
	more[webPackages+"dsh-model-retry/b.yml"] = disablesRetry
	return more
}

func TestWhatSwitchesRetriesOff(t *testing.T) {
	const setting = "- { id: llm-retry, config: { maxRetries: 10 } }\n"
	const ours = webPackages + "dsh-retry-five/"
	for name, tt := range map[string]struct {
		files         texts
		note, summary string // no note means that retries stay in force
	}{
		"a setting":               {texts{webRows: setting}, "retry-misconfigured", webRows + " gives DSH's llm-retry a setting"},
		"a setting that is empty": {texts{webRows: setting, ".dsh/cordis.patch.yml": "- { id: llm-retry, config: {} }"}, "", ""},
		"a bundle":                {withBundle(texts{}), "plugin-replaces", `dsh-model-retry in profile "web" replaces`},
		"a bundle overruled":      {withBundle(texts{webRows: "- { id: llm-retry, disabled: false }"}), "", ""},
		"a bundle switched off":   {withBundle(texts{webMarket: `{"disabled": ["dsh-model-retry"]}`}), "", ""},
		"the card":                {texts{webMarket: `{"disabled": ["dsh-retry-five"]}`}, "package-off", "switched off"},
		"the card's older key":    {texts{webMarket: `{"disabledSkins": ["dsh-retry-five"]}`}, "package-off", "switched off"},
		"the newer key wins":      {texts{webMarket: `{"disabled": [], "disabledSkins": ["dsh-retry-five"]}`}, "", ""},
		"our rows are empty":      {texts{ours + "cordis.patch.yml": ""}, "package-incomplete", "damaged"},
		"a BOM in our manifest": {
			texts{ours + "package.json": "\uFEFF" + `{"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}`}, "package-incomplete", "damaged",
		},
		"a BOM":                {texts{webManifest: "\uFEFF{}"}, "config-broken", webManifest + `, since it is saved as "UTF-8 with BOM"`},
		"a comment":            {texts{webManifest: "{} // mine"}, "config-broken", webManifest + ", since it is not valid JSON"},
		"a repeated key":       {texts{webRows: "- id: a\r\n  config:\r\n    x: 1\r\n    x: 2\r\n"}, "config-broken", webRows + ", since line 4"},
		"an app's own profile": {texts{".dsh/profiles/desktop/package.json": "{,}", ".dsh/profiles/desktop/cordis.patch.yml": setting}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
			d.addPackage("web", true)
			for name, data := range tt.files {
				d.write(name, data)
			}
			report := d.status()
			if r := report.Retries; r.InForce != (tt.note == "") || !r.InForce && !hasNote(report, tt.note) || !strings.Contains(r.Summary.EN, tt.summary) {
				t.Errorf("got %q, with %+v", r.Summary.EN, report.Notes)
			}
		})
	}
}

func TestTheProfileThatAnAppHasChosen(t *testing.T) {
	for product, selection := range map[string]func(d desk, appData string) string{
		"dsh-desktop-next": func(d desk, _ string) string { return filepath.Join(d.home, "desktop-next.json") },
		"dsh-plugin-desktop": func(_ desk, appData string) string {
			return filepath.Join(appData, "DSH Desktop/profile-selection/state.json")
		},
	} {
		d := newDesk(t, fixtures.Sample{Layout: fixtures.Loose})
		d.rewrite(filepath.Join(d.root, "resources/app/package.json"), `"dsh-desktop"`, `"`+product+`"`)
		d.addPackage("desktop", true)
		d.says(d.status(), patcher.RetriesOn, true, `switched on in profile "desktop"`, "")

		appData, err := os.UserConfigDir()
		fixtures.Check(d, err)
		file, err := filepath.Rel(d.dir, selection(d, appData))
		fixtures.Check(d, err)
		d.write(file, `{"version": 2, "active": "web"}`)
		d.says(d.status(), patcher.RetriesOff, false, "not patched", "apply")
		d.addPackage("web", true)
		d.says(d.status(), patcher.RetriesOn, true, `switched on in profile "web"`, "")
	}
}

func TestProvidersThatAskForMore(t *testing.T) {
	const relays = "- id: llm-pi-ai\r\n  config:\r\n    providers:\r\n" +
		"      中转: { retryPolicy: &more { mode: normal, maxRetries: 10 } }\r\n" +
		"      five: { retryPolicy: { mode: normal, maxRetries: 5 } }\r\n" +
		"      relay.example.com: { retryPolicy: *more }\r\n"
	for _, tt := range []struct {
		files texts
		want  []string
	}{
		{texts{}, nil},
		{texts{".dsh/cordis.patch.yml": relays}, []string{"中转", "…"}},
		{texts{".dsh/cordis.patch.yml": "[]", webRows: relays}, []string{"中转", "…"}},
		{texts{webRows: relays}, nil}, // The home's row takes its place.
		{texts{webRows: "- { id: llm-deepseek, config: { retryPolicy: { mode: always } } }"}, []string{"deepseek-official"}},
		{texts{webRows: "- { id: llm-deepseek, disabled: true, config: { retryPolicy: { mode: always } } }"}, nil},
		{texts{".dsh/settings.yaml": "\uFEFFllm-pi-ai: { providers: { old: { retryPolicy: { mode: always } } } }"}, []string{"old"}},
	} {
		d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
		for name, data := range tt.files {
			d.write(name, data)
		}
		for _, report := range []*patcher.Report{d.status(), d.apply(untested), d.apply(viaPlugin)} {
			if got := report.Retries.CappedProviders; !slices.Equal(got, tt.want) || hasNote(report, "provider-capped") != (got != nil) {
				t.Errorf("%q: got %q, want %q, with %+v", tt.files, got, tt.want, report.Notes)
			}
		}
	}
}

func TestAProvidersOwnLongerWaitsAreNamed(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	d.write(".dsh/cordis.patch.yml", "- id: llm-pi-ai\n  config:\n    providers:\n"+
		"      slow: { retryPolicy: { mode: normal, backoff: { initialDelayMs: 30000, maxDelayMs: 300000 } } }\n"+
		"      quick: { retryPolicy: { mode: normal, backoff: { initialDelayMs: 100, maxDelayMs: 300000 } } }\n"+
		"      relay.example.com: { retryPolicy: { mode: normal, backoff: { initialDelayMs: 501 } } }\n")
	setting, err := patcher.Patience(d.root, patcher.Options{})
	if fixtures.Check(t, err); len(setting.Notes) != 1 {
		t.Fatalf("patience has the notes %+v", setting.Notes)
	}
	for _, said := range []string{d.apply(viaPlugin).Retries.Waits.EN, setting.Notes[0].Text.EN} {
		if !strings.Contains(said, "longer backoff: slow, …") {
			t.Errorf("got %q", said)
		}
	}
}

func TestStatusSaysHowLongAnOutageIsBridged(t *testing.T) {
	for name, install := range map[string]struct{ older, current func(desk) }{
		"the patch": {
			func(d desk) { fixtures.Check(d, stored.Third.Patch(d.root)) },
			func(d desk) { d.apply(untested) },
		},
		"the plugin": {func(d desk) { fixtures.Check(d, stored.Third.Plugin(d.home)) }, func(d desk) { d.apply(viaPlugin) }},
		"the package": {
			func(d desk) {
				dir := d.addPackage("web", true)
				fixtures.Check(d, os.RemoveAll(dir))
				fixtures.Check(d, stored.Third.Package(dir))
			},
			func(d desk) { d.addPackage("web", true) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			fixtures.Check(t, fixtures.Sample{Release: fixtures.V021, Layout: fixtures.NPM}.Build(root))
			d := desk{newPluginUser(t), root}
			waits := func(minutes int, words string, notes ...string) {
				t.Helper()
				report := d.status()
				var got []string
				for _, note := range report.Notes {
					if strings.HasPrefix(note.Code, "patience-") {
						got = append(got, note.Code)
					}
				}
				r := report.Retries
				if !r.InForce || r.PatienceMinutes != minutes || !strings.Contains(r.Waits.EN, words) || !slices.Equal(got, notes) {
					t.Errorf("got %+v, with %q", r, got)
				}
			}
			install.older(d)
			waits(0, " seconds")
			d.write(".dsh/retry-five.json", "\uFEFF{\r\n  \"patienceMinutes\": 10\r\n}\r\n")
			waits(0, " seconds", "patience-ignored")
			install.current(d)
			waits(10, "10 minutes")
			d.write(".dsh/retry-five.json", `{"patienceMinutes": "10"}`)
			waits(0, " seconds", "patience-unusable")
		})
	}
}

func TestStatusTellsOfATaskThatWasNotRetried(t *testing.T) {
	t.Run("the plugin", func(t *testing.T) { tellsOfALostTask(t, viaPlugin, "plugin") })
	t.Run("the patch", func(t *testing.T) { tellsOfALostTask(t, untested, "patched") })
}

func tellsOfALostTask(t *testing.T, opts patcher.Options, summary string) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	d.apply(opts)
	rows := d.write(".dsh/profiles/web/cordis.patch.yml", "[]\n")
	failed := time.Now().Add(10 * time.Second) // later than the plugin, by any file system's clock
	log := d.write(".dsh/sessions/g/a/session.v4.jsonl", fmt.Sprintf(`{"type":"session","version":4}
{"type":"turn/end","time":%d,"data":{"reason":{"kind":"error","error":{"code":"AUTH","status":401}}}}
`, failed.UnixMilli()))
	fixtures.Check(t, os.Chtimes(log, failed, failed))

	report := d.status()
	if r := report.Retries; !r.InForce || !hasNote(report, "lost-unprotected") || !strings.Contains(r.Summary.EN, failed.Format("15:04")) ||
		!strings.Contains(r.Next.EN, "/retries in a conversation that already has a message") {
		t.Errorf("got %+v, with %+v", r, report.Notes)
	}
	for _, note := range report.Notes {
		if strings.Contains(note.Text.EN, "in force") || strings.Contains(note.Text.ZH, "已生效") {
			t.Errorf("a note contradicts the first line: %q", note.Text)
		}
	}

	mended := failed.Add(time.Second)
	fixtures.Check(t, os.Chtimes(rows, mended, mended))
	d.says(d.status(), patcher.RetriesOn, true, summary, "")
}
