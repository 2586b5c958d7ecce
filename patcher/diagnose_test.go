package patcher_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
)

// private is what the tests plant, and no diagnosis may repeat.
var private = []string{"Brien", "张", "sk-secret", "alice", "hunter", "corp", "10.1.2.3", "8443", "AKIA", "ghp_", "divorce", "离婚"}

// diagnose checks that the diagnosis has each of wanted, and nothing private.
func (d desk) diagnose(opts patcher.Options, wanted ...string) string {
	d.Helper()
	diagnosis, err := patcher.Diagnose(d.Context(), d.root, "1.2.3", opts)
	fixtures.Check(d, err)
	for _, want := range append(wanted, "dsh-retry-five 1.2.3", runtime.GOOS+"/"+runtime.GOARCH) {
		if !strings.Contains(diagnosis.Text, want) {
			d.Errorf("no %q in:\n%s", want, diagnosis.Text)
		}
	}
	for _, secret := range append([]string{d.Name(), "://"}, private...) {
		// A sum may have any digits.
		for line := range strings.Lines(diagnosis.Text + diagnosis.Send.EN) {
			if line, _, _ = strings.Cut(line, "SHA-256"); strings.Contains(line, secret) && !strings.HasPrefix(line, "dsh-retry-five 1.2.3") {
				d.Errorf("it gives away %q: %s", secret, line)
			}
		}
	}
	if len(diagnosis.Text) > 32<<10 || !strings.Contains(diagnosis.Send.EN, "whoever supplied") {
		d.Errorf("%d bytes, and %q", len(diagnosis.Text), diagnosis.Send.EN)
	}
	return diagnosis.Text
}

func TestDiagnoseDescribesAnInstall(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Platform: "windows", Version: "2.0.1"})
	wanted := []string{"platform windows", "Desktop 2.0.1, harness 0.1.0-rc.8", "resources/app.asar/node_modules/@deepseek-ai/dsh-agent-loop/lib/index.js, packed true",
		"rule record-origin: 1 match, on line 3", "rule guard-stream: 1 match, on line 3", "rule one-policy: 1 match, on line 2"}
	d.diagnose(untested, append(wanted, "retries: off")...)
	d.apply(untested)
	d.diagnose(untested, append(wanted, "retries: on", "route archive, backup ok")...)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := patcher.Diagnose(ctx, d.root, "", untested)
	d.refused(err, "interrupted", "")
}

func TestDiagnoseShowsTheNearestCodeAndNothingPrivate(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM, Edit: func(app string) error {
		return fixtures.LinkTree(filepath.Join(app, "node_modules"), filepath.Join(app, "dsh", "node_modules", "alice-project", "node_modules"))
	}})
	d.rewrite(moduleIn(d.root, 2), `(?s).+`, `import key from "/home/alice/key.js"
export default function (ctx) {
  // I want a divorce
  const settings = { /* alice */ url: "https://llm.corp.example:8443/v1", 'hunter-two': 'hunter', port: 8443, host: "10.1.2.3" }
  const keys = { AKIAIOSFODNN7EXAMPLE: /sk-secret/, ghp_a1B2c3D4e5: "alice/notes", 我想离婚: 'say "divorce"' }
  ctx.on("agent/request-failed", event => log(event, `+"`C:\\\\Users\\\\alice ${keys} wants a divorce`"+`))
}`)
	d.rewrite(moduleIn(d.root, 1), `return this`, `call?.stream("alice") ?? this.loopCtx.llm.stream("alice"); return this`)
	d.rewrite(moduleIn(d.root, 0), `\{\}, \{\}`, "arguments, {}")
	d.rewrite(filepath.Join(moduleIn(d.root, 0), "../../package.json"), `0\.1\.0-rc\.8`, "0.1.0-alice.10.1.2.3")
	d.write(".dsh/profiles/alice/node_modules/@corp/dsh-reconnect/package.json", "{}")
	d.write(".dsh/profiles/alice/cordis.patch.yml", disablesRetry)

	d.diagnose(untested, "apply would refuse: no-fit", "retry-disabled", "other retry plugins: dsh-reconnect", "dsh-llm-pi-ai 0.1.0…",
		"rule one-policy: 0 matches", "nearest code, line 6:", `>   ctx.on("agent/request-failed", (event) => log(event, `,
		"rule guard-stream: 2 matches", "rule record-origin: 1 match of $_.models.streamSimple($$$), which cannot be wrapped", "dsh/node_modules/…/node_modules")
	_, err := patcher.Apply(t.Context(), d.root, untested)
	d.refused(err, "no-fit", "dsh-retry-five diagnose")

	d.rewrite(moduleIn(d.root, 2), `(?s).+`, "\nmy divorce, alice")
	d.diagnose(untested, "does not parse at line 2")
}

func TestTheNearestCodeInARealReleaseIsWhereTheRuleBelongs(t *testing.T) {
	fixtures.NeedsDownload(t)
	for _, minify := range []bool{false, true} {
		t.Run(fmt.Sprint("minified ", minify), func(t *testing.T) {
			root := t.TempDir()
			err := fixtures.Sample{Layout: fixtures.NPM, Release: fixtures.V021}.Build(root)
			d := desk{newPluginUser(t), root}
			fixtures.Check(d, err)
			for pkg, change := range [][2]string{{`models\.streamSimple`, "models.streamPlain"}, {`llm\.stream\(request`, "llm.open(request"}, {"agent/request-error", "step/request-failed"}} {
				d.rewrite(moduleIn(root, pkg), change[0], change[1])
				if minify {
					source, err := os.ReadFile(moduleIn(root, pkg))
					fixtures.Check(d, err)
					code := api.Transform(string(source), api.TransformOptions{MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true, Format: api.FormatESModule}).Code
					fixtures.Check(d, os.WriteFile(moduleIn(root, pkg), code, 0o644))
				}
			}
			text := d.diagnose(untested, "async *streamWithSnapshot(", "async step(")
			for _, want := range []string{`.models.streamPlain(`, `this.loopCtx.llm.open(`, `.on("step/request-failed", (`} {
				if !regexp.MustCompile(`(?m)^ +>.*` + regexp.QuoteMeta(want)).MatchString(text) {
					t.Errorf("no marked line has %s:\n%s", want, text)
				}
			}
		})
	}
}

func TestDiagnoseWorksWhereOthersRefuse(t *testing.T) {
	t.Run("no install", func(t *testing.T) {
		u := newPluginUser(t)
		desk{u, u.dir}.diagnose(untested, "install: not-found (path given: true)")
		desk{u, filepath.Join(u.dir, "alice")}.diagnose(untested, "install: not-found")
	})
	t.Run("no such home", func(t *testing.T) {
		d := newDesk(t, fixtures.Sample{})
		d.diagnose(patcher.Options{NoTest: true, Home: filepath.Join(d.dir, "alice")}, "--home: not-found", "one-policy: 1 match")
	})
	t.Run("broken archive", func(t *testing.T) {
		d := newDesk(t, fixtures.Sample{})
		archive := filepath.Join(d.root, "resources", "app.asar")
		fixtures.Check(d, os.Truncate(archive, 100))
		d.diagnose(untested, "app.asar, 100 bytes, cut short", "refuse it: bad-archive")
		fixtures.Check(d, os.WriteFile(archive, []byte(fixtures.Frame(`{"files":{"alice":divorce}}`, "")), 0o644))
		d.diagnose(untested, "not a valid archive")
	})
	t.Run("renamed package", func(t *testing.T) {
		d := newDesk(t, fixtures.Sample{Edit: func(app string) error {
			scope := filepath.Join(app, "node_modules", "@deepseek-ai")
			return os.Rename(filepath.Join(scope, "dsh-llm-retry"), filepath.Join(scope, "dsh-agent-retry"))
		}})
		d.diagnose(untested, "refuse it: no-packages", "Desktop 0.5.0", "not read: dsh-llm-retry\n", "dsh-agent-retry", "guard-stream: 1 match")
		_, err := patcher.Status(d.root)
		d.refused(err, "no-packages", "dsh-retry-five diagnose")
	})
	t.Run("bad backup", func(t *testing.T) {
		d := newDesk(t, fixtures.Sample{})
		manifest := filepath.Join(d.root, d.apply(untested).Backup.Path, "manifest.json")
		d.rewrite(manifest, `"format": *1`, `"format": 99`)
		d.diagnose(untested, "refuse it: backup-newer", "dsh-agent-loop 0.1.0-rc.8, patched", "guard-stream: 1 match")
		d.rewrite(manifest, `(?s).+`, "alice")
		d.diagnose(untested, "backup damaged")
	})
}

func TestADiagnosisIsBounded(t *testing.T) {
	d := newDesk(t, fixtures.Sample{Layout: fixtures.NPM})
	for i := range 12 {
		name := moduleIn(filepath.Join(d.root, "node_modules", fmt.Sprint("p", i)), 2)
		fixtures.Check(d, os.MkdirAll(filepath.Dir(name), 0o755))
		fixtures.Check(d, os.WriteFile(name, fmt.Appendf(nil, "%sf(%d)", strings.Repeat("x.on(request, error, "+strings.Repeat("other,", 40)+"1);", 200), i), 0o644))
	}
	d.diagnose(untested, "guard-stream: 1 match", "(cut short here)")
}
